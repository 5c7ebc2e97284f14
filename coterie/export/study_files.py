"""A running study's results as files. Each is read from the archive, and is of one state."""

from collections.abc import Iterable, Iterator
from typing import get_args

import polars as pl

from coterie.errors import InputError
from coterie.export import tables
from coterie.export.files import table_file
from coterie.export.graphml import graphml
from coterie.export.occupancy import OCCUPANCY_TABLES
from coterie.export.provenance import Provenance
from coterie.results.queries import NotReadyError, Results
from coterie.settings import Method
from coterie.version import __version__
from coterie.views.areas import area_map


def result_file(
    results: Results, file: str, method: Method, noise: bool
) -> tuple[Provenance, Iterator[bytes]]:
    """Such as `groups.csv` or `graph.graphml`, and what made it. Raises NotReadyError."""
    if file == "graph.graphml":
        grouping, ties = results.present_with_ties(method)
        made = Provenance.of(grouping)
        return made, graphml(grouping, ties, made)
    name, _, suffix = file.partition(".")
    made, parts = _table(results, name, method, noise)
    return made, table_file(parts, suffix, made)


def _table(
    results: Results, name: str, method: Method, noise: bool
) -> tuple[Provenance, Iterable[pl.DataFrame]]:
    match name:
        case "groups":
            if not (present := results.grouping(method)):
                raise NotReadyError
            return Provenance.of(present), [tables.group_table(present, noise)]
        case "similarities":
            present, ties = results.present_with_ties(method)
            return Provenance.of(present), [ties.table()]
        case "memberships":
            present, runs = results.every_grouping(method)
            return Provenance.of(present), tables.membership_tables(runs, noise)
        case "changes":
            present, runs = results.every_grouping(method)
            return Provenance.of(present), tables.change_tables(runs)
        case "areas":
            if not (listed := results.areas()):
                raise NotReadyError
            made = Provenance(listed.version, listed.study, listed.digest, listed.settings)
            return made, [area_map(listed.areas)]
        case "predictions":
            (digest, scored), study = results.every_scored(), results.study
            made = Provenance(__version__, study.name, digest, study.settings.of_results)
            return made, tables.prediction_tables(scored)
    names = *get_args(tables.TableName), *OCCUPANCY_TABLES, "coverage"
    raise InputError(f"The tables are {', '.join(names)}.")
