"""The evaluate commands."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from coterie import outputs
from coterie.settings import METHODS
from coterie_cli import options, reading_options
from coterie_cli.deployment import deployment_secret
from coterie_cli.printing import print_json, print_table
from coterie_cli.progress import working

if TYPE_CHECKING:
    from coterie.dataset import Dataset
    from coterie.evaluation.report import Report

_FILE = click.Path(dir_okay=False, path_type=Path)


def _plot_path(context: click.Context, _: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter("the name must end in .png, .svg or .pdf")
    return path


plot_option = click.option(
    "--plot", type=_FILE, callback=_plot_path, help="Draw the scores in this file."
)
_score_from = click.option(
    "--score-from", type=click.DateTime(["%Y-%m-%d"]), help="Earlier days only teach."
)
_common = options.together(
    options.files,
    plot_option,
    options.settings("retain", "keep_up"),
    reading_options.reading,
    options.study,
    options.secret_file,
    options.as_json,
    options.config,
)


@click.group()
def evaluate() -> None:
    """Score the methods on whole traces."""


@evaluate.command()
@click.option("--labels", type=_FILE, help="Known groups: a table of user,label, or truth.json.")
@click.option("--ignore-label", multiple=True, help="A label that is no group, such as Teachers.")
@_common
def groups(
    labels: Path | None,
    ignore_label: tuple[str, ...],
    plot: Path | None,
    as_json: bool,
    **rest: Any,
) -> None:
    """Score every method, or the one given, against labels and by modularity and stability."""
    if labels:
        options.note_input(labels)
    options.guard_outputs((plot, outputs.PLOT))
    from coterie.evaluation.groups import evaluate_groups
    from coterie.evaluation.labels import read_labels

    known = read_labels(labels, ignore_label) if labels else None
    dataset = _load(**rest)
    methods = [dataset.settings.method] if rest["method"] else METHODS
    with working("Scoring"):
        report = evaluate_groups(dataset, methods, known)
    show_report(report, plot, as_json)


@evaluate.command()
@_common
def friendship(plot: Path | None, as_json: bool, **rest: Any) -> None:
    """Compare the schemes by the friendship within their groups, for k of 4 to 10."""
    options.guard_outputs((plot, outputs.PLOT))
    from coterie.evaluation.friendship import evaluate_friendship

    dataset = _load(**rest)
    k = dataset.settings.k
    with working("Scoring"):
        report = evaluate_friendship(dataset, [k] if k else range(4, 11))
    show_report(report, plot, as_json)


@evaluate.command()
@click.option(
    "--protocol",
    type=click.Choice(["online", "paper"]),
    default="online",
    show_default=True,
    help="Predict then learn, as the workers do; or the paper's ten splits by day.",
)
@_score_from
@click.option("--out", type=_FILE, help="Write each prediction of now, or each user's accuracy.")
@_common
def prediction(
    protocol: str, score_from: Any, out: Path | None, plot: Path | None, as_json: bool, **rest: Any
) -> None:
    """Score the predictors, by place and by area, beside the simple baselines."""
    options.guard_outputs((out, outputs.SCORES), (plot, outputs.PLOT))
    import polars as pl
    from tqdm import tqdm

    from coterie.evaluation.prediction import predict_trace, prediction_report
    from coterie.evaluation.protocol import paper_protocol
    from coterie.formats.writing import write_csv
    from coterie.prediction.scoring import by_model

    dataset = _load(**rest)
    if protocol == "paper":
        k = dataset.settings.k
        with working("Scoring"):
            report = paper_protocol(dataset, [k] if k else (4, 6, 8, 10))
        rows = pl.DataFrame(report.tables["users"].rows, infer_schema_length=None)
    else:
        progress = partial(tqdm, unit=" days", disable=None, leave=False)
        scored = predict_trace(dataset, score_from and score_from.date(), progress)
        report = prediction_report(dataset, scored)
        rows = by_model(scored.filter(lead=0)).drop("lead", "cut_off", "^.*probability$")
    if out:
        with outputs.replacing(out) as file:
            write_csv(rows, file)
    show_report(report, plot, as_json)


@evaluate.command()
@_score_from
@_common
def occupancy(score_from: Any, plot: Path | None, as_json: bool, **rest: Any) -> None:
    """Score the forecast of people by area, beside the counts of now and of last week."""
    options.guard_outputs((plot, outputs.PLOT))
    from coterie.evaluation.occupancy import evaluate_occupancy

    dataset = _load(**rest)
    with working("Scoring"):
        report = evaluate_occupancy(dataset, score_from and score_from.date())
    show_report(report, plot, as_json)


def _load(files: tuple[str, ...], **rest: Any) -> "Dataset":
    from coterie.api import load

    with working("Reading"):
        methods = None if rest["method"] else METHODS
        return load(files, options.given(rest), deployment_secret(), methods)


def show_report(report: "Report", plot: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(report.as_json())
    else:
        click.echo(" ".join(report.notes), err=True)
        for table in report.tables.values():
            if table.plot and table.rows:
                print_table(table.title, table.rows)
    if plot:
        from coterie.evaluation.plots import draw

        draw(report, plot)
