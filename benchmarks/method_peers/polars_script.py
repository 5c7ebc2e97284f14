"""Groups from scans with Polars: by igraph's Leiden on hours together or, given k, by ETCS.

Takes a CSV file or KONECT's archive, and prints the groups as JSON.
"""

import sys

import polars as pl
from script_steps import etcs_spectral, konect_rows, leiden, print_groups

path, *k = sys.argv[1:]
# Polars forgets the categories once no column has them.
names = pl.Series(dtype=pl.Categorical)
ids = dict.fromkeys(("user", "peer"), names.dtype)
if path.endswith(".csv"):
    rows = pl.scan_csv(path, schema_overrides=ids)
else:
    schema = ids | {"weight": pl.Int8, "time": pl.Int64}
    rows = pl.scan_csv(
        konect_rows(path), has_header=False, separator=" ", comment_prefix="%", schema=schema
    )
rows = rows.select("time", pl.col(*ids).to_physical()).filter(pl.col("user") != pl.col("peer"))
hour = pl.col("time") // 3600
if k:
    rows = rows.unique().collect(engine="streaming")
    rows = pl.concat([rows, rows.select("time", user="peer", peer="user")]).unique()
    cells = rows.select("user", column=(hour * 2**32 + pl.col("peer")).rank("dense"))
    labels = etcs_spectral(*(own.to_numpy() for own in cells), int(k[0]))
else:
    met = rows.select(hour, low=pl.min_horizontal(*ids), high=pl.max_horizontal(*ids)).unique()
    pairs = met.group_by("low", "high").len().collect(engine="streaming")
    labels = leiden(pairs["high"].max() + 1, *(own.to_numpy() for own in pairs))
print_groups(pl.Series(range(len(labels)), dtype=pl.UInt32).cat.to(names.dtype), labels)
