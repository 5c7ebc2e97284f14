"""Tokens. Each has one role in one study, and only its hash is kept."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace

from coterie.errors import InputError
from coterie.ids import key_of
from coterie.localtime import ALWAYS
from coterie.registry.records import Records
from coterie.registry.study import Study
from coterie.serialization import deserialize, serialize

Role = Literal["device", "gateway", "reader", "aggregate"]
ROLES: tuple[Role, ...] = get_args(Role)
LONGEST_LABEL = 80
_KEY, _REVOKED, _ID_LENGTH = "token/", "revoked/", 12


class Grant(msgspec.Struct, frozen=True):
    """What a token allows: this role in this study."""

    study: str
    user: str
    """Whose events a device's token posts. Empty for other roles, and for someone forgotten."""
    role: Role = "device"
    label: str = ""
    """Who or what holds a token that is no device's."""
    revoked: bool = False
    """Then it allows nothing. It is remembered so that its study can see who still sends it."""


class Tokens:
    """Makes, looks up and revokes tokens."""

    def __init__(self, records: Records, find_study: Callable[[str], Study | None]) -> None:
        self._records, self._find_study = records, find_study
        self._last_seen: Mapping[str, bytes] = {}
        self._decoded: tuple[object, dict[bytes, Grant]] = None, {}

    def create(self, study: Study, user: str) -> dict[str, str]:
        """A device's token. It is shown this once, and its id is for revoking it."""
        return self.create_many(study, [user])[0]

    def create_many(self, study: Study, users: Sequence[str]) -> list[dict[str, str]]:
        """A device's token for each user, all or none."""
        if any(_is_barred(user, study) for user in users):
            raise InputError("That is someone forgotten, or their device, and can have no token.")
        return self._issue(study, [Grant(study.name, user) for user in users])

    def create_for_role(self, study: Study, role: Role, label: str = "") -> dict[str, str]:
        """A gateway's, a reader's or an aggregate token."""
        if len(label) > LONGEST_LABEL or not label.isprintable():
            raise InputError(f"A token's label is one line of up to {LONGEST_LABEL} characters.")
        return self._issue(study, [Grant(study.name, "", role, label)])[0]

    def grants(self, tokens: Sequence[str]) -> list[Grant | None]:
        """None for a token that is unknown or revoked."""
        return [None if one and one.revoked else one for one in self.look_up(tokens)]

    def look_up(self, tokens: Sequence[str], *, fresh: bool = True) -> list[Grant | None]:
        """None for an unknown token. Unless `fresh`, the answer may be a moment old."""
        records = self._last_seen = self._records.read(fresh=fresh)
        return [_grant_in(records, token) for token in tokens]

    def last_seen(self, token: str) -> Grant | None:
        """As of the last `look_up` of any token, however long ago. It never blocks."""
        return _grant_in(self._last_seen, token)

    def of(self, study: Study) -> dict[str, str]:
        """The user of each device's token, by id."""
        return {hashed[:_ID_LENGTH]: user for hashed, user in self.hashes(study).items()}

    def by_id(self, study: Study, *, fresh: bool = True) -> dict[str, Grant]:
        """Every token of the study, revoked ones too."""
        grants = self._grants(study, (_KEY, _REVOKED), fresh=fresh)
        return {
            _id(key): grants[key] for key in sorted(grants, key=lambda key: grants[key].revoked)
        }

    def revoke(self, study: Study, token_id: str) -> Grant:
        found = {key: grant for key, grant in self._grants(study).items() if _id(key) == token_id}
        if not found:
            raise InputError(f"Study {study.name!r} has no such token. See `coterie token list`.")
        self._revoke(found)
        return next(iter(found.values()))

    def revoke_all(self, study: Study) -> None:
        """For a study that is deleted, so nothing is remembered of them."""
        self._records.put(dict.fromkeys(self._grants(study, (_KEY, _REVOKED))))

    def revoke_barred(self, study: Study) -> int:
        """Revoke those of the forgotten and their devices, and say how many there were."""
        grants = self._grants(study, (_KEY, _REVOKED))
        barred = {key: one for key, one in grants.items() if _is_barred(one.user, study)}
        self._revoke({key: replace(one, user="") for key, one in barred.items()})
        return sum(not one.revoked for one in barred.values())

    def rename(self, study: Study, name_of: Callable[[str], str]) -> None:
        renamed = {
            key: serialize(replace(grant, user=name))
            for key, grant in self._grants(study, (_KEY, _REVOKED)).items()
            if grant.user and (name := name_of(grant.user)) != grant.user
        }
        self._records.put(renamed)

    def hashes(self, study: Study) -> dict[str, str]:
        """The user of each device's token, by its hash, for a backup."""
        grants = self._grants(study).items()
        return {key.removeprefix(_KEY): one.user for key, one in grants if one.role == "device"}

    def of_roles(self, study: Study) -> dict[str, Grant]:
        """The tokens that are no device's, by their hashes, for a backup."""
        grants = self._grants(study).items()
        return {key.removeprefix(_KEY): one for key, one in grants if one.role != "device"}

    def adopt(self, study: str, users: Mapping[str, str], others: Mapping[str, Grant] = {}) -> None:
        """Take a backup's `hashes` and `of_roles`. One that is known here stays as it is."""
        held = self._records.read(fresh=True)
        grants = {hashed: Grant(study, user) for hashed, user in users.items()} | dict(others)
        self._records.put(
            {
                _KEY + hashed: serialize(replace(one, study=study))
                for hashed, one in grants.items()
                if _KEY + hashed not in held and _REVOKED + hashed not in held
            }
        )

    def _issue(self, study: Study, grants: Sequence[Grant]) -> list[dict[str, str]]:
        made = {f"coterie-{one.role}-{secrets.token_urlsafe(24)}": one for one in grants}
        records = {_KEY + _hash(token): serialize(one) for token, one in made.items()}
        self._records.put(records)
        # A deletion or a withdrawal meanwhile may have missed these tokens.
        now = self._find_study(study.name)
        if (
            not now
            or now.generation != study.generation
            or any(_is_barred(one.user, now) for one in grants)
        ):
            self._records.put(dict.fromkeys(records))
            raise InputError("The study was deleted, or the user forgotten, just now.")
        return [
            {"id": id_of(token), "user": one.user, "token": token} for token, one in made.items()
        ]

    def _revoke(self, grants: Mapping[str, Grant]) -> None:
        revoked = {
            _REVOKED + key.partition("/")[2]: serialize(replace(one, revoked=True))
            for key, one in grants.items()
        }
        self._records.put(revoked | {key: None for key in grants if key not in revoked})

    def _grants(
        self, study: Study, kinds: tuple[str, ...] = (_KEY,), *, fresh: bool = True
    ) -> dict[str, Grant]:
        records, (seen, known) = self._records.read(fresh=fresh), self._decoded
        if seen is not records:
            own = (value for key, value in records.items() if key.startswith((_KEY, _REVOKED)))
            known = {value: known.get(value) or deserialize(value, Grant) for value in own}
            self._decoded = records, known
        grants = ((key, known[value]) for key, value in records.items() if key.startswith(kinds))
        return {key: grant for key, grant in grants if grant.study == study.name}


def role_of(token: str) -> Role | None:
    """The role that a token claims by its first words, or None if it is not one of these."""
    return next((role for role in ROLES if token.startswith(f"coterie-{role}-")), None)


def id_of(token: str) -> str:
    """The id by which a token is listed and revoked. It is no secret."""
    return _hash(token)[:_ID_LENGTH]


def _is_barred(user: str, study: Study) -> bool:
    return any((one.key, one.stop) == (key_of(user), ALWAYS[1]) for one in study.erasures)


def _grant_in(records: Mapping[str, bytes], token: str) -> Grant | None:
    own = _hash(token)
    record = records.get(_REVOKED + own) or records.get(_KEY + own)
    return deserialize(record, Grant) if record else None


def _hash(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def _id(key: str) -> str:
    return key.partition("/")[2][:_ID_LENGTH]
