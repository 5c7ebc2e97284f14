"""What the page asks of the service, without a browser."""

import gzip

import pytest

from page import office as trace
from samples import MONDAY


def test_the_flows_add_up_to_each_days_groups(owner, office):
    flows = owner.get("history/flows", study="office", **{"from": "2026-03-03", "to": "2026-03-10"})
    assert flows["days"] == [f"2026-03-{day:02}" for day in range(3, 11)]
    for column, day in enumerate(flows["days"]):
        found = owner.get("groups", study="office", day=day)
        sizes = {group["id"]: len(group["members"]) for group in found["groups"]}
        bars = {bar["group"]: bar["size"] for bar in flows["bars"] if bar["column"] == column}
        assert bars == sizes | {"noise": 1}
    moved = [ribbon["users"] for ribbon in flows["ribbons"] if ribbon["moved"]]
    assert moved == [trace.LEAVERS, trace.GUESTS]


def test_names_are_checked_and_leave_with_the_person_they_mention(owner):
    study = owner.study("named", trace.events(range(1)))
    first, second, *_ = (one["id"] for one in owner.get("groups", study=study)["groups"])

    def name(group, text):
        return owner.ask("PUT", f"studies/{study}/groups/{group}/name", json={"name": text})

    assert name(first, " A1's\n team ").json()["name"] == "A1's team"
    refused = [name(second, "a1's TEAM"), name(second, "x" * 61), name("g0", "x")]
    assert [one.status_code for one in refused] == [400, 400, 404]
    name(second, "Lab 0a:1b:2c:3d:4e:5f")
    names = {first: "A1's team", second: "Lab [address]"}
    assert owner.get("groups/names", study=study)["names"] == names
    owner.call("POST", f"studies/{study}/forget", json={"user": "a1"})
    owner.settle(study)
    assert owner.get("groups/names", study=study)["names"] == {second: "Lab [address]"}
    name(second, "")
    assert owner.get("groups/names", study=study)["names"] == {}


@pytest.mark.parametrize(
    ("file", "body", "said"),
    [
        ("..", b"x", "Give the file's name"),
        ("empty.csv", b"", "no events"),
        ("bad.csv", b"time,user,peer\n" + b"never,a,b\n" * 3, "bad.csv: "),
        ("cut.csv.gz", gzip.compress(b"time,user,peer\n" + b"1772409600,a,b\n" * 9999)[:-9], "cut"),
    ],
)
def test_a_file_that_is_refused_adds_nothing(owner, file, body, said):
    owner.call("PUT", "studies/unfilled", json={})
    answer = owner.ask("POST", "studies/unfilled/files", params={"file": file}, content=body)
    assert answer.status_code == 400
    assert said in answer.json()["error"]
    assert "coterie-" not in answer.text
    assert owner.get("status", study="unfilled")["records"]["received"] == 0


def test_a_file_is_read_with_its_options_whatever_folder_its_name_has(owner):
    study = owner.study("filled")
    params = {"file": "../../x.csv", "columns": "user,peer,time", "undirected": True}
    body = f"a,b,{MONDAY}\nb,c,{MONDAY + 60}\n"
    assert owner.call("POST", f"studies/{study}/files", params=params, content=body)["rows"] == 2
    assert owner.get("status", study=study)["records"]["applied"] == 4
