"""Ids are text. A hardware address becomes a pseudonym, and every user and peer a 64-bit key."""

import hmac
import os
import re
import secrets
import tempfile
from contextlib import suppress
from functools import cached_property, lru_cache
from hashlib import blake2b
from pathlib import Path

import numpy as np
import platformdirs
import polars as pl

from coterie import limits
from coterie.addresses import SHORTEST_ADDRESS, address_in, addresses_in
from coterie.coding import coded
from coterie.errors import InputError

_SHORTEST_SECRET = 16
_FEW_IDS = 256


class Secret:
    """The deployment's one key for pseudonyms.

    It is `text`, or else the variable COTERIE_SECRET, or else what the file at `path` holds. That
    is by default COTERIE_SECRET_FILE or a file in the user's configuration folder, and is
    generated when it is first needed.
    """

    def __init__(self, text: str | None = None, path: Path | None = None) -> None:
        self._given = text or os.environ.get("COTERIE_SECRET")
        usual = platformdirs.user_config_path("coterie") / "secret"
        self._path = Path(path or os.environ.get("COTERIE_SECRET_FILE") or usual)

    @cached_property
    def text(self) -> str:
        try:
            text = self._given or _kept_at(self._path)
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}. Set COTERIE_SECRET.") from None
        if len(text) < _SHORTEST_SECRET:
            raise InputError(f"The secret must have at least {_SHORTEST_SECRET} characters.")
        return text

    @property
    def fingerprint(self) -> str:
        return self.keyed("fingerprint")[:8].hex()

    def pseudonymise(self, ids: pl.Series) -> pl.Series:
        """Replace each id that is or holds a hardware address. Without any, `ids` is returned."""
        if len(ids) <= _FEW_IDS:
            # Each step of Polars costs more than a post's few ids do in Python.
            texts = ids.to_list()
            names = [
                self._pseudonym(own) if text and (own := address_in(text)) else text
                for text in texts
            ]
            return ids if names == texts else pl.Series(ids.name, names, pl.String)
        if not (ids.str.len_bytes() >= SHORTEST_ADDRESS).any():
            return ids
        distinct, codes = coded(ids)
        addresses = addresses_in(distinct)
        if not addresses.count():
            return ids
        pseudonyms = pl.Series(list(map(self._pseudonym, addresses.drop_nulls())), dtype=pl.String)
        return distinct.scatter(addresses.is_not_null().arg_true(), pseudonyms).gather(codes)

    def names_of(self, ids: pl.Series) -> pl.Series:
        """Ids as they were typed, in the spelling that stored events have."""
        return self.pseudonymise(ids.str.strip_chars().str.normalize("NFC"))

    def name_of(self, user: str) -> str:
        """The id under which Coterie knows a user."""
        if not 0 < len(user.strip().encode()) <= limits.ID_BYTES:
            raise InputError(f"A user's id has 1 to {limits.ID_BYTES} bytes.")
        return str(self.names_of(pl.Series([user]))[0])

    def _pseudonym(self, address: str) -> str:
        return f"device-{self.keyed(address)[:8].hex()}"

    def keyed(self, text: str) -> bytes:
        signer = _signer(self.text).copy()
        signer.update(text.encode())
        return signer.digest()


@lru_cache(maxsize=1)
def _signer(key: str) -> hmac.HMAC:
    """To copy one that has its key is quicker than to make one."""
    return hmac.new(key.encode(), digestmod="sha256")


def _kept_at(path: Path) -> str:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # A link appears whole or not at all, so services that start together agree.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_hex(32))
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


NOBODY = 0
"""The key of a missing id: the peer of a scan that saw no one."""
STRANGER = 1
"""In counts, the peer that stands for every device that is not on the roster."""
# Stored keys have their top bit set where the id is a pseudonym or an app's hash of an address.
_TOP_BIT = 2**63
_LIKE_A_DEVICE = re.compile(r"device-[0-9a-f]{16}|[0-9A-Za-z+/=_]{32,}")

KEY_TEXT = r"^key:[0-9a-f]{16}$"
_IS_KEY = re.compile(KEY_TEXT)
# No shorter id is a key, or like a device.
_SHORTEST_SPECIAL = 20


def key_text(key: int) -> str:
    """An id that stands for a key whose own id is not known."""
    return f"key:{key:016x}"


def keys_of(ids: pl.Series, *, are_places: bool = False) -> pl.Series:
    """Hash ids to keys, which every process agrees on without a shared dictionary."""
    distinct, codes = coded(ids)
    keys = np.fromiter(
        map(_place_key if are_places else key_of, distinct.to_list()), np.uint64, len(distinct)
    )
    return pl.Series(ids.name, keys[codes])


@lru_cache(maxsize=1 << 17)
def key_of(text: str | None) -> int:
    """The 64-bit key of an id. It is part of the stored format, and must never change."""
    if text is None:
        return NOBODY
    hashed = int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little") % _TOP_BIT
    if len(text) < _SHORTEST_SPECIAL:
        return hashed
    if _IS_KEY.fullmatch(text):
        return int(text.removeprefix("key:"), 16)
    return hashed + _TOP_BIT if _LIKE_A_DEVICE.fullmatch(text) else hashed


# Each fold hashes the places of whole pages. Unlike passers-by, they are worth remembering all.
_place_key = lru_cache(maxsize=1 << 20)(key_of.__wrapped__)
