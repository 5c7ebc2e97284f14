"""Groups over time: a bar for each group on each day, and ribbons for those who stay or move."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from scipy.optimize import isotonic_regression

from coterie.errors import InputError
from coterie.figures.style import (
    FONT,
    GREY,
    INK,
    LITERAL,
    NO_GROUP,
    add_caption,
    axes_for,
    colour_of,
    shortened,
    size_in_points,
    uncrowded,
)
from coterie.groups.records import NOISE
from coterie.views.flows import Flows

_Tops = dict[tuple[int, str], float]
_Colours = Mapping[str, tuple[float, float, float]]

_GAPS = 0.3
"""The gaps in the fullest column, as a share of its users."""
_ALONG = np.linspace(0, 1, 24)
_EASED = _ALONG**2 * (3 - 2 * _ALONG)


def alluvial(
    flows: Flows, ids: list[str], names: Mapping[str, str], caption: list[str], ax: Axes | None
) -> Figure:
    """A group's position in `ids` gives its colour, and its label unless it is in `names`."""
    if not flows.sizes:
        raise InputError("There are no groups to draw on these days.")
    columns: list[list[str]] = [
        [group for group in flows.order if (at, group) in flows.sizes]
        for at in range(len(flows.days))
    ]
    figure, ax = axes_for(ax, float(np.clip(2.6 + 0.115 * max(map(len, columns)), 3.4, 9)))
    tops, height = _stacked(flows, columns)
    colours = {group: colour_of(at) for at, group in enumerate(ids)} | {NOISE: GREY}
    labels = {group: shortened(names.get(group, at)) for at, group in enumerate(ids)}
    half = min(0.11, 0.012 * len(columns))
    _draw_ribbons(ax, flows, tops, colours, half)
    bars = [
        [
            (at + side * half, top + depth)
            for side, depth in ((-1, 0), (1, 0), (1, size), (-1, size))
        ]
        for (at, group), top in tops.items()
        for size in [flows.sizes[at, group]]
    ]
    ax.add_collection(PolyCollection(bars, facecolors=[colours[one] for _, one in tops], lw=0))
    ax.set(xlim=(-2 * half, len(columns) - 1 + 2 * half), ylim=(1.01 * height, -0.01 * height))
    ax.spines[:].set_visible(False)
    _write_groups(ax, flows, tops, labels | {NOISE: NO_GROUP}, height)
    _write_days(ax, flows)
    _draw_scale(ax, height, half)
    caption = list(caption)
    if flows.hidden:
        caption.append(f"{flows.hidden:,} smaller groups are left out, and those in no group.")
    if flows.overlapping:
        caption.append("A user in several groups counts in each.")
    add_caption(ax, caption + ["*\N{NO-BREAK SPACE}Provisional."] * flows.provisional)
    return figure


def _stacked(flows: Flows, columns: list[list[str]]) -> tuple[_Tops, float]:
    """Each bar's top, and the height of all. Ribbons are kept as level as they can be."""
    totals = [sum(flows.sizes[at, group] for group in own) for at, own in enumerate(columns)]
    gap = _GAPS * max(totals) / max(*map(len, columns), 4)
    needed = [total + gap * (len(own) - 1) for total, own in zip(totals, columns, strict=True)]
    height, fullest = max(needed), int(np.argmax(needed))
    near = defaultdict(list)
    for at, source, target, users in flows.links:
        if at >= fullest:
            near[at + 1, target].append(((at, source), users))
        else:
            near[at, source].append(((at + 1, target), users))
    tops: _Tops = {}
    for at in (*range(fullest, len(columns)), *reversed(range(fullest))):
        sizes = np.array([flows.sizes[at, group] for group in columns[at]], float)
        packed = np.cumsum(sizes + gap) - sizes - gap
        wanted, weights = np.full(len(sizes), (height - needed[at]) / 2), np.full(len(sizes), 1e-6)
        for row, group in enumerate(columns[at]):
            if own := near[at, group]:
                middles = [tops[key] + flows.sizes[key] / 2 for key, _ in own]
                middle = np.average(middles, weights=[users for _, users in own])
                wanted[row], weights[row] = middle - sizes[row] / 2 - packed[row], sizes[row]
        # Shifts that never fall down the column keep the bars in order and apart.
        shifts = isotonic_regression(wanted, weights=weights).x if len(sizes) else wanted
        placed = packed + np.clip(shifts, 0, height - needed[at])
        tops |= {(at, group): top for group, top in zip(columns[at], placed.tolist(), strict=True)}
    return tops, height


def _draw_ribbons(ax: Axes, flows: Flows, tops: _Tops, colours: _Colours, half: float) -> None:
    rank = {group: at for at, group in enumerate(flows.order)}
    leaving, arriving, ribbons = dict(tops), dict(tops), []
    for at, source, target, users in sorted(
        flows.links, key=lambda one: (rank[one[1]], rank[one[2]])
    ):
        start, end = leaving[at, source], arriving[at + 1, target]
        leaving[at, source], arriving[at + 1, target] = start + users, end + users
        x, y = at + half + (1 - 2 * half) * _ALONG, start + (end - start) * _EASED
        outline = np.column_stack([np.r_[x, x[::-1]], np.r_[y, y[::-1] + users]])
        moving = source != target
        ribbons.append((moving, outline, (*colours[source], 0.7 if moving else 0.35)))
    ribbons.sort(key=lambda ribbon: ribbon[0])
    shapes, fills = [one[1] for one in ribbons], [one[2] for one in ribbons]
    ax.add_collection(PolyCollection(shapes, facecolors=fills, lw=0))


def _write_groups(
    ax: Axes, flows: Flows, tops: _Tops, labels: Mapping[str, str], height: float
) -> None:
    """Beside the first and last columns; a group that is in neither, on its first bar."""
    last, font = len(flows.days) - 1, FONT if len(flows.order) <= 30 else FONT - 2
    room = 0.85 * font * height / size_in_points(ax)[1]
    named = {group for at, group in tops if at in (0, last)}
    for at in range(last + 1):
        own = [g for g in flows.order if (at, g) in tops and (at in (0, last) or g not in named)]
        middles = [tops[at, group] + flows.sizes[at, group] / 2 for group in own]
        shown = uncrowded(middles, [flows.sizes[at, group] for group in own], room)
        rows, texts = [middles[row] for row in shown], [labels[own[row]] for row in shown]
        named.update(own[row] for row in shown)
        if at in (0, last):
            side = ax.secondary_yaxis("right") if at else ax
            side.set_yticks(rows, texts, size=font, **LITERAL)
            side.tick_params(length=0)
            side.spines[:].set_visible(False)
            continue
        halo = [withStroke(linewidth=1.6, foreground="white")]
        for row, text in zip(rows, texts, strict=True):
            ax.text(
                at, row, text, size=font - 1, ha="center", va="center", path_effects=halo, **LITERAL
            )


def _write_days(ax: Axes, flows: Flows) -> None:
    texts = [f"{day.day}\n{day:%b}" for day in flows.days]
    if flows.provisional:
        texts[-1] = texts[-1].replace("\n", "*\n")
    columns = range(len(texts))
    room = 2.4 * FONT * len(texts) / size_in_points(ax)[0]
    shown, year = uncrowded(columns, columns, room), None
    for at in shown:
        if flows.days[at].year != year:
            year = flows.days[at].year
            texts[at] += f"\n{year}"
    ax.set_xticks(shown, [texts[at] for at in shown], size=FONT - 1)


def _draw_scale(ax: Axes, height: float, half: float) -> None:
    """A round number of users, as a bar above the first column."""
    unit = max(
        size
        for power in range(8)
        for step in (1, 2, 5)
        if (size := step * 10**power) <= max(height / 14, 1)
    )
    gap = 0.02 * height
    ax.fill_between([-half / 2, half / 2], -gap - unit, -gap, color=INK, lw=0)
    ax.text(half, -gap - unit / 2, f"{unit:,} user{'s' * (unit > 1)}", va="center", size=FONT - 1)
    ax.set_ylim(top=-gap - unit)
