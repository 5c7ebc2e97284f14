"""Where replay publishes: Kafka, or a service over HTTP."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from coterie.errors import InputError
from coterie.events.model import Events
from coterie.ingest import replayed
from coterie.registry.bookmarks import Bookmarks
from coterie.registry.studies import Studies
from coterie.registry.study import Study
from coterie.state.facts import Facts
from coterie_cli.deployment import cluster_at
from coterie_replay.ordering import CHUNK_ROWS
from coterie_replay.replay import Send
from coterie_transport.client import Client, RemoteBookmarks


@dataclass(frozen=True)
class Destination:
    studies: Studies | Client
    bookmarks: Bookmarks | RemoteBookmarks
    prepare: Callable[[Study, Events], Send]
    rows_at_once: int = CHUNK_ROWS


@contextmanager
def open_destination(url: str, token: str | None) -> Iterator[Destination]:
    if url.startswith("kafka://"):
        with cluster_at(url) as cluster:

            def prepare(study: Study, events: Events) -> Send:
                return partial(
                    cluster.sink.write,
                    {study: Facts.of(events, cluster.studies.secret, study.erasures)},
                )

            yield Destination(cluster.studies, cluster.studies.bookmarks, prepare)
    elif url.startswith(("http://", "https://")):
        with closing(Client(url, token)) as client:
            prepare_posts = partial(_prepare_posts, client)
            # The embedded service folds each post by itself, and so rewrites pages for each.
            yield Destination(client, RemoteBookmarks(client), prepare_posts, 4 * CHUNK_ROWS)
    else:
        raise InputError("--to is kafka://HOST:PORT or http://HOST:PORT.")


def _prepare_posts(client: Client, study: Study, events: Events) -> Send:
    return partial(_post, client, study, list(replayed.encode(events.records)), events.rejected)


def _post(client: Client, study: Study, bodies: list[bytes], rejected: dict[str, int]) -> None:
    for number, body in enumerate(bodies):
        client.post_events(study.name, body, replayed.MEDIA_TYPE, {} if number else rejected)
