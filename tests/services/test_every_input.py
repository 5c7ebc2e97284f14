"""One simulated study, sent through each input, is the study that its files are."""

import json
import sqlite3
import struct
from contextlib import closing
from functools import cache

import polars as pl
import pytest
import redis

import coterie
import uploads
from coterie.events.model import NO_RSSI
from deployments import eventually
from intake_service import Study
from leaks import holds, traces_of
from samples import SECRET, member_sets, simulated

SETTINGS = {"window": "all", "max_silence": 3600}
STRANGER = "f6:5c:89:aa:bb:cc"
_AS_FILES = {}


@cache
def campus():
    """Scans and associations with hardware addresses, a roster, and the addresses."""
    records = simulated(16, 3).filter(pl.col("peer").is_not_null() | ~pl.col("scan"))
    ids = sorted({*records["user"], *records["peer"].drop_nulls(), *records["place"].drop_nulls()})
    address = {id: f"d6:9b:a7:5e:{at // 256:02x}:{at % 256:02x}" for at, id in enumerate(ids)}
    records = records.with_columns(
        pl.col("peer", "place").replace(address), pl.col("rssi").replace(NO_RSSI, None)
    ).unique(["scan", "user", "time", "peer"], maintain_order=True)
    roster = [{"device": address[user], "participant": user} for user in set(records["user"])]
    scans = records.filter("scan").select("user", "time", "peer", "rssi")
    associations = records.filter(~pl.col("scan")).select("user", "time", "place").sort("time")
    return scans, associations, roster, [*address.values(), STRANGER]


def of_each_phone(study, tokens):
    scans, associations, roster, _ = campus()
    for row in roster:
        tokens.append(study.token(user := row["participant"]))
        yield (
            tokens[-1],
            *(one.filter(user=user).drop("user").rows() for one in (scans, associations)),
        )


def through_aware(study, tokens):
    for token, scans, associations in of_each_phone(study, tokens):
        yield f"/index.php/1/{token}/bluetooth/insert", None, uploads.aware_bluetooth(scans)
        yield f"/index.php/1/{token}/sensor_wifi/insert", None, uploads.aware_wifi(associations)
    return campus()[:2]


def through_sensor_logger(study, tokens):
    fix = uploads.reading("location", 1, latitude=uploads.LATITUDE, longitude=uploads.LONGITUDE)
    for token, scans, associations in of_each_phone(study, tokens):
        yield "/api/inputs/sensor-logger", token, uploads.sensor_logger(scans, associations, [fix])
    return campus()[:2]


def through_owntracks(study, tokens):
    for token, _, associations in of_each_phone(study, tokens):
        *earlier, last = (uploads.owntracks_location(*one) for one in associations)
        yield "/api/inputs/owntracks", token, earlier
        yield "/api/inputs/owntracks", token, last
    return [campus()[1]]


def through_radius(study, tokens):
    tokens.append(study.token())
    following = pl.col("time").shift(-1).over("user")
    ends = pl.min_horizontal(following, pl.col("time") + SETTINGS["max_silence"])
    sessions = (
        campus()[1].with_columns(end=ends).drop_nulls().select("user", "place", "time", "end")
    )
    everyone = [*sessions.rows(), ("someone-else", *sessions.row(0)[1:])]
    packets = [one for row in everyone for one in uploads.radius_packets(*row, address=STRANGER)]
    for third in (2, 0, 1):
        yield "/api/inputs/radius", tokens[-1], packets[third::3]
    return [sessions]


def through_meraki(study, tokens):
    tokens.append(study.token())
    _, associations, roster, _ = campus()
    devices = {row["participant"]: row["device"] for row in roster}
    heard = associations.drop_nulls().with_columns(pl.col("user").replace(devices))
    body = uploads.meraki([*heard.rows(), (STRANGER, *heard.row(0)[1:])])
    yield f"/api/inputs/meraki/{tokens[-1]}/abc123", None, body
    return [heard]


INPUTS = [through_aware, through_sensor_logger, through_owntracks, through_radius, through_meraki]


def sent(through, url, folder):
    """The study once all is posted, its tokens, and the grouping of the same data as files."""
    settings = SETTINGS | {"roster": campus()[2]}
    study, tokens = Study(url, **settings), []
    posts = through(study, tokens)
    try:
        while True:
            study.post(*next(posts)).raise_for_status()
    except StopIteration as done:
        tables = done.value
    if through not in _AS_FILES:
        files = [folder / f"{through.__name__}-{at}.csv" for at in range(len(tables))]
        for file, table in zip(files, tables, strict=True):
            table.write_csv(file)
        _AS_FILES[through] = coterie.analyze(*files, secret=SECRET, **settings)
    return study, tokens, _AS_FILES[through]


def never_stored(tokens):
    coordinates = (uploads.LATITUDE, uploads.LONGITUDE)
    return [
        *(trace for address in campus()[3] for trace in traces_of(address)),
        *(struct.pack(order, one) for order in ("<d", ">d") for one in coordinates),
        *(token[-20:].encode() for token in tokens),
        *uploads.NEVER_STORED,
        b"someone-else",
    ]


@pytest.mark.parametrize("through", INPUTS)
def test_an_input_gives_the_groups_of_the_same_files(through, embedded, tmp_path):
    study, tokens, expected = sent(through, embedded.url, tmp_path)
    status = eventually(lambda: (status := study.status())["analysed"] and status)
    assert (status["digest"], status["rejected"]) == (expected.digest, {})
    assert len(expected.groups) > 1
    assert member_sets(study.get("groups").json()["groups"]) == member_sets(expected.groups)

    with closing(sqlite3.connect(embedded.log.parent / "coterie.sqlite")) as store:
        query = "SELECT block FROM blocks WHERE space NOT LIKE 'shard%' OR name LIKE ?"
        blocks = [block for (block,) in store.execute(query, [f"%{study.name}%"])]
    shown = [study.get(path).content for path in ("export/events.jsonl", "refusals", "health")]
    assert holds(blocks, [SECRET.name_of(campus()[1]["place"].drop_nulls()[0]).encode()])
    assert holds([*blocks, *shown, embedded.log.read_bytes()], never_stored(tokens)) == []


def test_no_input_leaves_an_address_coordinate_or_token_in_a_cluster(deployment, tmp_path):
    services, kafka, tokens = deployment.start("serve", "stream"), deployment.kafka, []
    for through in INPUTS:
        study, own, expected = sent(through, deployment.url, tmp_path)
        # Refused, so that what is said of a failure is searched too.
        study.post(f"/index.php/1/{own[0]}/bluetooth/insert", None, json.dumps(STRANGER))
        eventually(lambda: study.status()["digest"] == expected.digest)  # noqa: B023
        tokens += own
    topics = (kafka.events, kafka.batches, kafka.dead_letters, kafka.registry)
    messages = [one for topic in topics for one in deployment.messages(topic)]
    with redis.from_url(deployment.redis_url) as store:
        written = [key + (store.get(key) or b"") for key in store.scan_iter()]
    written += [(one.key or b"") + (one.value or b"") for one in messages]
    assert holds(written, [b"u00"])
    assert (
        holds([*written, *(one.log.read_bytes() for one in services)], never_stored(tokens)) == []
    )
