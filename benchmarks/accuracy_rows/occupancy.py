"""The forecast of occupancy, beside the counts of now and of last week."""

import measures as m
from accuracy_rows.printing import table
from coterie.evaluation.occupancy import evaluate_occupancy
from coterie_replay.campus import Campus

_MODELS = ("auto", "as-now", "as-last-heard", "as-last-week")


def _print(title, dataset):
    report = evaluate_occupancy(dataset)
    scores = {(row["model"], row["lead"]): row for row in report.tables["occupancy"].rows}
    rows = (
        (
            lead,
            *("{mae:.3f} ({rmse:.2f})".format(**scores[model, lead]) for model in _MODELS),
            scores["auto", lead]["coverage"],
        )
        for lead in (1, 2, 4, 6)
    )
    table(f"{title}: mean error (RMSE)", ["Slots ahead", *_MODELS, "Within the interval"], rows)


def studentlife(data):
    _print("Occupancy on StudentLife", m.dataset_of(m.studentlife(data), window=28, **m.NEW_YORK))


def simulated(_):
    towers = m.stream_of(Campus(300, 28, 31), False)
    _print("Occupancy on a simulated campus", m.dataset_of(towers, window=28))


TABLES = [studentlife, simulated]
