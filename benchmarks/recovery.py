"""How soon a killed agent is back, and what a backlog and dead letters cost, on a cluster."""

import json
import signal
import tempfile
import time
from itertools import islice
from pathlib import Path

import click

from costs import cost_of_command, megabytes
from coterie.state.stored import StoredState
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator
from coterie_stack.process import environment, free_port
from coterie_stack.servers import kafka_server
from coterie_stack.services import COTERIE
from coterie_transport.publisher import Message
from deployments import Deployment, eventually
from samples import MONDAY, facts, facts_of, scan

USERS = 10_000


def wait_for(deployment, study, stored):
    eventually(lambda: StoredState.read(deployment.store, study).ledger.stored == stored, 600)


def seconds_to_recover(deployment, agent, connection, name):
    """From kill -9 until an event for every shard, published after it, is in the store."""
    study, events = (
        connection.studies.create(name, {}),
        facts([scan(n, MONDAY, "x") for n in range(200)]),
    )
    start = time.perf_counter()
    agent.stop(signal.SIGKILL)
    agent.start()
    connection.sink.write({study: events})
    wait_for(deployment, study, 200)
    return time.perf_counter() - start


def backlog(deployment, agent, connection, days):
    """The events that waited, and the peak memory of the agent that then folded them."""
    study, waiting = connection.studies.create(f"backlog-{days}", {}), 0
    agent.stop()
    for records in islice(Simulator(Campus(USERS, days)).hours(), 24 * days):
        connection.sink.write({study: facts_of(records)})
        waiting += records["peer"].count() + (~records["scan"]).sum()
    agent.start()
    wait_for(deployment, study, waiting)
    return waiting, megabytes(agent.child.pid, "VmHWM")


def dead_letter_seconds(deployment, connection, count):
    """To list them, and to send them again once their study exists."""
    name, kafka = f"late-{count}", deployment.kafka
    before = len(deployment.messages(kafka.dead_letters))
    events = (json.dumps(scan(n, MONDAY, "x", study=name)).encode() for n in range(count))
    connection.publisher.publish(Message(kafka.events, 0, event) for event in events)
    eventually(lambda: len(deployment.messages(kafka.dead_letters)) == before + count)
    study, variables = connection.studies.create(name, {}), environment(deployment.variables)
    costs = [
        cost_of_command([*COTERIE, "dead-letters", verb], env=variables)[1]
        for verb in ("list", "resend")
    ]
    wait_for(deployment, study, count)
    return [cost.wall for cost in costs]


@click.command(help=__doc__)
@click.option("--backlog-days", "backlogs", multiple=True, default=[2, 5, 15])
def main(backlogs):
    with (
        tempfile.TemporaryDirectory() as scratch,
        kafka_server(Path(scratch), port := free_port()) as kafka,
        Deployment(f"kafka://127.0.0.1:{port}", Path(scratch)) as deployment,
    ):
        kafka.wait_until_ready()
        [agent], connection = deployment.start("stream"), deployment.connect()
        times = [seconds_to_recover(deployment, agent, connection, f"kill-{n}") for n in range(5)]
        print(f"Ingest is back after kill -9 in {min(times):.1f} to {max(times):.1f} s.")
        for count in (100, 50_000):
            listed, sent = dead_letter_seconds(deployment, connection, count)
            print(
                f"{count:,} dead letters are listed in {listed:.1f} s, and resent in {sent:.1f} s."
            )
        for days in backlogs:
            waiting, peak = backlog(deployment, agent, connection, days)
            print(f"A backlog of {waiting:,} events takes {peak:.0f} MB.", flush=True)


main()
