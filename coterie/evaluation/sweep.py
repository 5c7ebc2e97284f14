"""`sweep`: how much the groups depend on the window, the interval and the minimum RSSI.

One setting is changed at a time, and each answer is compared with that of the given settings. Other
seeds are tried too, since a setting matters only if it changes more than they do.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import polars as pl
from sklearn.metrics import adjusted_mutual_info_score

from coterie.dataset import Dataset
from coterie.durations import HOUR
from coterie.errors import InputError
from coterie.evaluation.agreement import best_match, labels_of
from coterie.evaluation.report import Report, Table
from coterie.events.model import NO_RSSI
from coterie.groups.records import Grouping
from coterie.localtime import ALWAYS
from coterie.state.layers import SIGHTINGS

Values = Iterable[int | str | None] | str | int | None
"""Several values, one, or several in a text with commas. None is for the usual ones."""
_WINDOWS, _INTERVALS = (1, 3, 7, 14, 28), (300, 900, 1800, 3600, 7200)
_OTHER_SEEDS, _MOST_VALUES = 2, 50
# Bounds of the disagreement that a setting adds to that of the seeds.
_VERDICTS = ((0.05, "hardly"), (0.2, "somewhat"), (float("inf"), "much"))


def sweep(
    dataset: Dataset,
    open_with: Callable[[Mapping[str, Any]], Dataset],
    given: Mapping[str, Values],
    progress: Callable[[list[tuple[str, Any]]], Iterable[tuple[str, Any]]] = iter,
) -> Report:
    """`given` has the values to try of each setting, and `open_with` applies one to the trace."""
    settings, notes = dataset.settings, dataset.notes()
    tried = {name: _values(dataset, name, own) for name, own in given.items()}
    notes += [
        f"{name} is not varied: {own}." for name, own in tried.items() if isinstance(own, str)
    ]
    seeds = [(settings.seed + step) % 2**32 for step in range(_OTHER_SEEDS + 1)]
    runs = [(name, one) for name, own in tried.items() if not isinstance(own, str) for one in own]
    runs += [("seed", seed) for seed in seeds if settings.method != "socialdbc"]
    base, rows = _grouping(dataset), []
    for name, value in progress(runs):
        is_given = value == getattr(settings, name)
        try:
            found = base if is_given else _grouping(open_with({name: value}))
        except InputError as error:
            notes.append(f"{name} {_text(name, value)}: {error}")
            continue
        rows.append(_row(name, value, is_given, found, base))
    measure = "best-match F1" if settings.method == "socialdbc" else "AMI"
    notes.append(f"Agreement is {measure} with the given settings' groups, on the users of both.")
    notes += [] if base.groups else ["The given settings find no groups."]
    tables = {
        "settings": Table(
            "How much do the groups depend on each setting?",
            _dependence(rows),
            ("setting", None, ["least_agreement"]),
        ),
        "runs": Table("The groups at each value", rows, ("run", None, ["agreement"])),
    }
    return Report(tables, notes)


def _values(dataset: Dataset, name: str, given: Values) -> Sequence[Any] | str:
    """Those to try, with the dataset's own, or why there are none."""
    settings = dataset.settings
    if given is not None:
        listed = given.split(",") if isinstance(given, str) else given
        typed = [listed] if isinstance(listed, int) else list(listed)
        if len(typed) > _MOST_VALUES:
            raise InputError(f"A sweep takes at most {_MOST_VALUES} values of {name}.")
        texts = ("none" if one is None else str(one).strip() for one in typed)
        values = [getattr(settings.changed({name: text}), name) for text in texts]
    elif name == "window":
        days = dataset.periods.days_with_data
        values = [*(one for one in _WINDOWS if one <= days[-1] - days[0]), "all"]
    elif settings.method == "socialdbc":
        return "socialdbc does not use it"
    elif name == "interval":
        values = list(_INTERVALS)
    elif not (values := _thresholds(dataset)):
        return "the trace has no signal strengths"
    values = list({*values, getattr(settings, name)})
    order = {None: -HOUR, "all": 2**31}
    return (
        sorted(values, key=lambda one: order.get(one, one))
        if len(values) > 1
        else "it has one value"
    )


def _thresholds(dataset: Dataset) -> list[int | None]:
    """None, and those that drop a quarter, half and three quarters of the sightings."""
    rssi = dataset.state.kept_rows(SIGHTINGS, *ALWAYS)["rssi"]
    rssi = rssi.filter(rssi.is_between(NO_RSSI + 1, -1))
    found = (rssi.quantile(share, "higher") for share in (0.25, 0.5, 0.75))
    return [None, *(int(one) for one in found if one is not None)] if len(rssi) else []


def _grouping(dataset: Dataset) -> Grouping:
    return dataset.analyst.grouping(dataset.window, dataset.settings.method)


def _row(name: str, value: Any, is_given: bool, found: Grouping, base: Grouping) -> dict[str, Any]:
    return {
        "run": f"{name} {_text(name, value)}",
        "setting": name,
        "value": _text(name, value),
        "given": is_given,
        "users": len(found.users),
        "groups": len(found.groups),
        "in_no_group": len(found.noise),
        "stability": found.stability,
        "agreement": _agreement(found, base),
    }


def _agreement(found: Grouping, base: Grouping) -> float | None:
    """None if they have no users in common. A user in no group counts as a group of their own."""
    if not (users := found.users & base.users):
        return None
    one, other = (
        [own for group in side.groups if len(own := users.intersection(group.members)) > 1]
        for side in (found, base)
    )
    if not (one and other):
        return float(one == other)
    if base.method == "socialdbc":
        return best_match(one, other)[2]
    sides = (labels_of(groups, sorted(users)) for groups in (one, other))
    return float(adjusted_mutual_info_score(*sides))


def _dependence(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    runs = pl.DataFrame(rows, infer_schema_length=None) if rows else None
    if runs is None:
        return []
    others = pl.col("agreement").cast(float).filter(~pl.col("given"))
    summary = runs.group_by("setting", maintain_order=True).agg(
        least_agreement=others.min(),
        at=pl.col("value").filter(~pl.col("given")).sort_by(others, nulls_last=True).first(),
        mean_agreement=others.mean(),
        fewest_groups=pl.min("groups"),
        most_groups=pl.max("groups"),
    )
    found = summary.drop_nulls("least_agreement").to_dicts()
    of_seeds = next((row["least_agreement"] for row in found if row["setting"] == "seed"), 1.0)
    for row in found:
        lost = (1.0 if row["setting"] == "seed" else of_seeds) - row["least_agreement"]
        row["matters"] = next(word for bound, word in _VERDICTS if lost < bound)
    return found


def _text(name: str, value: Any) -> str:
    """As it is typed after its flag."""
    if name == "interval":
        return f"{value // HOUR}h" if value % HOUR == 0 else f"{value // 60}m"
    return "none" if value is None else str(value)
