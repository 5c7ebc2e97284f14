"""Takes forgotten people and raw addresses out of results whose events have expired."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace

from coterie.groups.records import Group, Grouping
from coterie.ids import Secret
from coterie.registry.changing import pseudonymised
from coterie.registry.marks import remembered
from coterie.registry.study import Erasure


@dataclass(frozen=True)
class Redaction:
    """Rewrites a stored result without these erasures' people."""

    erasures: Sequence[Erasure]
    secret: Secret | None
    """Without it, addresses are not looked for."""

    def of_scored(self, scored: pl.DataFrame) -> pl.DataFrame:
        if self.secret:
            texts = scored.select(pl.col(pl.Categorical).cast(pl.String))
            scored = scored.with_columns(map(self.secret.pseudonymise, texts)).cast(scored.schema)
        return scored.filter(remembered(scored["user"], self.erasures))

    def of_grouping(self, run: Grouping) -> Grouping:
        settings = pseudonymised(run.settings, self.secret) if self.secret else run.settings
        users = settings.users or ()
        names = self._names(
            *users,
            *run.noise,
            *(name for group in run.groups for name in group.members),
            *(name for change in run.changes for name in change.users),
        )

        def kept(own: Sequence[str]) -> list[str]:
            return sorted({names[name] for name in own if name in names})

        changes = [
            replace(
                change,
                users=kept(change.users),
                moves=[
                    replace(move, users=left) for move in change.moves if (left := kept(move.users))
                ],
            )
            for change in run.changes
            if kept(change.users) or not change.users
        ]
        return replace(
            run,
            groups=[own for group in run.groups if (own := self._group(group, names)).members],
            noise=kept(run.noise),
            changes=changes,
            settings=replace(settings, users=settings.users and tuple(kept(users))),
        )

    def _group(self, group: Group, names: dict[str, str]) -> Group:
        places = {names[name]: at for at, name in enumerate(group.members) if name in names}
        members, confidence, meetings = sorted(places), group.confidence, group.meetings
        if meetings and self.secret:
            renamed = self.secret.pseudonymise(pl.Series(meetings.places, dtype=pl.String))
            meetings = replace(meetings, places=renamed.unique(maintain_order=True).to_list())
        confidence = confidence and [confidence[places[name]] for name in members]
        parts = (
            sorted({names[name] for name in part if name in names}) for part in group.subgroups
        )
        subgroups = [part for part in parts if len(part) > 1]
        return replace(
            group, members=members, confidence=confidence, meetings=meetings, subgroups=subgroups
        )

    def _names(self, *names: str) -> dict[str, str]:
        """What each is called from now on. The forgotten are left out."""
        old = pl.Series(names, dtype=pl.String).unique()
        new = self.secret.pseudonymise(old) if self.secret else old
        kept = remembered(old, self.erasures) & remembered(new, self.erasures)
        return dict(zip(old.filter(kept), new.filter(kept), strict=True))
