"""What prediction costs in CPU time, on a simulated campus. Reading the window is left out."""

import time
from contextlib import closing

import click

from coterie.groups.records import Group
from coterie.pipeline.analyst import Analyst
from coterie.results.predictions import PackedPredictions
from coterie.results.scored import PackedScores
from coterie.state.stored import StoredState
from coterie_replay.campus import Campus
from measures import true_groups
from simulated_study import SimulatedStudy, ingested


def figures(study, teams):
    state, analyst = StoredState.read(study.store, study.study), Analyst(study.study)
    periods = analyst.periods(state)

    def closed_day(window):
        PackedScores.of(analyst.scored_day(window, teams))

    def present(window):
        made, scored = analyst.predictions(state, window, teams)
        PackedPredictions.of(made), PackedScores.of(scored)

    # The first loads the compiled code and makes each day's slots, as earlier days would have.
    first, weekday = (periods.ending_on(day) for day in list(periods.closed_days())[-4:-2])
    for name, job, period in (
        (None, closed_day, first),
        ("A closed weekday: fit, score and pack", closed_day, weekday),
        ("The present: fit, predict, score the day so far, and pack", present, periods.current()),
    ):
        window = analyst.window(state, period)
        window.at_dawn.by_area  # noqa: B018
        began = time.process_time()
        job(window)
        if name:
            yield name, len(window.days), time.process_time() - began


@click.command(help=__doc__)
@click.option("--users", default=10_000, show_default=True)
@click.option("--weeks", default=4, show_default=True)
def main(users, weeks):
    teams = [Group("", own) for own in true_groups(Campus(users, 35, 8, stable=True), "team")]
    with closing(SimulatedStudy(ingested(users, weeks))) as study:
        for name, days, seconds in figures(study, teams):
            print(f"| {name} | {users:,} users, {days} days | {seconds:.2f} s |", flush=True)


if __name__ == "__main__":
    main()
