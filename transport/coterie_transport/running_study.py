"""`coterie.connect`: a running study's results, as the objects that a trace gives."""

import io
import os
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Unpack

import msgspec
import polars as pl

from coterie.api import read
from coterie.callers import warn_caller
from coterie.errors import InputError
from coterie.export.provenance import Provenance
from coterie.groups.records import Grouping
from coterie.ids import Secret
from coterie.keywords import ReadKeywords, takes
from coterie.notebook.groups import Groups
from coterie.notebook.history import History, as_day
from coterie.notebook.summary import Summarised, Summary, counted
from coterie.notebook.table import STALE, Origin, ResultTable, StaleWarning, TieTable
from coterie.results.occupancy import withheld_note
from coterie.settings import Method
from coterie.trace import Trace
from coterie.window.strays import StrayClock
from coterie_transport.client import Client

if TYPE_CHECKING:
    import networkx


def connect(
    url: str | None = None,
    *,
    study: str | None = None,
    token: str | None = None,
    secret: Secret | None = None,
) -> "RunningStudy":
    """Reach a study on a running service. Raises CoterieError if it cannot be reached.

    As for the commands, what is not given comes from COTERIE_URL, COTERIE_STUDY and COTERIE_TOKEN.
    The deployment's `secret` is needed only to match tables that name users by hardware address.
    """
    variable = os.environ.get
    running = RunningStudy(
        url or variable("COTERIE_URL") or "http://127.0.0.1:8400",
        study or variable("COTERIE_STUDY"),
        token or variable("COTERIE_TOKEN"),
        secret or Secret(),
    )
    running.status()
    return running


class RunningStudy(Summarised):
    """Each call asks the service afresh, and waits if the workers have yet to make the result.

    One that is older than the study's events has `up_to_date` false, and gives a StaleWarning.
    `method` is one of those that the workers keep. For other settings, and for contacts,
    evaluations and reports, use `read`.
    """

    def __init__(self, url: str, study: str | None, token: str | None, secret: Secret) -> None:
        self._connect, self._study, self._secret = partial(Client, url, token), study, secret
        self._last_status: dict[str, Any] = {}

    def status(self) -> dict[str, Any]:
        """The clock, digest and account of records, and whether the workers have `analysed` all."""
        self._last_status = self._get("status")
        return self._last_status

    def groups(self, *, day: date | str | None = None, method: Method | None = None) -> Groups:
        """The groups at present, or at the end of a past `day`."""
        wanted = None if day is None else as_day(day)
        # The export waits for the workers, and the record says more of each group than it does.
        origin = self._export("changes" if wanted else "groups", method)[1]
        answer = self._get("groups", method=method, day=wanted.isoformat() if wanted else None)
        if answer["digest"] is None:
            raise InputError(f"The study has no groups for {wanted or 'the present'}.")
        grouping = msgspec.convert(answer, Grouping)
        notes = [*(f"{rule}." for rule in grouping.selection), *origin.notes]
        origin = replace(origin, made=Provenance.of(grouping), notes=notes)
        past = wanted is not None and not grouping.provisional
        return Groups(
            grouping, _no_past_ties if past else partial(self.ties, method=method), origin
        )

    def history(self, *, method: Method | None = None) -> History:
        """The groups of each day."""
        return History(*self._export("memberships", method, noise="true"))

    def changes(self, *, method: Method | None = None) -> ResultTable:
        """Who moved on each day, as in `Trace.changes`."""
        return ResultTable("changes", *self._export("changes", method))

    def ties(self, *, method: Method | None = None) -> TieTable:
        """The similarities that the method grouped by, at present."""
        rows, origin = self._export("similarities", method)
        picture = self._get("groups/picture", method=method)
        return TieTable(picture.get("measure", "similarity"), rows, origin)

    def graph(self, *, method: Method | None = None) -> "networkx.Graph[str]":
        """A NetworkX graph: users have their `group`, and ties their `weight`."""
        return self.groups(method=method).graph()

    def predictions(self) -> ResultTable:
        """Each model's past predictions, with their outcomes."""
        return ResultTable("predictions", *self._export("predictions", None))

    def areas(self) -> ResultTable:
        """Each place with its area."""
        return ResultTable("areas", *self._export("areas", None))

    def occupancy(self) -> ResultTable:
        """The people in each area and slot, as in `Trace.occupancy`."""
        return self._counts("occupancy")

    def flows(self) -> ResultTable:
        """Each day's people who went from one area to another, as in `Trace.flows`."""
        return self._counts("flows")

    def occupancy_forecast(self) -> ResultTable:
        """The people expected in each area in the next slots, with 90% intervals."""
        return self._counts("occupancy-forecast")

    @takes(ReadKeywords)
    def read(self, **options: Unpack[ReadKeywords]) -> Trace:
        """Download the study's events as a trace. Keywords override the study's settings."""
        with tempfile.TemporaryDirectory() as folder:
            with (path := Path(folder, "events.jsonl")).open("wb") as file:
                self._download(path.name, file)
            options.setdefault("study", self._last_status["study"])
            return read(path, secret=self._secret, **options)

    def _counts(self, name: str) -> ResultTable:
        rows, origin = self._export(name, None)
        notes = [withheld_note(origin.made.settings.min_count), *origin.notes]
        return ResultTable(name.replace("-", " "), rows, replace(origin, notes=notes))

    def _export(self, name: str, method: Method | None, **more: str) -> tuple[pl.DataFrame, Origin]:
        up_to_date = self._download(f"{name}.parquet", file := io.BytesIO(), method=method, **more)
        heading = pl.read_parquet_metadata(io.BytesIO(file.getvalue()))["coterie"]
        strays = msgspec.convert(self.status()["stray_clocks"], list[StrayClock])
        if not up_to_date:
            warn_caller(StaleWarning(STALE))
        made = msgspec.json.decode(heading, type=Provenance)
        origin = Origin(made, self._secret, list(map(str, strays)), up_to_date)
        return pl.read_parquet(file.getvalue()), origin

    def _download(self, name: str, file: IO[bytes], **params: str | None) -> bool:
        with closing(self._connect()) as client:
            return client.download(name, self._params(params), file)

    def _get(self, path: str, **params: str | None) -> dict[str, Any]:
        with closing(self._connect()) as client:
            return client.get(path, self._params(params))

    def _params(self, params: dict[str, str | None]) -> dict[str, str]:
        return {name: one for name, one in (params | {"study": self._study}).items() if one}

    def _summary(self) -> Summary:
        status = self._last_status
        size = f"{counted(status['users'], 'user')} on {counted(status['days'], 'day')}"
        behind = ["The workers had not analysed all events."] * (not status["analysed"])
        return Summary(f"{status['study']!r}, {size} when last asked", behind)


def _no_past_ties() -> TieTable:
    raise InputError("A service keeps only the present's ties. Use read().groups(day=...).")
