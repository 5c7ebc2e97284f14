"""Takes a post from its first byte to the sink. Any route that receives events goes through here.

Small posts wait together and are stored in one write, since a write costs far more than an event.
A device's large post is stored a slice at a time, in turn with its study's other devices.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import TypeVar

from litestar.concurrency import sync_to_thread

from coterie import limits
from coterie.errors import InputError
from coterie.events.json_bodies import Document
from coterie.events.json_events import Scan
from coterie.events.ledger import PASSER_BY, Ledger
from coterie.ingest import replayed
from coterie.ingest.allowance import DEVICE, GATEWAY, Allowance
from coterie.ingest.bystanders import Received, of_participants
from coterie.ingest.intake import Intake, intake, intake_of_replay
from coterie.ingest.senders import Sender
from coterie.metrics import ApiMetrics
from coterie.registry.study import Study
from coterie.state.facts import Facts
from coterie.upkeep.refusal_log import OWNER
from coterie_dashboard.access import token_refusal
from coterie_dashboard.admission import Device, Room, Ticket
from coterie_dashboard.backend import Backend
from coterie_dashboard.bodies import BoundedRequest, TooLargeError, unzipped
from coterie_dashboard.gathering import Gatherer
from coterie_dashboard.refusals import StatusError
from coterie_dashboard.rules import Caller, caller_of

T = TypeVar("T")
Documents = Sequence[tuple[int, Received]]
Refusals = list[tuple[int, str]]
"""The index and the reason of each refused event."""
Split = Callable[[bytes], Documents]
"""Turns a body into numbered events, or raises InputError."""

_SLICE_BYTES = 256 << 10
_BYTES_AN_EVENT, _BYTES_A_SIGHTING = 80, 30
_NO_ROSTER = "The study has no roster, so nothing that a gateway sends is kept."


@dataclass(frozen=True)
class _Post:
    ticket: Ticket
    caller: Caller
    documents: Documents
    unsent: dict[str, int]


class Poster:
    def __init__(self, backend: Backend, metrics: ApiMetrics) -> None:
        self._backend, self._metrics = backend, metrics
        self._room = Room()
        self._devices: dict[str, Device] = {}
        self._together = Gatherer(partial(self._in_turn, self._store_confirmed))

    async def take(
        self,
        request: BoundedRequest,
        split: Split,
        study: str = "",
        unsent: dict[str, int] | None = None,
    ) -> tuple[int, Refusals]:
        """Store the body's events, and return how many it had and which were refused.

        A token's go to its own study, and the owner's to `study`. `unsent` counts the records
        that the owner's sender itself refused, by reason.
        """
        caller = caller_of(request)
        device = self._device(caller)
        if device:
            study, unsent = device.study, None
        with Ticket(self._room, study, device) as ticket:
            received, zipped = await request.received(ticket.hold), request.is_zipped
            post = _Post(ticket, caller, [], unsent or {})
            # A sender's own counts have a limit, which the sum of two posts' might pass.
            if not unsent and (body := _small(received, zipped)) is not None:
                post = replace(post, documents=split(body))
                if device and caller.confirmed and not post.documents:
                    return 0, []
                outcome = await self._together.result(post, (study, not device))
                if isinstance(outcome, StatusError):
                    raise outcome
                return len(post.documents), outcome
            if device:
                async with device.one_large_post:
                    return await self._take_in_slices(post, device, received, zipped, split)
            async with ticket.share.owners_large:
                return await sync_to_thread(self._take_whole, post, received, zipped, split)

    async def take_replayed(
        self, request: BoundedRequest, study: str, unsent: dict[str, int]
    ) -> tuple[int, Refusals]:
        """The same for the owner's `replay`, whose records come in columns."""
        with Ticket(self._room, study, None) as ticket:
            post = _Post(ticket, caller_of(request), [], unsent)
            body = await request.received(ticket.hold)
            async with ticket.share.owners_large:
                return await sync_to_thread(self._store_replayed, post, body)

    def _device(self, caller: Caller) -> Device | None:
        """None for the owner."""
        if caller.study is None:
            return None
        device = self._devices.get(caller.token_id)
        if not device or (device.study, device.sender.user) != (caller.study, caller.user):
            name = self._backend.studies.secret.keyed(caller.token)[:8].hex()
            quota = GATEWAY if caller.role == "gateway" else DEVICE
            sender = Sender(caller.user, Allowance(self._backend.store, name, quota=quota))
            device = self._devices[caller.token_id] = Device(caller.study, sender)
        return device

    def _take_whole(
        self, post: _Post, received: bytes, zipped: bool, split: Split
    ) -> tuple[int, Refusals]:
        post = replace(post, documents=split(unzipped(received) if zipped else received))
        return len(post.documents), self._store([post])[0]

    async def _take_in_slices(
        self, post: _Post, device: Device, body: bytes, zipped: bool, split: Split
    ) -> tuple[int, Refusals]:
        """Once begun, a post is taken to its end, even if that overdraws the allowance."""
        share = post.ticket.share
        async with share.next_slice:
            async with share.writing:
                await sync_to_thread(device.sender.allowance.refresh)
            device.expect_allowance()
            device.charge(len(body))
            if zipped:
                try:
                    body = await sync_to_thread(unzipped, body)
                except (InputError, TooLargeError):
                    # Finding that out may have cost as much as the largest body.
                    device.charge(limits.REQUEST_BYTES)
                    raise
                device.charge(len(body))
                post.ticket.hold(len(body))
            documents = await sync_to_thread(split, body)
        refused: Refusals = []
        for part in _slices(documents):
            async with share.next_slice:
                refused += (await self._in_turn(self._store, [replace(post, documents=part)]))[0]
        return len(documents), refused

    async def _in_turn(self, store: Callable[[Sequence[_Post]], T], posts: Sequence[_Post]) -> T:
        if not posts[0].ticket.device:
            return await sync_to_thread(store, posts)
        async with posts[0].ticket.share.writing:
            return await sync_to_thread(store, posts)

    def _store_confirmed(self, posts: Sequence[_Post]) -> list[Refusals | StatusError]:
        """One fresh look at the registry serves both the tokens and the study."""
        doubted = [post.caller.token for post in posts if not post.caller.confirmed]
        grants = zip(doubted, self._backend.studies.tokens.look_up(doubted), strict=True)
        barred = {token: own for token, own in grants if not own or own.revoked}
        good = [post for post in posts if post.caller.token not in barred]
        stored = iter(self._store(good, fresh=False) if good else [])
        return [
            token_refusal(barred[token]) if token in barred else next(stored)
            for token in (post.caller.token for post in posts)
        ]

    def _store(self, posts: Sequence[_Post], *, fresh: bool = True) -> list[Refusals]:
        """The posts are for one study, and all or none of them came with a token."""
        studies, name = self._backend.studies, posts[0].ticket.study
        study = studies.find(name, fresh=fresh) or studies.get(name)
        documents = [document for post in posts for _, document in post.documents]
        senders = [
            device.sender
            for post in posts
            if (device := post.ticket.device)
            for _ in post.documents
        ]
        items = of_participants(documents, study, studies.secret)
        taken = intake(items, studies, name, senders or None, fresh=False)
        set_aside = [Ledger(rejected=post.unsent) for post in posts if post.unsent]
        if passers_by := len(documents) - len(items):
            set_aside.append(Ledger(ignored={PASSER_BY: passers_by}))
        self._write(study, taken, len(items), set_aside)
        refusals = _by_post(posts, taken.refused)
        self._note(posts, refusals, taken, has_roster=bool(study.roster))
        return refusals

    def _store_replayed(self, post: _Post, body: bytes) -> tuple[int, Refusals]:
        studies, rows = self._backend.studies, replayed.rows_of(body)
        study = studies.get(post.ticket.study)
        taken = intake_of_replay(rows, study, studies.secret)
        self._write(study, taken, rows.height, [Ledger(rejected=post.unsent)])
        self._note([post], [], taken, has_roster=bool(study.roster))
        return rows.height, taken.refused

    def _write(self, study: Study, taken: Intake, events: int, set_aside: list[Ledger]) -> None:
        facts = dict(taken.facts)
        if set_aside:
            own = facts.get(study, Facts())
            facts[study] = replace(own, ledger=sum(set_aside, own.ledger))
        self._backend.sink.write(facts)
        # Only now, so that sending again after a failure costs nothing.
        for sender, records in taken.costs.items():
            sender.allowance.spend(records)
        self._metrics.events.labels("accepted").inc(events - len(taken.refused))
        self._metrics.events.labels("rejected").inc(len(taken.refused))

    def _note(
        self, posts: Sequence[_Post], refusals: list[Refusals], taken: Intake, *, has_roster: bool
    ) -> None:
        """Tell the log of refusals who was refused what."""
        note = self._backend.refusals.note
        if not posts[0].ticket.device:
            for (study, reason), count in taken.refused_by_study.items():
                note(study, OWNER, reason, count)
            return
        for post, refused in zip(posts, refusals, strict=True):
            for reason, count in Counter(reason for _, reason in refused).items():
                note(post.ticket.study, post.caller.sender, reason, count)
            if post.caller.role == "gateway" and not has_roster:
                note(post.ticket.study, post.caller.sender, "no_roster", sentence=_NO_ROSTER)


def _small(received: bytes, zipped: bool) -> bytes | None:
    """The body, if it is small also once unzipped."""
    if len(received) <= limits.SMALL_POST_BYTES:
        with suppress(TooLargeError):
            return unzipped(received, limits.SMALL_POST_BYTES) if zipped else received
    return None


def _slices(documents: Documents) -> Iterator[Documents]:
    first = size = 0
    for at, (_, document) in enumerate(documents):
        if size >= _SLICE_BYTES:
            yield documents[first:at]
            first, size = at, 0
        size += _json_bytes(document)
    if documents:
        yield documents[first:]


def _json_bytes(document: Received) -> int:
    """Roughly, for an event that an input has already read."""
    if isinstance(document, Document):
        return len(document)
    return _BYTES_AN_EVENT + (
        _BYTES_A_SIGHTING * len(document.seen) if type(document) is Scan else 0
    )


def _by_post(posts: Sequence[_Post], refused: Refusals) -> list[Refusals]:
    """From the numbers of events in a lot to their indices in their own posts."""
    firsts = [0, *accumulate(len(post.documents) for post in posts)]
    refusals: list[Refusals] = [[] for _ in posts]
    for number, reason in refused:
        at = bisect_right(firsts, number) - 1
        refusals[at].append((posts[at].documents[number - firsts[at]][0], reason))
    return refusals
