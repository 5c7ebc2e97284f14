"""A network reports everyone in range. This keeps what it says of participants, and no more."""

from collections.abc import Sequence
from typing import cast

import msgspec
import polars as pl

from coterie import limits
from coterie.events.json_events import Association, Item
from coterie.ids import Secret
from coterie.ingest.holders import holders_of
from coterie.registry.study import Study


class Overheard(msgspec.Struct, frozen=True, gc=False):
    """A client at an access point, who may be anybody. An id that is not known is empty."""

    address: str
    login: str
    place: str | None
    time: int
    end: int | None = None


Received = Item | Overheard


def of_participants(
    received: Sequence[Received], study: Study, secret: Secret
) -> list[tuple[int, Item]]:
    """The numbered items, less those overheard of people who were not on the roster at the time.

    A client is known by their address if the roster has it, or else by their login, as it came or
    in lower case. A session is cut to the days for which they are enrolled.
    """
    overheard = [one for one in received if type(one) is Overheard]
    if not overheard:
        return list(enumerate(cast(Sequence[Item], received)))
    logins = {one.login for one in overheard}
    given = {one.address for one in overheard} | logins | set(map(str.lower, logins))
    ids = [id for id in given if id and len(id) <= limits.ID_BYTES]
    names = dict(zip(ids, secret.names_of(pl.Series(ids, dtype=pl.String)).to_list(), strict=True))
    holders, items = holders_of(study), list[tuple[int, Item]]()
    for number, one in enumerate(received):
        if not isinstance(one, Overheard):
            items.append((number, one))
            continue
        end = one.time if one.end is None else one.end
        for id in (one.address, one.login, one.login.lower()):
            if id in names and (part := holders.enrolled_part(names[id], one.time, end)):
                until = None if one.end is None else part[1]
                event = Association(user=names[id], time=part[0], place=one.place, end=until)
                items.append((number, event))
                break
    return items
