"""What the live lane takes from the settled lane's results."""

from dataclasses import dataclass

from coterie.groups.records import Group, Grouping
from coterie.groups.together import KnownGroups
from coterie.localtime import day_number
from coterie.registry.study import Study
from coterie.results.archive import Archive
from coterie.settings import Method
from coterie.store import Store, Transaction, transact


@dataclass(frozen=True)
class Settled:
    """The present's groups as the archive last had them. `digest` is "" if it has none."""

    digest: str
    clock: int | None
    own: Grouping | None
    """By the study's own method."""
    auto: Grouping | None
    known: KnownGroups

    @classmethod
    def read(cls, store: Store, study: Study, former: "Settled | None" = None) -> "Settled":
        """Gives `former` itself if the groups are as they were."""
        settings = study.settings

        def read(transaction: Transaction) -> Settled:
            archive = Archive(transaction, study)
            own = archive.grouping(settings.method)
            if former and former.own == own:
                return former
            wanted: list[Method] = [one for one in settings.methods if one in ("auto", "socialdbc")]
            found = {settings.method: own, **{one: archive.grouping(one) for one in wanted}}
            digest, gatherings = own.digest if own else "", archive.gatherings()
            known = [
                (method, group)
                for method, grouping in found.items()
                if grouping and method in (settings.method, "socialdbc")
                for group in grouping.groups
            ]
            clock = int(gatherings.time.timestamp()) if gatherings and gatherings.time else None
            # The live lane weighs all hours alike, so it moves no one among a context's groups.
            auto = found.get("auto") if settings.context == "all" else None
            return cls(digest, clock, own, auto, KnownGroups(known))

        return transact(store, Archive.space(study), read)


def groups_before(store: Store, study: Study, day: int) -> list[Group]:
    """The latest groups that knew nothing of this day, from which its predictions take mates."""
    method = study.settings.method

    def read(transaction: Transaction) -> list[Group]:
        archive = Archive(transaction, study)
        found = archive.grouping(method)
        if not (found and found.last_day and day_number(found.last_day) < day):
            earlier = [one for one in archive.index.history.get(method, {}) if one < day]
            found = archive.grouping(method, max(earlier)) if earlier else None
        return found.groups if found else []

    return transact(store, Archive.space(study), read)
