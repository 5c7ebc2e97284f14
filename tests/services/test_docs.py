"""The docs' examples run, and their reference tables are the code's."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from coterie.formats.lists import read_roster
from coterie.metrics import (
    ApiMetrics,
    LiveMetrics,
    StreamMetrics,
    StudyGauges,
    WorkerMetrics,
    new_registry,
)
from coterie.registry.enrolling import enrolled
from coterie.settings import Settings
from coterie_cli.operate import create
from coterie_cli.options import LOCAL
from deployments import eventually
from samples import SECRET

ROOT = Path(__file__).parents[2]


def examples(page, heading, language):
    section = (ROOT / page).read_text().partition(f"# {heading}\n")[2].partition("\n#")[0]
    return re.findall(rf"(?s)```{language}\n(.*?)```", section)


def run_all(blocks, folder, service=None):
    """As a shell would, with `service` in the place of `coterie up`."""
    script, variables = (
        "".join(blocks),
        {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
    )
    if service:
        assert script.count("coterie up") <= 1
        script = re.sub("coterie up.*", "", script).replace(LOCAL, service.url)
        variables |= {"COTERIE_URL": service.url, "COTERIE_DATA_DIR": str(service.log.parent)}
    assert script.strip()
    return subprocess.check_output(
        ["bash", "-euc", script], cwd=folder, env=os.environ | variables, text=True
    )


def test_the_readmes_examples(tmp_path, embedded):
    run_all(examples("README.md", "A file, with no server", "sh"), tmp_path)
    [code] = examples("README.md", "A file, with no server", "python")
    assert "u00" in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert '"groups"' in run_all(examples("README.md", "A service", "sh"), tmp_path, embedded)


@pytest.mark.slow
def test_the_docs_events_are_taken(embedded):
    [lines] = examples("docs/formats.md", "Events", "json")
    httpx.post(f"{embedded.url}/api/studies/documented").raise_for_status()
    assert (
        httpx.post(f"{embedded.url}/api/events?study=documented", content=lines).json()["accepted"]
        == 2
    )


def test_the_docs_producer_reaches_a_cluster(cluster, tmp_path):
    [command] = examples("docs/reference.md", "Kafka", "sh")
    own = command.replace("127.0.0.1:9092", cluster.kafka.servers[0])
    run_all([own.replace("coterie.events", cluster.kafka.events)], tmp_path)
    eventually(lambda: cluster.get("users", search="u1")["total"])


def test_the_docs_roster_is_read(tmp_path):
    (tmp_path / "roster.csv").write_text(*examples("docs/formats.md", "Rosters", "text"))
    roster = enrolled(read_roster(tmp_path / "roster.csv"), SECRET)
    assert sorted(row.participant for row in roster) == ["ann", "ann", "bob", "cy"]


def test_the_docs_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text()):
            assert (page.parent / file).exists(), (page, file)
            heading = f"# {anchor.replace('-', ' ')}\n"
            assert not anchor or heading in (page.parent / file).read_text().lower(), (page, anchor)


def test_the_commands_for_the_public_traces(data):
    run_all(examples("docs/formats.md", "The public traces", "sh"), data)


def settings_rows():
    for option in create.params:
        if option.name in Settings.__struct_fields__:
            default = getattr(Settings(), option.name)
            shown = default
            if isinstance(default, tuple):
                ends = map(str, (default[0], default[-1]))
                shown = ",".join(default) if option.name == "keep_up" else "-".join(ends)
            yield f"| `{option.opts[0]}` | {'' if default is None else shown} | {option.help} |"


def metrics_rows():
    registry = new_registry()
    for kind in (StreamMetrics, WorkerMetrics, LiveMetrics, ApiMetrics):
        kind(registry)
    for family in (*vars(StudyGauges()).values(), *registry.collect()):
        if family.name.startswith("coterie_"):
            name = family.name + "_total" * (family.type == "counter")
            yield f"| `{name}` | {family.documentation} |"


@pytest.mark.parametrize("rows", [settings_rows, metrics_rows])
def test_the_reference_has_the_codes_own_rows(rows):
    assert "\n".join(rows()) in (ROOT / "docs/reference.md").read_text()


def test_the_reference_names_every_route(embedded):
    reference = (ROOT / "docs/reference.md").read_text()
    assert [
        path for path in embedded.get("openapi.json")["paths"] if f" {path}`" not in reference
    ] == []
