"""What a study's health costs, on a simulated campus in SQLite. Times are CPU seconds."""

import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import click

from coterie.export.coverage import coverage_file
from coterie.registry.records import StoredRecords
from coterie.registry.tokens import Tokens
from coterie.upkeep.watching import HealthReader
from simulated_study import SimulatedStudy, simulated_hours


def timed(name, action):
    start = time.process_time()
    action()
    print(f"| {name} | {time.process_time() - start:.3f} |")


@click.command()
@click.option("--users", default=10_000, show_default=True)
@click.option("--days", default=2, show_default=True)
def main(users, days):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(SimulatedStudy(Path(folder, "store.sqlite"))) as campus,
    ):
        hours = simulated_hours(users)
        records = campus.ingest(islice(hours, 24 * days - 2))
        reader = HealthReader(campus.store, Tokens(StoredRecords(campus.store), lambda name: None))

        def health(fresh=True):
            return reader.findings(campus.study, 3600, fresh=fresh).health

        def answer():
            own = health(fresh=False)
            own.summary(own.people, slice(100))

        print(f"| {users:,} users, {records:,} records | CPU s |\n|---|---|")
        timed("First reading", health)
        timed("With nothing new", health)
        campus.ingest(islice(hours, 1))
        timed("After new events, late in a day", answer)
        timed("The next answer", answer)
        timed("Coverage as CSV", lambda: b"".join(coverage_file(health(), "csv")))


if __name__ == "__main__":
    main()
