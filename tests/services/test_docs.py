"""The docs' examples run, and their reference tables are the code's."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from coterie.metrics import ApiMetrics, StreamMetrics, StudyGauges, WorkerMetrics, new_registry
from coterie.settings import Settings
from coterie_cli.operate import create
from coterie_stack.services import COTERIE

ROOT = Path(__file__).parents[2]


def examples(page, heading, language):
    section = (ROOT / page).read_text().partition(f"# {heading}\n")[2].partition("\n#")[0]
    return re.search(rf"(?s)```{language}\n(.*?)```", section)[1]


def run_all(commands, folder):
    for command in commands.splitlines():
        subprocess.run([*COTERIE, *shlex.split(command)[1:]], cwd=folder, check=True)


def test_the_readmes_examples_with_no_server(tmp_path):
    run_all(examples("README.md", "A file, with no server", "sh"), tmp_path)
    code = examples("README.md", "A file, with no server", "python")
    assert "u00" in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)


def test_the_commands_for_the_public_traces(data):
    run_all(examples("docs/formats.md", "The public traces", "sh"), data)


def settings_rows():
    for option in create.params:
        if option.name in Settings.__struct_fields__:
            default = getattr(Settings(), option.name)
            shown = (
                "-".join(map(str, (default[0], default[-1])))
                if isinstance(default, tuple)
                else default
            )
            yield f"| `{option.opts[0]}` | {'' if default is None else shown} | {option.help} |"


def metrics_rows():
    registry = new_registry()
    for kind in (StreamMetrics, WorkerMetrics, ApiMetrics):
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
