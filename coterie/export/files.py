"""Tables and the graph as files, each with the settings and version that made it."""

import io
import re
from collections import defaultdict

import msgspec
import polars as pl

from coterie.errors import InputError
from coterie.export.provenance import Provenance
from coterie.export.tables import Findings, table
from coterie.formats.writing import write_csv
from coterie.settings import Method


def table_file(rows: pl.DataFrame, suffix: str, made: Provenance) -> bytes:
    file, heading = io.BytesIO(), msgspec.json.encode(made).decode()
    if suffix == "csv":
        # In the first row's last cell, since a line above the header would trip most readers.
        write_csv(
            rows.with_columns(made_by=pl.when(pl.int_range(pl.len()) == 0).then(pl.lit(heading))),
            file,
        )
    elif suffix == "parquet":
        rows.write_parquet(file, metadata={"coterie": heading})
    elif suffix == "json":
        file.write(
            msgspec.json.encode({"coterie": made, "rows": msgspec.Raw(rows.write_json().encode())})
        )
    else:
        raise InputError("A table is written as csv, json or parquet.")
    return file.getvalue()


def graphml(findings: Findings, method: Method, made: Provenance) -> bytes:
    import networkx

    groups, names = defaultdict(list), findings.subject.window.names
    for group in findings.present(method):
        for name in group.members:
            groups[name].append(group.id)
    graph: networkx.Graph[int] = networkx.Graph(coterie=msgspec.json.encode(made).decode())
    # XML cannot hold most control characters.
    labels = (re.sub("[\0-\x1f\ufffe\uffff]", "\ufffd", name) for name in names)
    graph.add_nodes_from(
        (at, {"label": label, "group": " ".join(groups[name])})
        for at, (name, label) in enumerate(zip(names, labels, strict=True))
    )
    number = {name: at for at, name in enumerate(names)}
    pairs = table(findings, "similarities", method).iter_rows()
    graph.add_weighted_edges_from((number[a], number[b], weight) for a, b, weight in pairs)
    networkx.write_graphml(graph, file := io.BytesIO())
    return file.getvalue()
