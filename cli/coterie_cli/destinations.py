"""Where replay publishes: Kafka, or a service over HTTP."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from coterie import limits
from coterie.errors import InputError
from coterie.events.json_events import to_json_lines
from coterie.events.model import Events
from coterie.state.facts import Facts
from coterie.studies import Studies, Study
from coterie_cli.client import Client
from coterie_cli.secret import deployment_secret
from coterie_transport.cluster import open_cluster
from coterie_transport.connection import Kafka


@dataclass(frozen=True)
class Destination:
    studies: Studies | Client
    publish: Callable[[Study, Events], None]


@contextmanager
def open_destination(
    url: str, token: str | None, secret_file: Path | None, topic_prefix: str
) -> Iterator[Destination]:
    if url.startswith("kafka://"):
        secret = deployment_secret(secret_file)
        with open_cluster(Kafka.at(url, topic_prefix)) as cluster:
            sink = cluster.sink(secret)
            yield Destination(
                cluster.studies, lambda study, events: sink.write({study: Facts.of(events, secret)})
            )
    elif url.startswith(("http://", "https://")):
        with closing(Client(url, token)) as client:
            yield Destination(client, partial(_post, client))
    else:
        raise InputError("--to is kafka://HOST:PORT or http://HOST:PORT.")


def _post(client: Client, study: Study, events: Events) -> None:
    lines, start, rejected = to_json_lines(events.records), 0, events.rejected
    while start < len(lines):
        stop = lines.find(b"\n", start + limits.REQUEST_BYTES // 2) + 1 or len(lines)
        client.post_events(study.name, lines[start:stop], rejected)
        start, rejected = stop, {}
