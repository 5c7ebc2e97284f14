"""How soon a killed agent is back, and what a backlog costs it, on real Kafka and Redis."""

import signal
import tempfile
import time
from itertools import islice
from pathlib import Path

import click

from costs import megabytes
from coterie.state.stored import StoredState
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator
from coterie_stack.process import free_port
from coterie_stack.servers import kafka_server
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


@click.command(help=__doc__)
def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        kafka_server(Path(scratch), port := free_port()) as kafka,
        Deployment(f"kafka://127.0.0.1:{port}", Path(scratch)) as deployment,
    ):
        kafka.wait_until_ready()
        [agent], connection = deployment.start("stream"), deployment.connect()
        times = [seconds_to_recover(deployment, agent, connection, f"kill-{n}") for n in range(5)]
        print(f"Ingest is back after kill -9 in {min(times):.1f} to {max(times):.1f} s.")
        for days in (2, 5, 15):
            waiting, peak = backlog(deployment, agent, connection, days)
            print(f"A backlog of {waiting:,} events takes {peak:.0f} MB.", flush=True)


main()
