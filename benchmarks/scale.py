"""What the settled lane costs, on a simulated campus in SQLite.

A worker catches up from nothing, until every past day and the present have their results. The
jobs' seconds are summed over the processes; the memory is the largest process's.
"""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import click
import psutil

from costs import cost_of, megabytes
from coterie.state.digest import digest_of
from simulated_study import SimulatedStudy, analysed_path, apart, cache, ingested, warm_up

JOBS = ("auto", "etcs-spectral", "socialdbc", "views", "gatherings", "prediction", "scoring")


def catch_up(path, processes):
    """Starting the processes, and loading their libraries, is part of the time."""
    with closing(SimulatedStudy(path, processes)) as study:
        cost = cost_of(study.catch_up)[1]
        pool = [megabytes(child.pid, "VmHWM") for child in psutil.Process().children()]
        methods = study.study.settings.methods
        results = [study.results.history(method).days for method in methods], study.results.scores()
        jobs = [study.job_seconds()[job] for job in JOBS]
        return jobs, cost.wall, max([cost.peak_mb, *pool]), digest_of(results)


def print_cells(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def rows(users, weeks, processes):
    written, digests = apart(ingested, users, weeks), set()
    for count in processes:
        copy = Path(shutil.copy(written, written.with_suffix(".copy")))
        jobs, whole, peak, digest = apart(catch_up, copy, count)
        given = f"{users:,} users, {7 * weeks} days, {count} processes"
        print_cells(given, *(f"{one:.3g}" for one in (*jobs, whole)), f"{peak:,.0f}")
        digests.add(digest)
        copy.rename(analysed_path(users, weeks))
    if len(digests) > 1:
        raise SystemExit("The results depend on the number of processes.")


@click.command(help=f"{__doc__} By default, 10,000 users for 4 weeks and 100,000 for 1.")
@click.option("--users", type=int)
@click.option("--weeks", default=4, show_default=True)
@click.option("--processes", multiple=True, default=(1, 2), show_default=True)
def main(users, weeks, processes):
    print_cells("Seconds", *JOBS, "Whole", "Peak, MB")
    print(f"|{'---|' * (len(JOBS) + 3)}")
    with tempfile.TemporaryDirectory() as scratch:
        cache()
        apart(warm_up, Path(scratch))
    rows(users or 10_000, weeks, processes)
    if not users:
        rows(100_000, 1, processes[-1:])


if __name__ == "__main__":
    main()
