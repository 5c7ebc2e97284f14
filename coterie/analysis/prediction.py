"""Predicts each user's place in the slot that the study's clock is in."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from coterie.analysis.results import Group, Guess, Prediction
from coterie.analysis.window import Window
from coterie.methods.naive_bayes import naive_bayes
from coterie.methods.stays import UNDEFINED, slot_places
from coterie.settings import DAY

_GUESSES = 3
_MOST_MATES = 20


def predict(window: Window, groups: Sequence[Group], slot: int) -> list[Prediction]:
    """Learn from the window's slots before `slot`, and predict it from the mates' places in it."""
    settings = window.settings
    located = slot_places(window.stays, settings.slot, settings.min_share)
    located = located.filter(pl.col("slot") <= slot)
    slots = np.union1d(located["slot"].to_numpy(), [slot])
    places = np.full((len(window.names), len(slots)), UNDEFINED, np.int32)
    places[located["user"], np.searchsorted(slots, located["slot"])] = located["place"]
    day, slot_of_day = np.divmod(slots, DAY // settings.slot)
    predictions = []
    for user, mates in enumerate(_mates(window.names, groups)):
        features = np.vstack([day % 7, slot_of_day, places[mates]])
        known, odds = naive_bayes(places[user, :-1], features[:, :-1], features[:, -1])
        best = np.argsort(-odds, kind="stable")[:_GUESSES]
        if len(best):
            guesses = [Guess(window.places[known[at]], round(float(odds[at]), 4)) for at in best]
            predictions.append(
                Prediction(window.names[user], guesses, [window.names[m] for m in mates])
            )
    return predictions


def _mates(names: list[str], groups: Sequence[Group]) -> list[list[int]]:
    """Each user's group-mates, from the smallest groups first, where they say most."""
    number = {name: index for index, name in enumerate(names)}
    mates: list[dict[int, None]] = [{} for _ in names]
    for group in sorted(groups, key=lambda group: len(group.members)):
        members = [number[name] for name in group.members if name in number]
        for member in members:
            mates[member].update(dict.fromkeys(members[: _MOST_MATES + 1]))
    return [[mate for mate in own if mate != user][:_MOST_MATES] for user, own in enumerate(mates)]
