"""Ingest on real Kafka and Redis, beside its peers.

Without PARTS, runs all. An event is a sighting or an association, and each result is checked.
"""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

import costs
from coterie_stack.process import free_port
from coterie_stack.servers import kafka_server
from ingest_rows import consuming, posting, replaying, sizing
from ingest_rows.rig import Bench

PARTS = {
    "kafka": (costs.HEADING, consuming.rows),
    "replay": (costs.HEADING, replaying.rows),
    "replay-http": (costs.HEADING, replaying.over_http),
    "http": (costs.HEADING, posting.rows),
    "sizing": (sizing.HEADING, sizing.rows),
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--repeats", type=click.IntRange(1), default=3)
@click.option("--data", type=Path, default="../shared/data", envvar="COTERIE_DATA")
@click.option("--kafka", help="A broker that is running already, as kafka://HOST:PORT.")
def main(parts, repeats, data, kafka):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if not kafka:
            port = free_port()
            stack.enter_context(kafka_server(folder, port)).wait_until_ready()
            kafka = f"kafka://127.0.0.1:{port}"
        printed = None
        for part in parts or PARTS:
            heading, rows = PARTS[part]
            if heading != printed:
                print(f"\n{heading}", flush=True)
            printed = heading
            rows(Bench(kafka, folder, data, repeats))


main()
