"""Scores predictions against what happened. Tallies are sums, so those of days add up."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import astuple, replace

from coterie.numerics.arrays import Floats, Ints
from coterie.prediction.baselines import BASELINES
from coterie.prediction.questions import LEADS
from coterie.prediction.records import Score

MODELS = ("auto", *BASELINES)
Level = Literal["place", "area"]
LEVELS: tuple[Level, ...] = ("place", "area")
_BINS = 10


def outcome_columns(level: Level) -> list[str]:
    """What came true, `auto`'s probability for its first guess, and every model's two guesses."""
    guesses = (f"{model}/{rank}" for model in MODELS for rank in ("first", "second"))
    return [
        f"area/{name}" if level == "area" else name for name in ("actual", "probability", *guesses)
    ]


# A large study has tens of millions of rows a day, and text would take four times the memory.
_NAME = pl.Categorical()
SCORED = pl.Schema(
    {
        "user": _NAME,
        "slot_start": pl.Int64(),
        "lead": pl.Int64(),
        # With a lead of 0 this bounds the others' events; the user's own end at `slot_start`.
        "cut_off": pl.Int64(),
        **{
            name: pl.Float64() if name.endswith("probability") else _NAME
            for level in LEVELS
            for name in outcome_columns(level)
        },
    }
)
"""A row for each user, slot and lead. A slot may have a main area and no main place, and then its
columns by place are empty."""


class Tally(msgspec.Struct, array_like=True, frozen=True):
    """How often one model was right at one lead. `moves` are slots with a change of main place."""

    model: str
    lead: int
    cases: int
    answered: int
    first: int
    first_or_second: int
    moves: int
    first_on_moves: int
    surplus: list[float]
    """For `auto`, in each tenth of probability: right answers, less those it expected."""
    level: Level = "place"


def tallies(scored: pl.DataFrame) -> list[Tally]:
    """Count the right answers in a SCORED table, by level, lead and model."""

    def numbers(column: pl.Series) -> Ints:
        own = (column * 1000).round() if column.dtype.is_float() else column.to_physical() + 1
        return own.cast(pl.Int32).fill_null(0).to_numpy()

    levels = [[numbers(scored[name]) for name in outcome_columns(level)] for level in LEVELS]
    models = _models_in(scored)
    return [one for one in level_tallies(levels, scored["lead"].to_numpy()) if one.model in models]


def level_tallies(levels: Sequence[Sequence[Ints]], leads: Ints) -> list[Tally]:
    """From the `outcome_columns` of each level, as numbers in which 0 is none.

    A single level stands for both. The probability is in thousandths.
    """
    found = [list(_tallies(columns, leads)) for columns in levels]
    return [*found[0], *(replace(one, level="area") for one in found[-1])] if found else []


def _tallies(columns: Sequence[Ints], leads: Ints) -> Iterator[Tally]:
    actual, odds, *guesses = columns
    firsts, last = guesses[::2], guesses[2 * MODELS.index("last-place")]
    right = [own == actual for own in guesses]
    answered, moved = [own > 0 for own in firsts], (last != actual) & (last > 0)
    for lead in LEADS:
        cases = (actual > 0) & (leads == lead)
        if not cases.any():
            continue
        moves, chances = cases & moved, np.arange(1001)
        counts = np.bincount(2 * odds[cases] + right[0][cases], minlength=2002).reshape(-1, 2)
        excess = 1000 * counts[:, 1] - chances * counts.sum(axis=1)
        surplus = np.bincount(np.minimum(chances * _BINS // 1000, _BINS - 1), excess) / 1000
        for at, model in enumerate(MODELS):
            first = right[2 * at] & cases
            either = first | (right[2 * at + 1] & cases)
            marks = cases, answered[at] & cases, first, either, moves, first & moves
            total, some, one, two, moving, on_moves = (int(np.count_nonzero(m)) for m in marks)
            own = surplus.tolist() if model == "auto" else []
            yield Tally(model, lead, total, some, one, two, moving, on_moves, own)


def _models_in(scored: pl.DataFrame) -> list[str]:
    """A table from before `last-heard` has nulls for it, where it would have had an answer."""
    older = not scored["last-heard/first"].count() and scored["last-place/first"].count()
    return [model for model in MODELS if not (older and model == "last-heard")]


def scores(parts: Iterable[Tally]) -> list[Score]:
    """Add tallies up into a score for each lead and model."""
    totals: dict[tuple[int, int], dict[Level, Floats]] = {}
    for part in parts:
        model, lead, *counts, surplus, level = astuple(part)
        own = totals.setdefault((lead, MODELS.index(model)), {})
        # In whole thousandths, so that the order of the parts leaves no rounding behind.
        own[level] = own.get(level, 0) + np.array([*counts, *(round(1000 * s) for s in surplus)])
    found = []
    for (lead, model), own in sorted(totals.items()):
        cases, place = _measures(*own.get("place", np.zeros(6)).tolist())
        area_cases, area = _measures(*own.get("area", np.zeros(6)).tolist())
        by_area = {f"area_{name}": value for name, value in area.items() if name != "coverage"}
        found.append(Score(MODELS[model], lead, cases, **place, area_cases=area_cases, **by_area))
    return found


def _measures(
    cases: int, answered: int, first: int, either: int, moves: int, on_moves: int, *surplus: int
) -> tuple[int, dict[str, float | None]]:
    def share(part: float, whole: float) -> float | None:
        return round(part / whole, 4) if whole else None

    return int(cases), {
        "coverage": share(answered, cases),
        "top1": share(first, answered),
        "top2": share(either, answered),
        "top1_on_moves": share(on_moves, moves),
        "calibration_error": share(sum(map(abs, surplus)) / 1000, answered) if surplus else None,
    }


def by_model(scored: pl.DataFrame) -> pl.DataFrame:
    """A SCORED table in long form: a row for each prediction of each model. Texts are categorical.

    The rows are in order of slot, user, lead and model.
    """
    models = _models_in(scored)
    scored = scored.sort("slot_start", "user", "lead")
    row = pl.Series(np.repeat(np.arange(scored.height, dtype=np.uint32), len(models)))
    model = np.tile(np.arange(len(models), dtype=np.uint32), scored.height)
    cell = pl.Series(model * np.uint32(scored.height)) + row

    def each(column: str) -> pl.Series:
        return pl.concat([scored[column.format(own)] for own in models], rechunk=True)[cell]

    def of_auto(column: str) -> pl.Series:
        return scored[column].extend_constant(None, scored.height * (len(models) - 1))[cell]

    return pl.DataFrame(
        {
            "user": scored["user"][row],
            "slot_start": scored["slot_start"][row],
            "model": pl.Series(models, dtype=_NAME)[pl.Series(model)],
            "first": each("{}/first"),
            "second": each("{}/second"),
            **{name: scored[name][row] for name in ("actual", "lead", "cut_off")},
            "probability": of_auto("probability"),
            "area_first": each("area/{}/first"),
            "area_second": each("area/{}/second"),
            "area_actual": scored["area/actual"][row],
            "area_probability": of_auto("area/probability"),
        }
    )
