import json
import subprocess
from pathlib import Path

import httpx
import yaml

from coterie_replay.campus import Campus
from coterie_replay.trace_files import write_trace
from coterie_stack.process import Process, environment, free_port, listens
from deployments import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"


def promtool(*arguments, text=None):
    done = subprocess.run(
        ["promtool", *arguments], input=text, capture_output=True, text=True, env=environment({})
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_configuration_and_the_alerts_pass_promtool():
    promtool("check", "config", "--syntax-only", DEPLOY / "prometheus/prometheus.yml")
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))


def test_prometheus_scrapes_the_cluster_and_every_panel_has_data(cluster, tmp_path):
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config |= {
        "global": {"scrape_interval": "2s"},
        "rule_files": [str(DEPLOY / "prometheus/alerts.yml")],
    }
    for job in config["scrape_configs"]:
        del job["authorization"]
        job["static_configs"] = [
            {"targets": [cluster.services[job["job_name"]].url.removeprefix("http://")]}
        ]
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    port = free_port()
    command = [
        "prometheus",
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    panels = json.loads((DEPLOY / "grafana/dashboards/coterie.json").read_text())["panels"]

    def has_data(query):
        answer = httpx.get(f"http://127.0.0.1:{port}/api/v1/query", params={"query": query})
        return answer.is_success and any(
            row["value"][1] != "NaN" for row in answer.json()["data"]["result"]
        )

    with Process(command, tmp_path / "prometheus.log", lambda: listens(port)) as prometheus:
        prometheus.wait_until_ready()
        eventually(lambda: has_data("count(up == 1) == 3"), 60)
        write_trace(Campus(20, 2), tmp_path / "campus")
        httpx.post(f"{cluster.url}/api/events", content="not an event")
        cluster.replay(tmp_path / "campus", "--study", "watched")
        for panel in panels:
            eventually(lambda panel=panel: has_data(panel["targets"][0]["expr"]), 60)
    for service in cluster.services.values():
        promtool("check", "metrics", text=httpx.get(f"{service.url}/metrics").text)
