"""Options that commands share. Each comes from a flag, a COTERIE_* variable or a TOML file."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import click

from coterie import outputs
from coterie.errors import InputError
from coterie.registry.sharding import DEFAULT_SHARDS, MOST_SHARDS
from coterie.settings import PRESETS, Settings

F = TypeVar("F", bound=Callable[..., Any])

API_PORT, STREAM_PORT, WORKERS_PORT = 8400, 8401, 8402
LOCAL = f"http://127.0.0.1:{API_PORT}"
_FLAGS = {"first_day": "from", "last_day": "to"}
_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
_keys: set[str] = set()


def option(flag: str, *aliases: str, **details: Any) -> Callable[[F], F]:
    """A click option that a COTERIE_ variable or a key of the TOML file can also set."""
    key = flag.removeprefix("--").replace("-", "_")
    variable = details.setdefault("envvar", f"COTERIE_{key.upper()}")
    _keys.add(variable.removeprefix("COTERIE_").lower())
    return click.option(flag, *aliases, show_default="default" in details, **details)


def ambient(flag: str, **details: Any) -> Callable[[F], F]:
    """An option that is looked up where it is needed, and not passed to the command."""

    def keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
        context.meta[str(parameter.name)] = value

    return option(flag, expose_value=False, callback=keep, **details)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several decorators as one, in the order in which they would be stacked."""

    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def note_input(path: str | Path) -> None:
    """Tell `guard_outputs` of a file that an option has read."""
    click.get_current_context().meta.setdefault("inputs", []).append(path)


def guard_outputs(*written: tuple[Path | None, outputs.Kind]) -> None:
    """Refuse these outputs, or --rejects, if one would replace a file that the command reads."""
    context = click.get_current_context()
    params, meta = context.params, context.meta
    inputs = [*params.get("files", ()), *meta.get("inputs", ()), meta.get("secret_file")]
    outputs.check_outputs([*written, (params.get("rejects"), outputs.REJECTS)], inputs)


def _load_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    note_input(path)
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise click.BadParameter(f"{path} is not TOML: {error}") from None
    values = {key.replace("-", "_"): value for key, value in table.items()}
    if unknown := values.keys() - _keys:
        raise click.BadParameter(f"{path} has unknown keys: {', '.join(sorted(unknown))}")
    keys = {str(one.envvar).removeprefix("COTERIE_").lower(): one for one in context.command.params}
    context.default_map = {
        str(keys[key].name): _flag_text(value) for key, value in values.items() if key in keys
    }


def _read_list(context: click.Context, parameter: click.Parameter, path: str | None) -> object:
    if path is None or path == "none":
        return path
    from coterie.formats.lists import list_rows, read_places, read_roster

    note_input(path)
    if parameter.name == "places":
        return read_places(Path(path))
    if parameter.name == "roster":
        return read_roster(Path(path))
    return sorted({row[0] for row in list_rows(Path(path))})


def _check_date(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    """Checked here, before any connection, since `replay --to` makes an address a likely slip."""
    try:
        Settings().changed({str(parameter.name): text})
    except InputError:
        has_url = any("--url" in one.opts for one in context.command.params)
        hint = " Give an address with --url." if has_url else ""
        raise click.BadParameter(f"{text!r} is not a date such as 2026-01-31.{hint}") from None
    return text


_CALLBACKS = {
    "users": _read_list,
    "places": _read_list,
    "first_day": _check_date,
    "last_day": _check_date,
}


def _flag_text(value: object) -> str:
    """A TOML value as it would be typed after its flag."""
    if isinstance(value, dict):
        return ";".join(
            f"{name}:" + ",".join(f"{key}={one}" for key, one in own.items())
            for name, own in value.items()
            if isinstance(own, dict)
        )
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def settings(*without: str) -> Callable[[F], F]:
    """An option for each of a study's settings. One that is not given arrives as None."""
    defaults = Settings()
    options = [
        option(
            f"--{_FLAGS.get(name, name.replace('_', '-'))}",
            name,
            metavar={
                "users": "FILE",
                "places": "FILE",
                "first_day": "DATE",
                "last_day": "DATE",
            }.get(name, "X"),
            callback=_CALLBACKS.get(name),
            help=get_args(hint)[-1].description,
        )
        for name, hint in get_type_hints(type(defaults), include_extras=True).items()
        if name in defaults.__struct_fields__ and name not in without
    ]
    preset = option("--preset", type=click.Choice(PRESETS), help="The values of Nguyen et al.")
    roster = option(
        "--roster",
        metavar="FILE",
        callback=_read_list,
        help="A table of device,participant[,from,to,carried].",
    )
    return together(*options, roster, preset)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only the options that the user has set."""
    return {name: value for name, value in options.items() if value is not None}


def listening(port: int) -> Callable[[F], F]:
    return together(
        option("--host", default="127.0.0.1", help="Address to listen on. Others need a token."),
        option("--port", type=click.IntRange(0, 65535), default=port, help="0 takes a free one."),
        token,
    )


config = option(
    "--config",
    type=_EXISTING,
    is_eager=True,
    expose_value=False,
    callback=_load_config,
    help="A TOML file of options.",
)
files = click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True))
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
token = option("--token", help="The HTTP token. Prefer the variable: flags show in `ps`.")
study = option("--study", metavar="NAME", help="The study; `default` if not given.")
service = together(option("--url", default=LOCAL, help="The service."), study, token, config)
data_dir = option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder of the embedded store; the user's data folder if not given.",
)
brokers = option("--kafka", default="kafka://127.0.0.1:9092", help="Kafka's brokers.")
shards = ambient(
    "--shards",
    type=click.IntRange(1, MOST_SHARDS),
    help=f"Of a new deployment; {DEFAULT_SHARDS} if not given. It cannot be changed later.",
)
kafka = together(
    shards,
    ambient("--topic-prefix", default="coterie", help="Prefix of Kafka's topics."),
    ambient("--kafka-tls", is_flag=True, help="Reach Kafka over TLS."),
    ambient("--kafka-ca-file", type=_EXISTING, help="The authority to trust. Implies TLS."),
    ambient("--kafka-cert-file", type=_EXISTING, help="A client certificate with its key."),
    ambient("--kafka-user", help="For SASL. The password is COTERIE_KAFKA_PASSWORD."),
    ambient(
        "--kafka-mechanism",
        type=click.Choice(["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"]),
        default="SCRAM-SHA-512",
    ),
)
secret_file = ambient(
    "--secret-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where the secret is kept, unless COTERIE_SECRET has it.",
)
