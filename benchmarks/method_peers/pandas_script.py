"""Groups from scans with pandas: by igraph's Leiden on hours together or, given k, by ETCS.

Takes a CSV file or KONECT's archive, and prints the groups as JSON.
"""

import io
import sys

import numpy as np
import pandas as pd
from script_steps import etcs_spectral, konect_rows, leiden, print_groups

path, *k = sys.argv[1:]
if path.endswith(".csv"):
    rows = pd.read_csv(path, usecols=["time", "user", "peer"], engine="pyarrow").dropna()
else:
    names = ["user", "peer", "weight", "time"]
    rows = pd.read_csv(io.BytesIO(konect_rows(path)), sep=" ", comment="%", names=names)
codes, names = pd.factorize(pd.concat([rows.user, rows.peer]))
user, peer = np.split(codes, 2)
rows = pd.DataFrame({"time": rows.time.to_numpy(), "user": user, "peer": peer})[user != peer]
if k:
    rows = rows.drop_duplicates()
    rows = pd.concat([rows, rows.rename(columns={"user": "peer", "peer": "user"})])
    rows = rows.drop_duplicates()
    column = rows.groupby([rows.time // 3600, "peer"]).ngroup()
    labels = etcs_spectral(rows.user, column, int(k[0]))
else:
    pair = np.minimum(rows.user, rows.peer) * len(names) + np.maximum(rows.user, rows.peer)
    met = pd.DataFrame({"pair": pair, "hour": rows.time // 3600}).drop_duplicates()
    hours = met.pair.value_counts(sort=False)
    labels = leiden(len(names), *np.divmod(hours.index.to_numpy(), len(names)), hours)
print_groups(names, labels)
