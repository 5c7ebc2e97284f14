"""Reads a trace once, and derives from it what each choice of settings needs."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import msgspec

from coterie import outputs
from coterie.dataset import Dataset
from coterie.errors import InputError
from coterie.events.model import Events
from coterie.export.events import provenance_of
from coterie.formats.findings import Finding
from coterie.formats.lists import read_places, read_roster, read_users
from coterie.formats.options import ReadOptions
from coterie.formats.reading import Reading
from coterie.formats.reading import Trace as FileOrFrame
from coterie.ids import Secret
from coterie.lookahead import mapped_ahead
from coterie.notebook.attributes import as_text
from coterie.registry.changing import changed
from coterie.registry.study import DEFAULT_STUDY, Study
from coterie.settings import Method, Settings
from coterie.state.derive import Rules
from coterie.state.facts import Facts
from coterie.state.memory import MemoryState
from coterie.state.view import StateView
from coterie.window.strays import REMEDY

__all__ = ["OFFLINE", "FileOrFrame", "Loaded", "key_of_study", "open_reading"]

Findings = Callable[[Study, Secret, Collection[Method] | None], list[Finding]]

OFFLINE = Study(DEFAULT_STUDY, Settings(window="all"))
_LISTS: dict[str, Callable[[Path], object]] = {
    "users": read_users,
    "places": read_places,
    "roster": read_roster,
}
# Each holds its windows' arrays, so a sweep over settings must not keep them all.
_DATASETS_KEPT = 3


class Loaded:
    """A trace's facts, with the study that they were read for."""

    def __init__(
        self,
        events: Iterable[Events],
        study: Study,
        secret: Secret,
        findings: Findings = lambda study, secret, methods: [],
        files: Sequence[object] = (),
    ) -> None:
        self.study, self.secret, self.files, self._findings = study, secret, files, findings
        facts = mapped_ahead(partial(Facts.of, secret=secret), events, threads=1)
        self.state = MemoryState.of(facts, study)
        """Under the settings that it was read with."""
        self._datasets: dict[bytes, Dataset] = {}
        self._found: dict[object, list[Finding]] = {}
        self._told: set[Finding] = set()

    @classmethod
    def of(
        cls, traces: Sequence[FileOrFrame], options: Mapping[str, Any], secret: Secret | None
    ) -> Self:
        secret = secret or Secret()
        reading, study = open_reading(traces, options, secret)
        return cls(reading, study, secret, reading.findings, _files_among(traces, options))

    def study_with(self, settings: Mapping[str, Any]) -> Study:
        return _changed(self.study, settings, self.secret) if settings else self.study

    def dataset(self, study: Study) -> Dataset:
        key = key_of_study(study)
        if not (dataset := self._datasets.pop(key, None)):
            dataset = Dataset(self._state_for(study), study)
        self._datasets = dict([*self._datasets.items(), (key, dataset)][-_DATASETS_KEPT:])
        return dataset

    def findings(self, study: Study, methods: Collection[Method] | None = None) -> list[Finding]:
        """What was left out or makes no sense, if these `methods` are run for this study."""
        key = key_of_study(study), tuple(methods or ())
        if key not in self._found:
            self._found[key] = self._findings(study, self.secret, methods)
        return self._found[key]

    def checked(
        self, study: Study, methods: Collection[Method] | None = None
    ) -> tuple[Dataset, list[Finding]]:
        """The study's dataset and its findings, which are warned of."""
        # They come first, since they may say why nothing is left to group.
        self.warn(found := self.findings(study, methods))
        dataset = self.dataset(study)
        strays = [Finding("stray_clock", str(one), REMEDY) for one in dataset.periods.stray_clocks]
        self.warn(strays)
        return dataset, found + strays

    def warn(self, findings: Iterable[Finding]) -> None:
        """Of each, once."""
        for finding in findings:
            if finding not in self._told:
                finding.warn()
                self._told.add(finding)

    def _state_for(self, study: Study) -> StateView:
        """Most settings leave counts and visits as they are, so one at hand usually serves."""
        kept = [
            (self.study, self.state),
            *((one.study, one.state) for one in self._datasets.values()),
        ]
        fitting = (state for other, state in kept if _derivation(other) == _derivation(study))
        return next(fitting, None) or self.state.under(study)


def open_reading(
    traces: Sequence[FileOrFrame], options: Mapping[str, Any], secret: Secret
) -> tuple[Reading, Study]:
    """Check the options, and get ready to read."""
    if not traces:
        raise InputError("Give at least one file, folder or data frame.")
    given, changes = ReadOptions.split(options)
    outputs.check_outputs([(given.get("rejects"), outputs.REJECTS)], _files_among(traces, options))
    study = msgspec.structs.replace(OFFLINE, name=given.get("study") or DEFAULT_STUDY)
    # Exported events bring their study's settings and roster, which options override.
    if len(traces) == 1 and (made := provenance_of(traces[0])):
        study = Study(study.name, made.settings, made.roster)
    study = _changed(study, changes, secret)
    return Reading(traces, ReadOptions.of(given, study.settings.timezone)), study


def _files_among(traces: Sequence[object], options: Mapping[str, Any]) -> list[object]:
    """The paths that are read, which no output may replace."""
    return [one for one in (*traces, *map(options.get, _LISTS)) if _is_path(one)]


def key_of_study(study: Study) -> bytes:
    """Equal for equal settings and rosters, however they were written."""
    return msgspec.json.encode((study.settings, study.roster), order="sorted")


def _changed(study: Study, settings: Mapping[str, Any], secret: Secret) -> Study:
    return changed(study, {name: _value(name, one) for name, one in settings.items()}, secret)


def _value(name: str, given: Any) -> Any:
    """A setting as `Settings` takes it, from a path or from NumPy's and pandas' own types."""
    if name in _LISTS and _is_path(given):
        try:
            return _LISTS[name](Path(given))
        except OSError as error:
            raise InputError(f"{name}: {given}: {error.strerror}.") from None
    if name == "users" and isinstance(given, Iterable) and not isinstance(given, str):
        return sorted({as_text(user) for user in given} - {""})
    return given.item() if getattr(given, "ndim", None) == 0 else given


def _is_path(given: object) -> bool:
    return isinstance(given, str | PathLike) and given != "none"


def _derivation(study: Study) -> object:
    return Rules.of(study.settings), study.roster
