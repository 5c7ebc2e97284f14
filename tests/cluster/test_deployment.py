import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from coterie_dashboard.server import Address
from coterie_stack.process import Process, environment, free_port
from coterie_stack.services import COTERIE
from deployments import eventually
from samples import MONDAY, SECRET, scan

ROOT = Path(__file__).parents[2]
TOKEN = "a token for the tests only"


def services_of(*files):
    command = ["docker-compose", *(f"--file={one}" for one in files), "--env-file", "/dev/null"]
    variables = environment({"COTERIE_TOKEN": TOKEN, "COTERIE_SECRET": SECRET.text})
    text = subprocess.check_output(
        [*command, "config", "--format", "json"], cwd=ROOT, env=variables
    )
    return json.loads(text)["services"]


@pytest.fixture(scope="module")
def compose():
    return services_of("docker-compose.yml")


def test_dask_is_an_option_that_publishes_no_port(compose):
    services = services_of("docker-compose.yml", "deploy/compose.dask.yml")
    added = {name: services[name] for name in services.keys() - compose.keys()}
    assert [name for name, own in added.items() if own.get("ports")] == []
    address = services["workers"]["environment"]["COTERIE_DASK"]
    assert address == f"tcp://dask-scheduler:{added['dask-scheduler']['command'][2]}"
    assert address in added["dask-worker"]["command"]
    assert Path(added["dask-worker"]["build"]["context"]) == ROOT


def test_every_container_is_checked_restarted_and_reachable_from_loopback_only(compose):
    assert compose.keys() == {
        "kafka",
        "redis",
        "serve",
        "stream",
        "workers",
        "prometheus",
        "grafana",
    }
    for service in compose.values():
        assert service["healthcheck"]["test"]
        assert service["restart"] == "unless-stopped"
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
    assert all(compose[name]["volumes"] for name in ("kafka", "redis"))
    assert "--appendonly yes" in " ".join(compose["redis"]["command"])


def test_the_compose_files_commands_run_as_local_processes(compose, deployment):
    def local(name):
        variables = dict(compose[name]["environment"])
        # The container's own address must pass; here the server stays on loopback.
        Address(variables["COTERIE_HOST"], 0, variables["COTERIE_TOKEN"])
        assert variables["COTERIE_PORT"] == str(compose[name]["ports"][0]["target"])
        inside = variables["COTERIE_KAFKA"].replace("kafka://", "INSIDE://")
        assert inside in compose["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
        variables |= deployment.variables | {
            "COTERIE_HOST": "127.0.0.1",
            "COTERIE_PORT": str(free_port()),
        }
        check = [sys.executable, *compose[name]["healthcheck"]["test"][2:]]

        def healthy():
            return (
                subprocess.run(check, env=environment(variables), capture_output=True).returncode
                == 0
            )

        command = [*COTERIE, *compose[name]["command"]]
        process = Process(command, deployment.folder / f"{name}.log", healthy, variables)
        return deployment.enter_context(process), variables["COTERIE_PORT"]

    running = [local(name) for name in ("serve", "stream", "workers")]
    for process, _ in running:
        process.wait_until_ready()
    url, headers = f"http://127.0.0.1:{running[0][1]}/api", {"Authorization": f"Bearer {TOKEN}"}
    httpx.post(f"{url}/events", json=scan("a", MONDAY, "b"), headers=headers).raise_for_status()
    eventually(lambda: httpx.get(f"{url}/groups", headers=headers).json()["noise"] == ["a"])
    assert [process.stop() for process, _ in running] == [0, 0, 0]
