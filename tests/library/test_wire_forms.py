"""Records as JSON lines and as `replay` posts them read back the same."""

import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coterie import limits
from coterie.errors import InputError
from coterie.events.json_lines import to_json_lines
from coterie.ingest import replayed
from coterie.ingest.intake import intake_of_replay
from coterie.registry.study import Study
from coterie.serialization import deserialize, serialize
from samples import MONDAY, SECRET, association, checked, facts_of, scan

ids = st.sampled_from(["7", "zoë", 'a"b\\c', "x\ny", "}", "0a:1b:2c:3d:4e:5f"])
times = st.integers(MONDAY, MONDAY + 2)
seen = st.fixed_dictionaries({"id": ids, "rssi": st.sampled_from([None, -127, -1])})
events = st.lists(
    st.builds(lambda *own: scan(*own[:2], *own[2]), ids, times, st.lists(seen, max_size=4))
    | st.builds(association, ids, times, st.none() | ids, end=st.sampled_from([None, MONDAY + 9])),
    max_size=12,
)


@given(events)
def test_json_lines_read_back_to_the_same_records(sent):
    records = checked(sent).records
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "DEVICES_IN_A_SCAN", 3)
        back = checked(list(map(json.loads, to_json_lines(records).splitlines())))
    assert back.records.equals(pl.concat([records.filter("scan"), records.filter(scan=False)]))


@given(events.filter(bool))
def test_replayed_records_give_the_facts_of_their_events_in_bodies_that_fit(sent):
    records, study = checked(sent).records, Study("s")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "REPLAYED_BYTES", 400)
        rows = pl.concat(map(replayed.rows_of, replayed.encode(records)))
    taken, expected = intake_of_replay(rows, study, SECRET).facts[study], facts_of(records)
    assert taken.sightings.equals(expected.sightings)
    assert taken.associations.equals(expected.associations)


def test_replayed_records_are_checked_like_any_others():
    records = checked([scan(user, MONDAY, "p") for user in "abc"]).records
    bad = records.with_columns(user=pl.Series(["a", " ", "c"]), time=pl.Series([2**40, 5, 5]))
    [body] = replayed.encode(bad)
    taken = intake_of_replay(replayed.rows_of(body), Study("s"), SECRET)
    assert taken.refused == [(0, "future_time"), (1, "bad_user")]


@pytest.mark.parametrize(
    "change",
    [{"ids": []}, {"columns": {}}, {"time": b"1"}, {"time": bytes(16)}, {"user": b"\xff" * 4}],
)
def test_a_damaged_body_is_refused(change):
    [body] = replayed.encode(checked([scan("a", MONDAY, "b")]).records)
    sent = deserialize(body, dict)
    (sent if change.keys() <= sent.keys() else sent["columns"]).update(change)
    for damaged in (serialize(sent), body[:-3], b"{}", b""):
        with pytest.raises(InputError, match="not records"):
            replayed.rows_of(damaged)
