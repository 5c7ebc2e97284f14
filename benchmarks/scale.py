"""How the workers' jobs grow with users and with events, on a simulated campus.

Each study is written to SQLite by one process. Another then runs a worker from nothing, until every
past day and the present have their results.
"""

import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path

import click

from costs import cost_of
from simulated_study import SimulatedStudy, apart, simulated_hours, until_monday_morning, warm_up

JOBS = ("auto", "etcs-spectral", "socialdbc", "views", "gatherings", "prediction", "scoring")
MOST_GROWTH, MOST_MEGABYTES = 12, 8000


def ingest(folder, users, weeks, share):
    """The cost includes the simulator's."""
    hours = islice(simulated_hours(users), until_monday_morning(weeks))
    if share < 1:
        hours = (hour.sample(fraction=share, seed=0) for hour in hours)
    with closing(SimulatedStudy(folder / "study.sqlite")) as study:
        return cost_of(lambda: study.ingest(hours))


def work(folder):
    warm_up(folder)
    with closing(SimulatedStudy(folder / "study.sqlite")) as study:
        cost = cost_of(study.catch_up)[1]
        return [*(study.job_seconds()[job] for job in JOBS), cost.wall], cost


def print_cells(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def measured(users, weeks, share=1.0):
    with tempfile.TemporaryDirectory() as scratch:
        records, written = apart(ingest, Path(scratch), users, weeks, share)
        seconds, worked = apart(work, Path(scratch))
    print_cells(
        f"{users:,} users, {7 * weeks} days, {records:,} records",
        *(f"{one:.3g}" for one in seconds),
        *(f"{cost}" + ", **over**" * (cost.peak_mb > MOST_MEGABYTES) for cost in (worked, written)),
    )
    return seconds


def print_growth(what, small, large):
    ratios = (after / before for before, after in zip(small, large, strict=True))
    cells = (f"{ratio:.1f}x" + ", **over**" * (ratio > MOST_GROWTH) for ratio in ratios)
    print_cells(f"Ten times the {what}", *cells, "", "")


@click.command(help=__doc__)
@click.option("--large", is_flag=True, help="Instead, 10,000 and 100,000 users over one week.")
def main(large):
    print_cells("Seconds", *JOBS, "All", "Worker", "Simulator and ingest")
    print(f"|{'---|' * (len(JOBS) + 4)}")
    if large:
        print_growth("users", measured(10_000, 1), measured(100_000, 1))
        return
    # SocialDBC finds nothing to do in under two weeks.
    small, full = measured(1000, 2), measured(10_000, 2)
    print_growth("users", small, full)
    print_growth("events", measured(10_000, 2, share=0.1), full)


if __name__ == "__main__":
    main()
