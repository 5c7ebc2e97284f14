"""Commands that operate a running service."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

import click
import msgspec

from coterie.errors import UnavailableError
from coterie.settings import Settings
from coterie_cli import options
from coterie_cli.deployment import cluster_at
from coterie_cli.printing import print_fields, print_json
from coterie_cli.progress import working
from coterie_cli.watching import health_sentences

if TYPE_CHECKING:
    from coterie.registry.changing import Effect
    from coterie.registry.studies import Studies
    from coterie.registry.study import Study
    from coterie_transport.client import Client

_service = options.together(
    options.option("--url", default=options.LOCAL, help="The service, or kafka://HOST:PORT."),
    options.token,
    options.kafka,
    options.secret_file,
    options.config,
)
_NAMED = 5
_name = click.argument("name")


@click.command()
@options.together(options.service, options.as_json)
def status(url: str, study: str | None, token: str | None, as_json: bool) -> None:
    """Show a study's clock, digest, the account of its records, and its health."""
    from coterie_transport.client import Client

    with closing(Client(url, token)) as client:
        answer = client.status(study)
        if as_json:
            print_json(answer)
            return
        findings = list(_findings(client, answer["study"]))
    reasons = {
        f"  {reason}": count for reason, count in (answer["ignored"] | answer["rejected"]).items()
    }
    basics = {name: answer[name] for name in ("study", "clock", "users", "days", "digest")}
    print_fields(basics | answer["records"] | reasons)
    if answer["stray_clocks"]:
        from coterie.window.strays import REMEDY, StrayClock

        for stray in msgspec.convert(answer["stray_clocks"], list[StrayClock]):
            click.echo(f"{stray} {REMEDY}")
    click.echo("\n".join(findings))


def _findings(client: "Client", study: str) -> Iterator[str]:
    asked = {"study": study, "limit": "0"}
    try:
        health = client.get("health", asked)
    except UnavailableError:
        yield "Who is silent is not known yet. Ask `coterie health` shortly."
    else:
        yield from health_sentences(health)
        if health["silent"] or health["never_heard"] or health["off_roster_total"]:
            yield "`coterie health` names them."
    if client.get("refusals", asked)["reasons"]:
        yield "Some of what was sent was refused. `coterie refusals` says why, and from whom."


@click.group()
def study() -> None:
    """Create, change, list and delete studies."""


@study.command()
@options.together(_name, options.settings(), _service)
def create(name: str, url: str, token: str | None, **settings: Any) -> None:
    """Create a study."""
    with _studies(url, token) as studies:
        click.echo(_described(studies.create(name, options.given(settings))))


@study.command("set")
@click.option("--yes", is_flag=True, help="Do not ask before a roster removes anyone.")
@options.together(_name, options.settings(), _service)
def change(name: str, yes: bool, url: str, token: str | None, **settings: Any) -> None:
    """Change settings; `none` unsets one. Counts, groups and history follow."""
    if not (changes := options.given(settings)):
        raise click.UsageError("Give the settings to change, such as --window 14.")
    with _studies(url, token) as studies:
        effect = studies.preview(name, changes)
        if not effect.changed:
            click.echo(f"Study {name} has these settings already; nothing was changed.")
            return
        if "roster" in changes and (losses := _losses(effect)):
            click.echo("\n".join(losses), err=True)
            if not yes and sys.stdin.isatty():
                click.confirm("Replace the roster?", abort=True, err=True)
        click.echo(_described(studies.change(name, changes)))


def _losses(effect: "Effect") -> list[str]:
    """A sentence for each thing that a new roster takes away."""
    (before, after), removed, losses = effect.participants, effect.removed, []
    if removed:
        more = f" and {len(removed) - _NAMED:,} more" if len(removed) > _NAMED else ""
        losses.append(
            f"This roster replaces the whole list: it removes {len(removed):,} of {before:,} "
            f"participants ({', '.join(map(repr, removed[:_NAMED]))}{more}). Their events stay, "
            "and count again if a later roster has them."
        )
    elif before is None and after:
        losses.append(f"Of those who report, only the {after:,} on this roster will take part.")
    if effect.removed_devices:
        losses.append(f"It takes {effect.removed_devices:,} devices from participants who stay.")
    if effect.erases:
        losses.append("It gives devices to someone forgotten, so their events are erased for good.")
    return losses


@study.command("list")
@options.together(options.as_json, _service)
def listing(as_json: bool, url: str, token: str | None) -> None:
    """List the studies, with the settings that are not the default."""
    with _studies(url, token) as studies:
        everything = studies.all()
    if as_json:
        print_json(
            {"studies": [{"name": one.name, "settings": one.settings} for one in everything]}
        )
    else:
        click.echo("\n".join(map(_described, everything)))


@study.command()
@click.confirmation_option(prompt="Delete the study with all its events and results?")
@options.together(_name, _service)
def delete(name: str, url: str, token: str | None) -> None:
    """Delete a study with its events and results. `default` is only emptied."""
    with _studies(url, token) as studies, working("Erasing"):
        studies.delete(name)
    later = " The workers erase its data when they next run." if url.startswith("kafka://") else ""
    click.echo(f"Deleted {name}.{later}")


def _described(study: "Study") -> str:
    own, usual = msgspec.to_builtins(study.settings), msgspec.to_builtins(Settings())
    changed = (
        f"{key}={msgspec.json.encode(own[key]).decode()}" for key in own if own[key] != usual[key]
    )
    return "  ".join([study.name, *changed])


@contextmanager
def _studies(url: str, token: str | None) -> Iterator["Studies | Client"]:
    if url.startswith("kafka://"):
        with cluster_at(url) as cluster:
            yield cluster.studies
    else:
        from coterie_transport.client import Client

        with closing(Client(url, token)) as client:
            yield client
