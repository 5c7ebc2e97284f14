"""Puts the present's results in the archive, with what the page and the exports show of them."""

from collections.abc import Mapping

from msgspec.structs import replace

from coterie.groups.findings import follows_day_before
from coterie.groups.lineage import linked
from coterie.groups.records import Grouping
from coterie.pipeline import jobs
from coterie.pipeline.bases import following
from coterie.pipeline.days import Pipeline, Steps
from coterie.pipeline.running import Task
from coterie.views.pictures import Node, Picture
from coterie.views.profiles import Profile


def group_present(pipeline: Pipeline, *, ahead: bool) -> Steps:
    """Yesterday too, which is `ahead` while earlier days wait. Save only at the end."""
    runner, periods, methods = pipeline.runner, pipeline.periods, pipeline.settings.methods
    current = periods.current()
    yesterday = [(day, pipeline.start_day(day, methods)) for day in pipeline.days[-1:]]
    # Where `auto` keeps to yesterday's groups, it waits for them.
    waiting = follows_day_before(pipeline.settings, "auto")
    tasks = []
    for former in pipeline.formers(methods, None):
        if not (waiting and "auto" in former):
            tasks.append(_start(pipeline, former))
            yield
    people = runner.start(jobs.describe_people, current)
    areas = runner.start(jobs.describe_areas, current)
    for day, started in yesterday:
        yield from pipeline.finish_day(day, methods, started, ahead=ahead)
    if waiting:
        tasks += [_start(pipeline, one) for one in pipeline.formers(methods, None) if "auto" in one]
    for task in tasks:
        yield from _finish(pipeline, task)
    archive = pipeline.archive
    hours, table = yield from people.result()
    archive.put_view("coverage", hours)
    archive.put_view("habits", table)
    archive.put_view("areas", (yield from areas.result()))
    archive.put_view("stray_clocks", periods.stray_clocks or None)
    yield from _put_gatherings(pipeline)


def link_present(pipeline: Pipeline) -> Steps:
    """Give the present the groups and ids that descend from the past, now that it is made."""
    archive, renamed = pipeline.archive, False
    for method in pipeline.settings.methods:
        if not pipeline.has_followed(method, None):
            yield from _finish(pipeline, _start(pipeline, {method: None}))
            renamed = True
        elif present := archive.grouping(method):
            picture = archive.view(f"picture/{method}", Picture)
            profiles = archive.view(f"profiles/{method}", dict[str, Profile])
            renamed |= _link(pipeline, present, archive.basis(method, None), picture, profiles)
    if renamed:
        yield from _put_gatherings(pipeline)


def predict_present(pipeline: Pipeline) -> Steps:
    today, former = pipeline.periods.today, pipeline.archive.basis("predictions", None)
    if pipeline.archive.index.scored.get(today) != "":
        former = ""
    task: Task[jobs.Predicted] = pipeline.runner.start(
        jobs.predict_present, pipeline.periods.current(), pipeline.groups_before(today), former
    )
    counted = pipeline.runner.start(jobs.count_present, pipeline.periods.current())
    made = yield from task.result()
    pipeline.archive.put_view("occupancy", (yield from counted.result()))
    if made.predictions:
        pipeline.archive.put_predictions(made.predictions, made.basis)
    else:
        pipeline.archive.restamp_predictions(made.made_from)
    pipeline.archive.put_scored(today, "", made.scores)


def _start(pipeline: Pipeline, former: jobs.Former) -> Task[list[jobs.Grouped]]:
    before = pipeline.to_follow(None) if "auto" in former else []
    return pipeline.runner.start(jobs.group_present, pipeline.periods.current(), former, before)


def _finish(pipeline: Pipeline, task: Task[list[jobs.Grouped]]) -> Steps:
    for one in (yield from task.result()):
        method, basis = one.grouping.method, one.basis
        if follows_day_before(pipeline.settings, method):
            basis = following(basis, pipeline.to_follow(None))
        pipeline.archive.put_view(f"ties/{method}", one.ties)
        _link(pipeline, one.grouping, basis, one.picture, one.profiles)


def _link(
    pipeline: Pipeline,
    found: Grouping,
    basis: str,
    picture: Picture | None,
    profiles: dict[str, Profile] | None,
) -> bool:
    """Archive a grouping and its views under their linked ids, and say whether any id changed."""
    archive, method, period = pipeline.archive, found.method, pipeline.periods.current()
    grouping = linked(
        found, pipeline.stored(method, pipeline.yesterday), period.last if period else -1
    )
    ids = {old.id: new.id for old, new in zip(found.groups, grouping.groups, strict=True)}
    archive.put_present(method, grouping, basis)
    archive.put_view(f"picture/{method}", picture and _with_ids(picture, ids))
    archive.put_view(
        f"profiles/{method}", profiles and {ids[old]: own for old, own in profiles.items()}
    )
    return any(old != new for old, new in ids.items())


def _with_ids(picture: Picture, ids: Mapping[str, str]) -> Picture:
    nodes = [
        Node(
            ids[node.id] if picture.level == "groups" else node.id,
            node.size,
            [ids[one] for one in node.groups],
        )
        for node in picture.nodes
    ]
    return replace(picture, nodes=nodes)


def _put_gatherings(pipeline: Pipeline) -> Steps:
    named = dict.fromkeys((pipeline.settings.method, "socialdbc"))
    groupings = filter(None, map(pipeline.archive.grouping, named))
    known = [(one.method, group) for one in groupings for group in one.groups]
    task = pipeline.runner.start(jobs.find_gatherings, pipeline.periods.current(), known)
    gatherings = yield from task.result()
    pipeline.archive.put_gatherings(gatherings)
