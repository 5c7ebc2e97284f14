"""What the figures share: their width, colours, text and caption."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH = 7.0
"""In inches: a page's two columns."""
FONT = 8
NO_GROUP = "no group"
GREY = (0.72, 0.72, 0.72)
INK = "0.15"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""For users' text, in which a dollar sign starts no formula."""
_LONGEST_NAME = 24
# The strong colours come first, and the greys are kept for those in no group.
_PALETTE = [
    colormaps["tab20"](at)[:3] for pale in (0, 1) for at in range(pale, 20, 2) if at // 2 != 7
]


class NotebookFigure(Figure):
    """Shows itself in a notebook without pyplot, which would keep every figure open."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=110)
        return file.getvalue()


def axes_for(ax: Axes | None, height: float) -> tuple[Figure, Axes]:
    ax = ax or NotebookFigure((WIDTH, height), dpi=200, layout="constrained").add_subplot()
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def size_in_points(ax: Axes) -> tuple[float, float]:
    """Roughly, since the layout is settled only when the figure is drawn."""
    scale = 72 / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


def colour_of(label: int) -> tuple[float, float, float]:
    """A group has the same in every figure. They repeat after 18."""
    return _PALETTE[label % len(_PALETTE)]


def shortened(name: object) -> str:
    text = "".join(one if one.isprintable() else "\ufffd" for one in str(name))
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def add_caption(ax: Axes, sentences: Sequence[str]) -> None:
    """It is the x label, so `ax.set_xlabel("")` removes it."""
    width = max(int(size_in_points(ax)[0] / (0.52 * (FONT - 1))), 20)
    text = textwrap.fill(" ".join(sentences), width)
    ax.set_xlabel(text, loc="left", fontsize=FONT - 1, color="0.35", labelpad=6, **LITERAL)


def uncrowded(positions: Sequence[float], priorities: Sequence[float], room: float) -> list[int]:
    """Which of the labels along an axis to write, so that no two are closer than `room`."""
    kept: list[int] = []
    for at in sorted(range(len(positions)), key=lambda at: -priorities[at]):
        if all(abs(positions[at] - positions[other]) >= room for other in kept):
            kept.append(at)
    return sorted(kept)
