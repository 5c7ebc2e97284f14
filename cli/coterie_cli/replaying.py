"""The replay command."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from coterie.errors import InputError
from coterie_cli import options, reading_options

if TYPE_CHECKING:
    from coterie.formats.reading import Reading
    from coterie.registry.study import Study
    from coterie_cli.destinations import Destination


def _warn(reading: "Reading", study: "Study", destination: "Destination") -> None:
    from coterie.registry.studies import Studies

    studies, methods = destination.studies, study.settings.methods
    if isinstance(studies, Studies):
        reading.warn(study, studies.secret, methods)
        return
    # A service does not show its roster, which may well say who the peers are.
    explained = ("silent_peers", "unknown_peers") if studies.enrolled(study.name) else ()
    for finding in reading.findings(study, None, methods):
        if finding.kind not in explained:
            finding.warn()


def _speed(context: click.Context, _: click.Parameter, text: str) -> float | None:
    if text.lower() == "max":
        return None
    try:
        speed = float(text.lower().removesuffix("x"))
    except ValueError:
        speed = math.nan
    if not 0 < speed < math.inf:
        raise click.BadParameter("give a number above 0, where 1 is real time, or max")
    return speed


@click.command()
@options.files
@options.option(
    "--to",
    "url",
    required=True,
    envvar="COTERIE_URL",
    help="kafka://HOST:PORT, or a service's http://HOST:PORT.",
)
@options.option("--speed", default="max", callback=_speed, help="Times real time, or max.")
@options.together(options.study, options.settings("first_day", "last_day"), reading_options.reading)
@options.together(options.token, options.secret_file, options.kafka, options.config)
def replay(
    files: tuple[str, ...],
    url: str,
    speed: float | None,
    study: str | None,
    token: str | None,
    **rest: Any,
) -> None:
    """Publish traces in time order. Their study is created if need be.

    Exits 0 only when everything is acknowledged. Running it again is harmless, and one that was
    cut short goes on from where it had come to.
    """
    from coterie.formats.options import ReadOptions
    from coterie.formats.reading import Reading
    from coterie.localtime import instant
    from coterie.registry.study import DEFAULT_STUDY
    from coterie.settings import Settings
    from coterie_cli.destinations import open_destination
    from coterie_replay.replay import TimedTrace

    options.guard_outputs()
    name = study or DEFAULT_STUDY
    read_options, changes = ReadOptions.split(options.given(rest) | {"study": name})
    with open_destination(url, token) as destination:
        held = next(
            (one.settings for one in destination.studies.all() if one.name == name), Settings()
        )
        reading = Reading(
            files,
            ReadOptions.of(
                read_options,
                held.changed({"timezone": changes.get("timezone", held.timezone)}).timezone,
            ),
        )
        with TimedTrace.of(reading) as trace:
            target, bookmarks = destination.studies.ensure(name, changes), destination.bookmarks
            _warn(reading, target, destination)
            start = bookmarks.get(name, trace.name) or trace.first_time
            if start < target.kept_from:
                raise InputError(
                    f"The trace has rows from before {instant(target.kept_from):%F %R} UTC, which "
                    f"have expired from study {name!r} under --retain. Nothing was published. "
                    "Leave them out, or use another --study."
                )
            if start > trace.first_time:
                click.echo(f"Going on from {instant(start):%F %T} UTC.", err=True)
            prepare = partial(destination.prepare, target)
            bookmark = partial(bookmarks.put, name, trace.name)
            trace.publish(prepare, speed, bookmark, start, destination.rows_at_once)
    click.echo(
        f"Published {reading.rows - reading.losses.bad_rows:,} rows to study {name}.", err=True
    )
