"""What people do at each place, guessed from how long and how regularly they stay."""

import polars as pl

_DAY, _HOUR = 86_400, 3600


def infer_activities(stays: pl.DataFrame) -> dict[int, str]:
    """By place: residence, work, break, lecture or meeting."""
    amount, time = pl.col("amount"), pl.col("time")
    days = stays.group_by("place", "user", day=time // _DAY).agg(
        amount.sum(), night=amount.filter(time % _DAY < 6 * _HOUR).sum()
    )
    returns = pl.len().over("place", "user", pl.col("day") % 7) > 1
    # Each stay counts by its length, so that people passing by do not make a hall a corridor.
    in_order = amount.sort()
    typical = in_order.filter(2 * in_order.cum_sum() >= amount.sum()).first()
    places = (
        days.cast({"amount": pl.Int64, "night": pl.Int64})
        .with_columns(returns=returns)
        .group_by("place")
        .agg(
            stay=typical,
            night=pl.col("night").sum() / amount.sum(),
            weekly=amount.filter("returns").sum() / amount.sum(),
        )
    )
    rules = {
        "residence": pl.col("night") > 0.2,
        "work": pl.col("stay") >= 4 * _HOUR,
        "break": pl.col("stay") <= 40 * 60,
        "lecture": pl.col("weekly") >= 0.5,
    }
    activity = pl.coalesce(
        *(pl.when(rule).then(pl.lit(name)) for name, rule in rules.items()), pl.lit("meeting")
    )
    return dict(places.select("place", activity).iter_rows())
