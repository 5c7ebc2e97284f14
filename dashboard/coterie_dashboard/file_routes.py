"""Takes a trace's file into a study, as when one is dropped on the page."""

import asyncio
import tempfile
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import litestar
import msgspec
from litestar import Request
from litestar.concurrency import sync_to_thread
from litestar.exceptions import InternalServerException
from litestar.params import FromPath, QueryParameter

from coterie.errors import InputError
from coterie.events.dates import DateOrder
from coterie.formats.findings import Finding
from coterie.formats.options import ReadOptions
from coterie.formats.reading import Reading
from coterie.localtime import ALWAYS, instant
from coterie.registry.study import Study
from coterie.state.facts import Facts
from coterie_dashboard.backend import Backend
from coterie_dashboard.parameters import TheBackend
from coterie_dashboard.refusals import StatusError
from coterie_dashboard.routing import BODY_REFUSALS
from coterie_dashboard.rules import OWNER, caller_of

_LARGEST_BYTES, _LONGEST_NAME_BYTES, _STALL_SECONDS = 256 << 20, 200, 60


class TakenFile(msgspec.Struct, frozen=True):
    study: str
    formats: list[str]
    rows: Annotated[int, msgspec.Meta(description="Good rows, all of which are now stored.")]
    bad_rows: int
    findings: list[Finding]


@litestar.post(
    "/api/studies/{name:str}/files", responses=BODY_REFUSALS, status_code=200, allow=OWNER
)
async def post_file(
    request: Request[Any, Any, Any],
    backend: TheBackend,
    name: FromPath[str],
    file: Annotated[str, QueryParameter(description="Its name, which may tell its format.")],
    columns: Annotated[str | None, QueryParameter(description="As --columns.")] = None,
    time_unit: Annotated[str | None, QueryParameter(description="As --time-unit.")] = None,
    date_order: Annotated[DateOrder | None, QueryParameter(description="As --date-order.")] = None,
    undirected: Annotated[bool | None, QueryParameter(description="As --undirected.")] = None,
) -> TakenFile:
    """Add the events of the file that is the body, in any format that `replay` reads.

    It may have 256 MiB. It is read to its end first, so a file that is refused adds nothing.
    """
    study = await sync_to_thread(backend.studies.get, name)
    given = {"columns": columns, "time_unit": time_unit, "date_order": date_order}
    given_all = {**given, "undirected": undirected, "study": study.name}
    options = ReadOptions.of(given_all, study.settings.timezone)
    with tempfile.TemporaryDirectory(prefix="coterie-") as folder:
        await _save(request, path := Path(folder) / _plain(file))
        try:
            taken = await sync_to_thread(_take, backend, study, Reading([path], options), folder)
        except InputError as error:
            raise InputError(_without(folder, str(error))) from None
    what = f"Added a file of {taken.rows:,} rows."
    await sync_to_thread(backend.record, caller_of(request), study.name, "study", what)
    return taken


def _plain(file: str) -> str:
    """The last part of a name, whichever slashes it has."""
    name = PureWindowsPath(file).name
    if name.strip(". ") and name.isprintable() and len(name.encode()) <= _LONGEST_NAME_BYTES:
        return name
    raise InputError(f"Give the file's name, of up to {_LONGEST_NAME_BYTES} bytes, as `file`.")


async def _save(request: Request[Any, Any, Any], path: Path) -> None:
    _within_limit(request.content_length or 0)
    clock = asyncio.get_running_loop().time
    try:
        async with asyncio.timeout(_STALL_SECONDS) as patience:
            with path.open("wb") as saved:
                async for chunk in request.stream():
                    saved.write(chunk)
                    _within_limit(saved.tell())
                    patience.reschedule(clock() + _STALL_SECONDS)
    except TimeoutError:
        raise StatusError(408, f"No more of the file came for {_STALL_SECONDS} s.") from None
    except InternalServerException:
        raise InputError("The connection closed before the file had arrived.") from None


def _within_limit(size: int) -> None:
    if size > _LARGEST_BYTES:
        limit = _LARGEST_BYTES >> 20
        raise StatusError(413, f"A file may have {limit} MiB. Zip it, or use `coterie replay`.")


def _take(backend: Backend, study: Study, reading: Reading, folder: str) -> TakenFile:
    first = min(int(one.records["time"].to_numpy().min(initial=ALWAYS[1])) for one in reading)
    if first < study.kept_from:
        raise InputError(
            f"The file has rows from before {instant(study.kept_from):%F %R} UTC, which have "
            "expired under --retain. Nothing was added. Leave them out, or use another study."
        )
    secret = backend.studies.secret
    for events in reading:
        backend.sink.write({study: Facts.of(events, secret, study.erasures)})
    findings = [
        Finding(one.kind, _without(folder, one.sentence), one.remedy)
        for one in reading.findings(study, secret, study.settings.methods)
    ]
    bad = reading.losses.bad_rows
    return TakenFile(study.name, sorted(reading.formats), reading.rows - bad, bad, findings)


def _without(folder: str, sentence: str) -> str:
    return sentence.replace(str(Path(folder) / "x")[:-1], "")


ROUTES = [post_file]
