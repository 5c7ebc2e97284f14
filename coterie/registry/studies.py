"""The list of studies. `default` is always on it."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import msgspec

from coterie import limits
from coterie.errors import InputError, StudyConflictError, UnknownStudyError
from coterie.ids import Secret
from coterie.registry.audit import OWNER, AuditLog
from coterie.registry.bookmarks import Bookmarks
from coterie.registry.changing import Effect, changed, check_retention, effect
from coterie.registry.group_names import GroupNames
from coterie.registry.records import Records
from coterie.registry.revisions import Revisions
from coterie.registry.sharding import settled_shards
from coterie.registry.study import DEFAULT_STUDY, Study
from coterie.registry.tokens import Tokens
from coterie.serialization import deserialize, serialize

# Names go into store keys and metric labels, so they are kept plain.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_FINGERPRINT = "fingerprint"


class Studies:
    """Any number of processes may change them at once, and no change is lost.

    Raises InputError unless `secret` is the deployment's, which is the first one ever given. The
    same goes for `shards`, if they are given.
    """

    def __init__(self, records: Records, secret: Secret, shards: int | None = None) -> None:
        self.secret, self.shards = secret, settled_shards(records, shards)
        self._revisions = Revisions(records, secret, self.shards)
        self.tokens, self.bookmarks = Tokens(records, self.find), Bookmarks(records)
        self.audit = AuditLog(records)
        self.group_names = GroupNames(records, secret)
        if _FINGERPRINT not in records.read(fresh=True):
            records.put({_FINGERPRINT: serialize(secret.fingerprint)})
        if deserialize(records.read(fresh=True)[_FINGERPRINT], str) != secret.fingerprint:
            raise InputError(
                "This deployment was set up with another secret, so pseudonyms would not match. "
                "Give its secret in COTERIE_SECRET or with --secret-file."
            )

    def ever(self, *, fresh: bool = True) -> dict[str, Study]:
        """Every study that there has been, deleted ones too."""
        return self._revisions.studies(fresh=fresh)

    def all(self, *, fresh: bool = True) -> list[Study]:
        return [study for _, study in sorted(self.ever(fresh=fresh).items()) if not study.deleted]

    def find(self, name: str, *, fresh: bool = True) -> Study | None:
        study = self.ever(fresh=fresh).get(name)
        return None if study is None or study.deleted else study

    def get(self, name: str) -> Study:
        if study := self.find(name):
            return study
        raise UnknownStudyError(name)

    def create(self, name: str, changes: Mapping[str, Any]) -> Study:
        """`changes` are settings and, if there is one, the `roster`."""

        def created(held: Study | None) -> Study:
            if held and not held.deleted:
                raise StudyConflictError(
                    f"Study {name!r} exists. Change it with `coterie study set`."
                )
            return self._new(name, held, changes)

        return self._recorded(name, created)

    def change(self, name: str, changes: Mapping[str, Any]) -> Study:
        return self._recorded(name, lambda held: self._changed(_existing(name, held), changes))

    def preview(
        self, name: str, changes: Mapping[str, Any], reporters: Collection[str] | None = None
    ) -> Effect:
        """What `change` would do. `reporters` are the ids that have sent events, if known."""
        study = self.get(name)
        return effect(study, self._changed(study, changes), reporters)

    def ensure(self, name: str, changes: Mapping[str, Any]) -> Study:
        """Create the study with these settings, or check that it has them."""

        def ensured(held: Study | None) -> Study:
            if not held or held.deleted:
                return self._new(name, held, changes)
            wanted = self._changed(held, changes)
            # Nobody creates `default`, so the first to give it settings does so here.
            if not (name == DEFAULT_STUDY and _is_untouched(held)):
                _expect_alike(self._changed(held, {}), wanted)
            return wanted

        return self._recorded(name, ensured)

    def update(self, name: str, change: Callable[[Study], Study]) -> Study:
        """Store what `change` makes of the study. It is called again if another writer wins.

        Unlike the verbs above, this leaves the audit log to its caller.
        """
        return self._revisions.update(name, lambda held: change(_existing(name, held)))

    def delete(self, name: str) -> Study:
        """Remove a study, and leave its data for `follow_erasures`. `default` is only emptied."""
        self.tokens.revoke_all(self.get(name))
        self.bookmarks.remove_all(name)
        self.group_names.remove_all(name)
        emptied = self.update(
            name,
            lambda study: Study(
                name, generation=study.generation + 1, deleted=name != DEFAULT_STUDY
            ),
        )
        # Again, for any that was made meanwhile.
        self.tokens.revoke_all(emptied)
        self.audit.record(name, OWNER, "erasure", "Deleted the study, with its events and tokens.")
        return emptied

    def keep_from(self, study: Study, time: int) -> None:
        """From now on, earlier events are refused where they enter."""
        if time > self.ever()[study.name].kept_from:
            self._revisions.keep_from(study, time)

    def _recorded(self, name: str, change: Callable[[Study | None], Study]) -> Study:
        tries: list[tuple[Study | None, Study]] = []

        def noting(held: Study | None) -> Study:
            tries.append((held, change(held)))
            return tries[-1][1]

        study = self._revisions.update(name, noting)
        self.audit.record_change(*tries[-1])
        return study

    def _new(self, name: str, former: Study | None, changes: Mapping[str, Any]) -> Study:
        if not _NAME.fullmatch(name):
            raise InputError(
                "A study's name is up to 64 letters, digits, dots, dashes and underscores, "
                "and starts with a letter or a digit."
            )
        if len(self.all(fresh=False)) >= limits.STUDIES:
            raise InputError(f"There are {limits.STUDIES} studies, the limit. Delete one first.")
        return self._changed(Study(name, generation=former.generation if former else 0), changes)

    def _changed(self, study: Study, changes: Mapping[str, Any]) -> Study:
        study = changed(study, changes, self.secret)
        check_retention(study.settings)
        return study


def _existing(name: str, held: Study | None) -> Study:
    if not held or held.deleted:
        raise UnknownStudyError(name)
    return held


def _expect_alike(study: Study, wanted: Study) -> None:
    held, asked = msgspec.to_builtins(study.settings), msgspec.to_builtins(wanted.settings)
    differing = [f"{key} is {held[key]}" for key in held if held[key] != asked[key]]
    if differing := differing + ["its roster differs"] * (wanted.roster != study.roster):
        raise StudyConflictError(
            f"Study {study.name!r} has other settings ({'; '.join(differing)}). "
            "Use another --study, or change it with `coterie study set`."
        )


def _is_untouched(study: Study) -> bool:
    return study.settings == Study(study.name).settings and not study.roster
