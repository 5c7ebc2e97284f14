"""The users and their ties as GraphML. NetworkX's writer takes 2 KB of memory a tie."""

import io
import re
from collections.abc import Iterator
from xml.sax.saxutils import escape

import msgspec
import polars as pl

from coterie.export.provenance import Provenance
from coterie.groups.records import Grouping
from coterie.views.ties import Ties

_OPENING = """<?xml version="1.0" encoding="utf-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="coterie" for="graph" attr.name="coterie" attr.type="string"/>
<key id="group" for="node" attr.name="group" attr.type="string"/>
<key id="label" for="node" attr.name="label" attr.type="string"/>
<key id="weight" for="edge" attr.name="weight" attr.type="double"/>
<graph edgedefault="undirected">
"""
_EDGE = '<edge source="{}" target="{}"><data key="weight">{}</data></edge>'
_TIES_AT_ONCE = 100_000


def graphml(grouping: Grouping, ties: Ties, made: Provenance) -> Iterator[bytes]:
    """The users as numbered nodes with a `label` and a `group`, and their ties as edges."""
    groups = grouping.group_ids()
    nodes = (
        f'<node id="{at}">{_data("group", groups.get(name, ""))}{_data("label", name)}</node>\n'
        for at, name in enumerate(ties.names)
    )
    heading = _data("coterie", msgspec.json.encode(made).decode())
    yield f"{_OPENING}{heading}\n{''.join(nodes)}".encode()
    for pairs in ties.numbered().iter_slices(_TIES_AT_ONCE):
        edges = pairs.select(pl.format(_EDGE, "user", "other", "similarity"))
        edges.write_csv(file := io.BytesIO(), include_header=False, quote_style="never")
        yield file.getvalue()
    yield b"</graph>\n</graphml>\n"


def _data(key: str, text: str) -> str:
    # XML cannot hold most control characters.
    plain = re.sub("[\0-\x1f\ufffe\uffff]", "\ufffd", text)
    return f'<data key="{key}">{escape(plain)}</data>'
