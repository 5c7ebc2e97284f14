"""river's categorical Naive Bayes, asked about each slot and then taught it."""

from river.naive_bayes import CategoricalNB


def odds(cases):
    model, found = CategoricalNB(alpha=1), []
    for features, place in cases:
        found.append(model.predict_proba_one(features))
        model.learn_one(features, place)
    return found
