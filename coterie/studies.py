"""Studies: separate datasets or deployments, each with its own settings and clock."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import msgspec

from coterie import limits
from coterie.errors import InputError, StudyConflictError, UnknownStudyError
from coterie.sealing import seal, unseal
from coterie.settings import Settings
from coterie.store import Store, Transaction, transact

DEFAULT_STUDY = "default"
# Names go into store keys and metric labels, so they are kept plain.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


class Study(msgspec.Struct, frozen=True):
    name: str
    settings: Settings = Settings()
    revision: int = 0
    """Rises with every change, so that a slow process cannot undo one."""
    generation: int = 0
    """Rises with every deletion, so that old events stay out of a new study of the same name."""
    deleted: bool = False

    def __hash__(self) -> int:
        return hash((self.name, self.revision))


class Studies(ABC):
    """The list of studies. `default` is always on it."""

    @abstractmethod
    def saved(self, *, fresh: bool) -> Mapping[str, Study]:
        """The last record of each name. Unless `fresh`, it may be a moment old."""

    @abstractmethod
    def save(self, study: Study) -> None:
        """Return once the record is durable."""

    @abstractmethod
    def first_fingerprint(self, offered: str) -> str:
        """The fingerprint of the deployment's secret, which is the first one ever offered."""

    def check_fingerprint(self, fingerprint: str) -> None:
        if self.first_fingerprint(fingerprint) != fingerprint:
            raise InputError(
                "This deployment was set up with another secret, so pseudonyms would not match. "
                "Give its secret in COTERIE_SECRET or with --secret-file."
            )

    def records(self, *, fresh: bool = True) -> dict[str, Study]:
        """Every study that there has been, deleted ones too."""
        return {DEFAULT_STUDY: Study(DEFAULT_STUDY), **self.saved(fresh=fresh)}

    def all(self, *, fresh: bool = True) -> list[Study]:
        return [
            study for _, study in sorted(self.records(fresh=fresh).items()) if not study.deleted
        ]

    def find(self, name: str, *, fresh: bool = True) -> Study | None:
        study = self.records(fresh=fresh).get(name)
        return None if study is None or study.deleted else study

    def get(self, name: str) -> Study:
        if study := self.find(name):
            return study
        raise UnknownStudyError(name)

    def create(self, name: str, changes: Mapping[str, Any]) -> Study:
        if not _NAME.fullmatch(name):
            raise InputError(
                "A study's name is up to 64 letters, digits, dots, dashes and underscores, "
                "and starts with a letter or a digit."
            )
        if self.find(name):
            raise StudyConflictError(f"Study {name!r} exists. Change it with `coterie study set`.")
        if len(self.all()) >= limits.STUDIES:
            raise InputError(f"There are {limits.STUDIES} studies, the limit. Delete one first.")
        former = self.records().get(name, Study(name))
        return self._revise(former, settings=Settings().changed(changes), deleted=False)

    def change(self, name: str, changes: Mapping[str, Any]) -> Study:
        study = self.get(name)
        return self._revise(study, settings=study.settings.changed(changes))

    def ensure(self, name: str, changes: Mapping[str, Any]) -> Study:
        """Create the study with these settings, or check that it has them."""
        study = self.find(name)
        if study is None:
            return self.create(name, changes)
        wanted, held = (
            msgspec.to_builtins(settings)
            for settings in (study.settings.changed(changes), study.settings)
        )
        differing = [f"{key} is {held[key]}" for key in held if held[key] != wanted[key]]
        if not differing:
            return study
        # Nobody creates `default`, so the first to give it settings does so here.
        if name == DEFAULT_STUDY and study.settings == Settings():
            return self.change(name, changes)
        raise StudyConflictError(
            f"Study {name!r} has other settings ({'; '.join(differing)}). "
            "Use another --study, or change it with `coterie study set`."
        )

    def delete(self, name: str) -> None:
        """Remove a study and, once the workers next run, its data. `default` is only emptied."""
        study = self.get(name)
        self._revise(
            study,
            settings=Settings(),
            generation=study.generation + 1,
            deleted=name != DEFAULT_STUDY,
        )

    def _revise(self, study: Study, **fields: Any) -> Study:
        revised = msgspec.structs.replace(study, revision=study.revision + 1, **fields)
        self.save(revised)
        return revised


class StoredStudies(Studies):
    """The embedded service's list, kept in its store."""

    _SPACE = "studies"

    def __init__(self, store: Store) -> None:
        self._store = store

    def saved(self, *, fresh: bool) -> Mapping[str, Study]:
        return self._read(Transaction(self._store, self._SPACE))

    def save(self, study: Study) -> None:
        def write(transaction: Transaction) -> None:
            transaction.write("list", seal({**self._read(transaction), study.name: study}))

        transact(self._store, self._SPACE, write)

    def first_fingerprint(self, offered: str) -> str:
        def claim(transaction: Transaction) -> str:
            if held := transaction.read_one("fingerprint"):
                return unseal(held, str)
            transaction.write("fingerprint", seal(offered))
            return offered

        return transact(self._store, self._SPACE, claim)

    def _read(self, transaction: Transaction) -> dict[str, Study]:
        block = transaction.read_one("list")
        return unseal(block, dict[str, Study]) if block else {}
