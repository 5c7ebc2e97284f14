"""Backing a study up, and restoring it. Both reach the store directly, so no size limit applies."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from coterie import outputs
from coterie.errors import InputError
from coterie_cli import options
from coterie_cli.deployment import cluster_at, embedded_at, store_file
from coterie_cli.progress import working

if TYPE_CHECKING:
    from coterie.ingest.sink import Sink
    from coterie.registry.studies import Studies
    from coterie.store import Store

_deployment = options.together(
    options.data_dir,
    options.option("--redis", help="A cluster's Redis. Without it, the embedded service is meant."),
    options.brokers,
    options.kafka,
    options.secret_file,
    options.config,
)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.together(options.study, _deployment)
def backup(file: Path, study: str | None, **where: Any) -> None:
    """Write a study to FILE. That is its events, settings, roster, tokens and history."""
    from coterie.backup.writing import write_backup

    if not where["redis"] and not store_file(where["data_dir"]).exists():
        raise InputError(
            f"There is no store at {store_file(where['data_dir'])}. Give --data-dir, or --redis "
            "for a cluster."
        )
    for suffix in ("", "-wal", "-shm"):
        options.note_input(f"{store_file(where['data_dir'])}{suffix}")
    options.guard_outputs((file, outputs.BACKUP))
    with (
        _opened(**where) as (store, studies, _),
        outputs.replacing(file, private=True) as out,
        working("Writing"),
    ):
        write_backup(store, studies, study or "default", out)
        studies.audit.record(study or "default", "owner", "export", "Wrote a backup.")
    click.echo(f"Wrote {file}. Restoring it needs this deployment's secret.", err=True)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.option("--study", metavar="NAME", help="Its name; the one that it had if not given.")
@_deployment
def restore(file: Path, study: str | None, **where: Any) -> None:
    """Restore a study from FILE. One that exists with the same settings is added to."""
    from coterie.backup.restoring import restore_backup

    with _opened(**where) as (store, studies, sink), working("Restoring"):
        restored = restore_backup(store, studies, sink, file, study)
        studies.audit.record(restored.name, "owner", "study", "Restored a backup.")
    place = "the cluster" if where["redis"] else store_file(where["data_dir"])
    click.echo(f"Restored study {restored.name} into {place}. Its groups follow.", err=True)


@contextmanager
def _opened(
    data_dir: Path | None, redis: str | None, kafka: str
) -> Iterator[tuple["Store", "Studies", "Sink"]]:
    if redis and data_dir:
        raise InputError("Give --data-dir or --redis, not both. Either may be a COTERIE_ variable.")
    if redis:
        from coterie.store.redis_store import RedisStore

        with closing(RedisStore(redis)) as store, cluster_at(kafka) as cluster:
            yield store, cluster.studies, cluster.sink
    else:
        with embedded_at(data_dir) as opened:
            yield opened
