"""SocialDBC on the simulator and on StudentLife."""

from statistics import mean

import polars as pl

import measures as m
from accuracy_rows.printing import table
from coterie.durations import DAY
from coterie.evaluation.agreement import best_match
from coterie.groups.methods import find_groups
from coterie_replay.campus import Campus


def first_days(records, days):
    return records.filter(pl.col("time") < (records["time"].min() // DAY + days) * DAY)


def socialdbc(data):
    campus, records = Campus(500, 28, 12, stable=True), m.studentlife(data)
    towers = pl.concat(m.stream_of(campus, False))

    def row(name, trace, true, activity=None, **options):
        groups = find_groups(m.dataset_of(trace, **options).window, "socialdbc", None)
        kept = [g.members for g in groups if activity in (None, g.meetings.activity)]
        shifts = [m.dataset_of(m.time_shifted(trace, seed), **options) for seed in range(10)]
        by_chance = mean(len(m.found_in(shifted, "socialdbc")) for shifted in shifts)
        return name, len(kept), *best_match(kept, true), f"{by_chance:.1f} of {len(groups)}"

    courses = list(m.courses(data, records["user"].unique()).values())
    small = [course for course in courses if len(course) < 24]
    rows = (
        row(*case[:4], **case[4])
        for case in (
            ("Simulated, 500 users", towers, m.true_groups(campus), None, {}),
            *(
                (
                    f"The same, first {days} days",
                    first_days(towers, days),
                    m.true_groups(campus),
                    None,
                    {},
                )
                for days in (7, 14)
            ),
            ("StudentLife, lecture groups", records, small, "lecture", m.NEW_YORK),
            ("StudentLife, all groups", records, small, None, m.NEW_YORK),
            ("The same, with COSC 065", records, courses, None, m.NEW_YORK),
            *(
                (
                    f"StudentLife, pooled, ε = {e}",
                    records,
                    small,
                    None,
                    m.NEW_YORK | {"pooling": "visits", "epsilon": e},
                )
                for e in (0.5, 0.8)
            ),
        )
    )
    table(
        "SocialDBC",
        ["Trace", "Groups", "Precision", "Recall", "F1", "Groups after a time shift"],
        rows,
    )


TABLES = [socialdbc]
