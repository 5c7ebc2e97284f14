"""Findings about settings that can have no effect, with this method or on this trace."""

from collections.abc import Collection, Iterator

from coterie.formats import reality_mat
from coterie.formats.findings import Finding
from coterie.formats.options import ReadOptions
from coterie.formats.survey import Survey
from coterie.settings import Method, Settings

_OF_SOCIALDBC = (
    "pooling",
    "activities",
    "epsilon",
    "min_joint_visits",
    "min_group_size",
    "min_points",
)


def about_settings(
    survey: Survey, settings: Settings, methods: Collection[Method]
) -> Iterator[Finding]:
    """`methods` are all that will be run. A setting is ignored if none of them uses it."""
    usual, method = Settings(), settings.method
    changed = [name for name in _OF_SOCIALDBC if getattr(settings, name) != getattr(usual, name)]
    if changed and "socialdbc" not in methods:
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in changed)
        yield Finding(
            "ignored_setting",
            f"The method {method} ignores {flags}.",
            "Give --method socialdbc, or leave that out.",
        )
    if settings.k and set(methods) == {"socialdbc"}:
        yield Finding(
            "ignored_setting",
            "The method socialdbc ignores --k, and finds as many groups as there are.",
            "Choose another --method, or leave --k out.",
        )
    if method != "auto" and not (
        survey.associations if method == "socialdbc" else survey.sightings
    ):
        needed = "places" if method == "socialdbc" else "sightings"
        yield Finding(
            "wrong_method",
            f"The method {method} needs {needed}, and the trace has none.",
            "Give --method auto, which uses either.",
        )
    if settings.min_rssi:
        yield from _about_rssi(survey)


def about_options(
    survey: Survey, options: ReadOptions, formats: Collection[str]
) -> Iterator[Finding]:
    if options.undirected and not survey.sightings:
        yield _ignored("--undirected applies to sightings, and the trace has none.")
    if options.affiliations and reality_mat.NAME not in formats:
        yield _ignored(f"--affiliations applies only to {reality_mat.NAME}.")


def _ignored(sentence: str) -> Finding:
    return Finding("ignored_setting", sentence, "Leave it out.")


def _about_rssi(survey: Survey) -> Iterator[Finding]:
    lacking = survey.sightings - survey.with_rssi
    if not survey.sightings:
        yield _ignored("--min-rssi applies to sightings, and the trace has none.")
    elif lacking > survey.with_rssi:
        yield Finding(
            "no_rssi",
            f"{lacking:,} of the {survey.sightings:,} sightings have no usable RSSI, and "
            "--min-rssi lets those through.",
            "An RSSI is in dBm, from -127 to -1. Add the minus sign if it was left out, or name "
            "the column with --columns.",
        )
