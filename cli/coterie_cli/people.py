"""Commands about people: their tokens, and forgetting a participant."""

from contextlib import closing
from typing import Any
from urllib.parse import quote

import click

from coterie_cli import options
from coterie_cli.printing import print_fields, print_json
from coterie_cli.progress import working

_user = click.argument("user")


@click.command()
@click.confirmation_option(prompt="Erase this person from the study, for good?")
@click.option("--in-advance", is_flag=True, help="Keep out someone whom the study has not seen.")
@options.together(_user, options.service)
def forget(user: str, in_advance: bool, **service: Any) -> None:
    """Erase a person from a study, and keep them out. This covers events, groups and history."""
    with working("Erasing"):
        done = ask_study("POST", "forget", {"user": user, "in_advance": in_advance}, **service)
    if done["sightings"] or done["associations"]:
        click.echo(
            "Forgotten. Erased {sightings:,} sightings and {associations:,} associations. "
            "Barred {devices} devices, and revoked {tokens} tokens.\n"
            "The workers are making the study's results again. In a cluster, Kafka keeps what was "
            "published until its retention ends, 35 days by default.".format(**done)
        )
    elif done["already"]:
        click.echo("They had been forgotten already, and there was nothing left to erase.")
    else:
        click.echo(
            "The study had no events of theirs to erase. They are kept out from now on, with "
            "{devices} devices; {tokens} tokens were revoked.".format(**done)
        )
    if done["reassigned_devices"]:
        click.echo(
            f"Not erased: {done['reassigned_devices']} devices that an earlier roster gave them "
            "and a later one gives to someone else for the same days. If one changed hands, set a "
            "roster that gives both holders their days, which erases those of the forgotten."
        )
    if not done["scrubbed"]:
        click.echo("The store would not rewrite its files, which hold the old bytes until it does.")


@click.group("token")
def tokens() -> None:
    """Manage tokens. Each has one role in one study."""


@tokens.command()
@click.argument("user", required=False)
@click.option(
    "--role",
    type=click.Choice(["device", "gateway", "reader", "aggregate"]),
    default="device",
    show_default=True,
    help="A device posts USER's events, and a gateway those of everyone on the roster. A reader "
    "reads the study, and an aggregate token only figures that are of no one person.",
)
@click.option("--label", default="", help="Who holds a token that is no device's, for the logs.")
@options.together(options.service, options.as_json)
def create(user: str | None, role: str, label: str, as_json: bool, **service: Any) -> None:
    """Print a new token, for USER's device or for another role. It is not shown again."""
    if role == "device" and (user is None or label):
        raise click.UsageError("Name the device's USER, or give another --role and a --label.")
    if role != "device" and user is not None:
        raise click.UsageError(f"Only a device's token has a USER. Give --label {user!r}.")
    made = ask_study("POST", "tokens", {"user": user, "role": role, "label": label}, **service)
    if role in ("reader", "aggregate") and not service["token"]:
        click.echo(
            "The service has no COTERIE_TOKEN, so whoever reaches it with no token is its owner. "
            "Set one before you share it.",
            err=True,
        )
    if as_json:
        print_json(made)
    else:
        click.echo(f"Revoke it with `coterie token revoke {made['id']}`.", err=True)
        click.echo(made["token"])


@tokens.command("list")
@options.together(options.service, options.as_json)
def listing(as_json: bool, **service: Any) -> None:
    """List the tokens' ids, and whose each is."""
    answer = ask_study("GET", "tokens", {}, **service)
    if as_json:
        print_json(answer)
    else:
        print_fields({one["id"]: _holder(one) for one in answer["grants"]})


def _holder(token: dict[str, str]) -> str:
    label = token["label"] and f" ({token['label']})"
    return token["user"] or token["role"] + label


@tokens.command()
@click.argument("token_id", metavar="ID")
@options.service
def revoke(token_id: str, **service: Any) -> None:
    """Revoke a token."""
    ask_study("DELETE", f"tokens/{quote(token_id, safe='')}", {}, **service)
    click.echo("Revoked.")


def ask_study(
    verb: str, path: str, body: dict[str, Any], url: str, study: str | None, token: str | None
) -> dict[str, Any]:
    from coterie_transport.client import Client

    with closing(Client(url, token)) as client:
        return client.about(study or client.status(None)["study"], verb, path, **body)
