"""Commands for the messages that a cluster has refused."""

import click
import msgspec

from coterie.events.reasons import REASONS
from coterie_cli import options
from coterie_cli.deployment import cluster_at
from coterie_cli.printing import print_json, print_table
from coterie_cli.progress import working

_cluster = options.together(options.brokers, options.kafka, options.secret_file, options.config)


@click.group("dead-letters")
def dead_letters() -> None:
    """List a cluster's refused messages, or send them again."""


@dead_letters.command("list")
@click.option("--limit", type=click.IntRange(0), default=20, show_default=True)
@options.together(options.as_json, _cluster)
def listing(limit: int, as_json: bool, kafka: str) -> None:
    """Count those that wait by reason, and say where the earliest are."""
    import asyncio

    from coterie_stream.resending import waiting

    with cluster_at(kafka) as cluster, working("Reading"):
        found = asyncio.run(waiting(cluster, limit))
    if as_json:
        print_json({"reasons": dict(found.reasons), "letters": found.letters})
        return
    click.echo(f"{found.reasons.total():,} dead letters wait.")
    for reason, count in found.reasons.most_common():
        click.echo(f"  {count:,} {reason}: {REASONS[reason]}")
    if found.letters:
        print_table("The earliest", msgspec.to_builtins(found.letters))


@dead_letters.command()
@_cluster
def resend(kafka: str) -> None:
    """Send again those that would now be taken, as after creating their study. The rest wait."""
    import asyncio

    from coterie_stream import resending

    with cluster_at(kafka) as cluster, working("Reading"):
        done = asyncio.run(resending.resend(cluster))
    click.echo(
        f"Sent {done.sent:,} again. {done.refused:,} are still refused, "
        f"and {done.gone:,} are no longer in Kafka."
    )
