"""Runs a grouping method on a window. A new one is a function here and a line in the table."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from coterie.durations import DAY
from coterie.groups.clustering.som import som
from coterie.groups.clustering.spectral import spectral_clustering
from coterie.groups.etcs_ties import etcs_ties
from coterie.groups.findings import Findings, window_communities
from coterie.groups.place_groups import place_groups
from coterie.groups.records import Group
from coterie.groups.similarity.eigenbehavior import eigenbehavior
from coterie.groups.similarity.ers import ers, sighting_counts
from coterie.numerics.arrays import Ints, Matrix, groups_of, matrix
from coterie.numerics.threads import one_thread
from coterie.settings import Method
from coterie.window.window import Window


def find_groups(
    window: Window, method: Method, k: int | None, before: Sequence[Group] = ()
) -> list[Group]:
    """The groups, largest first and still without ids.

    `auto` keeps to the groups of the day `before`, where the window does not contradict them.
    """
    with one_thread():
        if method == "auto":
            return Findings.of(window, k).groups(before)
        found = _METHODS[method](window, k)
    return sorted(found, key=lambda group: (-len(group.members), group.members))


def similarity(window: Window, method: Method) -> tuple[str, Matrix]:
    """The name and the matrix of what a method groups by. SocialDBC has none, so takes `auto`'s."""
    name = method.partition("-")[0]
    if name in _SIMILARITIES and window.active.any():
        return _SIMILARITIES[name](window, None)
    return "intervals together", window.persistence()


def _papers(
    name: str, cluster: Callable[[Matrix, int, int], Ints], window: Window, k: int | None
) -> list[Group]:
    """The paper's methods must be told k. Without it they take the number that `auto` finds."""
    if not window.active.any():
        return []
    if not (k := k or len(groups_of(window_communities(window, None).labels))):
        return []
    labels = cluster(_SIMILARITIES[name](window, k)[1], k, window.settings.seed)
    return [Group("", [window.names[user] for user in own]) for own in groups_of(labels)]


def _ers(window: Window) -> Matrix:
    return ers(window.pairs(sighting_counts), window.active)


def _eigenbehavior(window: Window) -> Matrix:
    shape = (len(window.names), DAY // window.settings.interval)
    met = np.zeros(shape, int)
    for cells in (one.encounters() for one in window.days.values()):
        met += matrix(cells.user, cells.interval, 1, shape).toarray()
    scanners = np.flatnonzero(days := window.active.sum(axis=1))
    alike = eigenbehavior(met[scanners] / days[scanners, None]).tocoo()
    return matrix(scanners[alike.row], scanners[alike.col], alike.data, (shape[0], shape[0]))


_SIMILARITIES: dict[str, Callable[[Window, int | None], tuple[str, Matrix]]] = {
    "ers": lambda window, k: ("ERS", _ers(window)),
    "etcs": etcs_ties,
    "eigenbehavior": lambda window, k: ("eigenbehavior", _eigenbehavior(window)),
}
_METHODS: dict[Method, Callable[[Window, int | None], list[Group]]] = {
    "ers-spectral": partial(_papers, "ers", spectral_clustering),
    "etcs-spectral": partial(_papers, "etcs", spectral_clustering),
    "eigenbehavior-spectral": partial(_papers, "eigenbehavior", spectral_clustering),
    "ers-som": partial(_papers, "ers", som),
    "socialdbc": lambda window, k: place_groups(window),
}
