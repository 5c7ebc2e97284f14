"""The live lane on a simulated campus: its cost, its agreement with the settled lane, its delay.

Costs are CPU time on SQLite. The delay is on Kafka and Redis, with the three services running.
"""

import tempfile
from pathlib import Path

import click

from live_rows import delay, through_a_day
from live_rows.printing import HEADING, print_figure
from simulated_study import apart


@click.command(help=__doc__)
@click.option("--users", default=10_000, show_default=True)
@click.option("--weeks", default=4, show_default=True, help="Of history.")
@click.option(
    "--large", default=100_000, help="Also cost one event among so many users, for a week."
)
@click.option("--seconds", default=45, show_default=True, help="Of load on the cluster.")
@click.option("--only", type=click.Choice(["day", "delay"]))
def main(users, weeks, large, seconds, only):
    print(HEADING)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if only != "delay":
            usual = apart(through_a_day.rows, folder, users, weeks)
            if large:
                cost = apart(through_a_day.one_event_only, folder, large)
                given = f"{large:,} users, 7 days"
                for kind, own in cost.items():
                    ratio = own / usual[kind]
                    figure = f"{1000 * own:.0f} ms, {ratio:.1f}x"
                    print_figure(f"One more {kind}", given, figure, "at most 2x", ratio <= 2)
        if only != "day":
            delay.rows(folder, users, weeks, seconds)


if __name__ == "__main__":
    main()
