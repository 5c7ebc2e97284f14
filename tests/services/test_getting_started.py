"""docs/getting-started.md, run by a shell, with simulated phones that scan the cards."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest

import uploads
from cards import scanned
from coterie_cli.options import LOCAL
from coterie_stack.process import free_port
from coterie_stack.services import Service
from deployments import eventually
from intake_service import HTTP
from samples import member_sets

PAGE = (Path(__file__).parents[2] / "docs/getting-started.md").read_text()
PUBLIC, DAY = "https://study.example.org", 86_400
TEAMS = [[f"p{n:02}" for n in range(first, first + 10)] for first in range(1, 61, 10)]


class Shell:
    """Runs the page's sections in turn, and keeps what they export."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.variables = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "COTERIE_URL": self.url,
            "COTERIE_DATA_DIR": str(folder / "data"),
        }

    def run(self, heading):
        """All but `coterie up`, which would not return."""
        section = PAGE.partition(f"# {heading}\n")[2].partition("\n#")[0]
        [block] = re.findall(r"(?s)```sh\n(.*?)```", section)
        script = block.replace("coterie up\n", "").replace(LOCAL, self.url) + "env > exported"
        said = subprocess.check_output(
            ["bash", "-euc", script], cwd=self.folder, env=os.environ | self.variables, text=True
        )
        exported = (self.folder / "exported").read_text()
        self.variables |= dict(re.findall(r"(?m)^(COTERIE_\w+)=(.*)$", exported))
        return said

    def get(self, path, study="pilot"):
        owner = {"Authorization": f"Bearer {self.variables['COTERIE_TOKEN']}"}
        answer = HTTP.get(f"{self.url}/api/{path}", params={"study": study}, headers=owner)
        return answer.raise_for_status().json()

    def links(self, sheet):
        cards = scanned((self.folder / sheet).read_text())
        return {user: self.url + link.removeprefix(PUBLIC) for user, link in cards.items()}


def upload(link, user, start, stop):
    """The phone joins, and sends its days: with its team for half of each, and else alone."""
    HTTP.post(link, data={"device_id": uploads.PHONE}).raise_for_status()
    team = next(number for number, members in enumerate(TEAMS) if user in members)
    places = f"0a:00:00:00:01:{team:02}", f"0a:00:00:00:02:{user[1:]}"
    rows = [(at, places[not 7 <= at // 3600 % 24 < 19]) for at in range(start, stop, 900)]
    HTTP.post(f"{link}/sensor_wifi/insert", content=uploads.aware_wifi(rows)).raise_for_status()


@pytest.mark.slow
def test_getting_started(tmp_path):
    shell, now = Shell(tmp_path), int(time.time())
    shell.run("From a file to a report")
    assert "u00" in (tmp_path / "report.html").read_text()
    shell.run("Start the service")
    with Service(["up"], tmp_path, shell.port, shell.variables) as service:
        service.wait_until_ready()
        shell.run("Enrol the participants")
        links = shell.links("cards.html")
        assert list(links) == [user for team in TEAMS for user in team]
        for user in links.keys() - {"p60"}:
            upload(links[user], user, now - 5 * DAY, now - 2 * DAY if user == "p17" else now)
        said = shell.run("A dead phone")
        assert dict(re.findall(r"(?m)^(p\d\d) .*(silent|never heard)", said)) == {
            "p17": "silent",
            "p60": "never heard",
        }

        shell.run("A new phone")
        upload(shell.links("p17.html")["p17"], "p17", now - 3600, now)
        assert shell.get("health")["silent"] == 0
        assert "coterie token revoke" in shell.run("A withdrawal")
        staying = {
            user: HTTP.post(links[user], data={"study_check": 1}).json()[0]["status"]
            for user in ("p01", "p17", "p23")
        }
        assert staying == {"p01": True, "p17": False, "p23": False}

        eventually(lambda: shell.get("status")["analysed"])
        assert shell.run("The report").splitlines()[-1].startswith("coterie-reader-")
        teams = [[user for user in team if user not in ("p23", "p60")] for team in TEAMS]
        assert member_sets(shell.get("groups")["groups"]) == teams
        shell.run("A recorded trace, as if it were live")
        eventually(lambda: shell.get("groups", "campus")["groups"])
    named = set(re.findall(r"\bp\d\d\b", (tmp_path / "pilot.html").read_text()))
    assert ({"p17", "p41"} <= named, "p23" in named) == (True, False)
    assert set(pl.read_csv(tmp_path / "memberships.csv")["user"]) == set().union(*teams)
