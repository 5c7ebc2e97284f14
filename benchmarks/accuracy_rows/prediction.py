"""Prediction on the simulator and on StudentLife."""

import measures as m
from accuracy_rows.printing import table
from coterie_replay.campus import Campus


def mates(data):
    campus = Campus(120, 28, 15, stable=True)
    simulated, teams = (
        m.dataset_of(m.stream_of(campus, False), **m.OFFICE_HOURS),
        m.true_groups(campus, "team"),
    )
    real = m.dataset_of(m.studentlife(data), **m.NEW_YORK, **m.OFFICE_HOURS)

    def rows():
        for trace, dataset, groups in (
            (
                "Simulated",
                simulated,
                {"true teams": teams, "random": m.strangers(teams, 0), "none": []},
            ),
            ("StudentLife", real, {"none": []}),
        ):
            for name, own in groups.items():
                found = m.scores_given(
                    dataset, own, dataset.periods.days_with_data[15 if dataset is real else 10 :]
                )
                yield (
                    trace,
                    name,
                    *(found[key].top1 for key in (("naive-bayes", 0), ("auto", 0), ("auto", 1))),
                )

    columns = ["Trace", "Mates", "Naive Bayes", "`auto`", "`auto`, blind to the others"]
    table("Top 1 for now", columns, rows())


TABLES = [mates]
