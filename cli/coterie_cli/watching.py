"""Commands that say how a running study is doing: its health, refusals, audit log and report."""

import io
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from coterie import outputs
from coterie_cli import options
from coterie_cli.printing import print_json, print_table
from coterie_cli.progress import working

_limit = click.option(
    "--limit", type=click.IntRange(1), default=100, show_default=True, help="Rows to show."
)
_listing = options.together(_limit, options.service, options.as_json)


@click.command()
@_listing
def health(limit: int, as_json: bool, **service: Any) -> None:
    """Show who is silent or was never heard in each stream, and who is off the roster."""
    answer = _get("health", limit, **service)
    if as_json:
        print_json(answer)
        return
    click.echo("\n".join(health_sentences(answer)))
    streams = [one["stream"] for one in answer["streams"]]
    unwell = [
        {"user": one["user"], **{name: _state(one[name]) for name in streams or ["scans"]}}
        for one in answer["people"]
        if _is_unwell(one)
    ]
    if answer["streams"]:
        print_table("Streams", answer["streams"])
    if unwell:
        print_table(_some("Silent or never heard", unwell, _unwell_count(answer)), unwell)
    if rows := answer["off_roster"]:
        print_table(_some("Off the roster", rows, answer["off_roster_total"]), rows)


def health_sentences(answer: dict[str, Any]) -> Iterator[str]:
    """A summary of what /api/health has answered."""
    if not answer["last_heard"]:
        yield "No participant has been heard yet."
    else:
        clock = "the wall clock" if answer["live"] else "this recording's own clock"
        yield (
            f"Of {answer['users']:,} users, {answer['silent']:,} silent for over "
            f"{answer['silent_after'] // 3600} hours by {clock}, and {answer['never_heard']:,} "
            f"never heard. Last heard: {answer['last_heard']}."
        )
    if strangers := answer["off_roster_total"]:
        yield f"Ids that send from off the roster, and count in no result: {strangers:,}."


def _is_unwell(user: dict[str, Any]) -> bool:
    states = {user["scans"]["state"], user["associations"]["state"]}
    return "silent" in states or states == {"never_heard"}


def _unwell_count(answer: dict[str, Any]) -> int:
    return int(answer["silent"] + answer["never_heard"])


def _state(own: dict[str, Any]) -> str:
    since = f" since {own['last_heard']}" if own["state"] == "silent" else ""
    return f"{own['state'].replace('_', ' ')}{since}"


@click.command()
@_listing
def refusals(limit: int, as_json: bool, **service: Any) -> None:
    """Show what a study was sent and refused: why, from whom, and when."""
    answer = _get("refusals", limit, **service)
    if as_json:
        print_json(answer)
        return
    if not answer["reasons"]:
        click.echo(f"Study {answer['study']} has refused nothing.")
        return
    print_table("By reason", [_counted(one) for one in answer["reasons"]])
    rows = [
        {"last": one["last"], "sender": _sender(one["sender"]), **_counted(one)}
        for one in answer["refusals"]
    ]
    if rows:
        print_table(_some("By sender, the latest first", rows, answer["total"]), rows)


def _counted(row: dict[str, Any]) -> dict[str, str]:
    unit = row["unit"].removesuffix("s") if row["count"] == 1 else row["unit"]
    return {"count": f"{row['count']:,} {unit}", "reason": row["reason"], "why": row["sentence"]}


def _sender(sender: dict[str, Any]) -> str:
    holder = sender["user"] or sender["label"]
    return " ".join(filter(None, (sender["kind"], sender["token"], holder and f"({holder})")))


@click.command()
@_listing
def audit(limit: int, as_json: bool, study: str | None, **service: Any) -> None:
    """Show who exported, erased or changed what, and when. A deleted study's log stays."""
    name = study or _get("status", limit, study=None, **service)["study"]
    answer = _get(f"studies/{quote(name, safe='')}/audit", limit, study=None, **service)
    if as_json:
        print_json(answer)
    elif rows := answer["entries"]:
        print_table(_some(f"Study {name}, the latest first", rows, answer["total"]), rows)
    else:
        click.echo(f"Nothing has been exported, erased or changed in study {name}.")


@click.command()
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file; STUDY-report.html if not given.",
)
@options.option("--method", help="A method that the workers keep, if not the study's own.")
@options.service
def report(out: Path | None, url: str, token: str | None, **params: str | None) -> None:
    """Write a running study's one-file HTML report, with its ids, changes and coverage.

    If the workers have yet to make its groups, it waits for them.
    """
    from coterie_transport.client import Client

    with closing(Client(url, token)) as client:
        out = out or Path(f"{client.status(params['study'])['study']}-report.html")
        options.guard_outputs((out, outputs.REPORT))
        with working("Writing the report"):
            up_to_date = client.fetch("report", options.given(params), page := io.BytesIO())
    with outputs.replacing(out) as file:
        file.write(page.getvalue())
    stale = "" if up_to_date else " Its groups are older than the study's latest events."
    click.echo(f"Wrote {out}. It names participants.{stale}", err=True)


def _some(title: str, rows: list[Any], total: int) -> str:
    return title if len(rows) >= total else f"{title} ({len(rows):,} of {total:,})"


def _get(path: str, limit: int, url: str, study: str | None, token: str | None) -> dict[str, Any]:
    from coterie_transport.client import Client

    with closing(Client(url, token)) as client:
        return client.get(path, options.given({"study": study, "limit": str(limit)}))
