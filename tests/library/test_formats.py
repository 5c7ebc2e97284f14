import bz2
import gzip
import lzma
import tarfile
import zipfile
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
import zstandard

import coterie
from coterie.events.json_lines import to_json_lines
from coterie.formats.options import ReadOptions
from coterie.formats.parsing import text as text_module
from coterie.formats.reading import Reading
from samples import MONDAY, SECRET, association, checked, json_lines, scan

T = MONDAY + 15 * 86400 + 14 * 3600 + 300
"""2026-03-17 14:05 UTC."""
CLEAN = f"time,user,peer,rssi\n{T},007,7,-70\n{T + 60},7,007,\n"
RECORDS = [(True, T, "007", "7", -70, None, 0), (True, T + 60, "7", "007", -128, None, 0)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="trace.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return records(path, **options)

    return read


def records(*traces, **options):
    return [
        row for events in Reading(traces, ReadOptions(**options)) for row in events.records.rows()
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "My study, wave 2\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace("time,user,peer,rssi", '"Timestamp", "User ID", "PEER", "RSSI"'),
        f',peer,note,time,user,rssi\n0,7,"a,\nb",{T}000,007,-70.0\n1,007,,{T + 60}999,7,NA\n',
        CLEAN.replace(f"\n{T + 60}", f"\ntime,user,peer,rssi\n{T + 60}"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text) == RECORDS


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-17T14:05:00Z",
        "2026-03-17T15:05:00.250+01:00",
        "2026-03-17 10:05",
        "2026/3/17 10:05:00",
        "17.03.2026 10:05",
        "3/17/2026 10:05 AM",
        "Tue 17 March 2026 14:05:00 GMT",
        "20260317T140500Z",
        f"{T}.9",
        f"{T}000000",
    ],
)
def test_times_in_their_usual_spellings(read, time):
    assert read(f"time;user;place\n{time};u;p\n", timezone="America/New_York")[0][1] == T


def test_local_times_in_a_clock_change_are_not_errors(read):
    text = "time,user,place\n2026-11-01 01:30,u,p\n2026-03-08 02:30,u,p\n"
    times = [row[1] for row in read(text, timezone="America/New_York")]
    assert times == [1_793_511_000, 1_772_955_000]


@pytest.mark.parametrize(
    ("text", "message", "settled_by"),
    [
        ("time,user,peer\n03/02/2026 10:00,a,b\n", "--date-order", {"date_order": "dmy"}),
        ("time,user,peer\n46098.5,a,b\n", "--time-unit", {"time_unit": "spreadsheet"}),
        (f"1\t2\t{T}000\n1\t3\t{T}000\n", "--columns", {"columns": ("user", "peer", "time")}),
        (f"time,user,peer,place\n{T},a,b,c\n", "--columns", {"columns": ("time", "user", "peer")}),
        ("time,x,y\n20,1,2\n40,1,3\n60,2,3\n", "--format", {"format": "sociopatterns"}),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(read, text, message, settled_by):
    with pytest.raises(coterie.InputError, match=f"trace.csv: .*{message}"):
        read(text)
    assert read(text, **settled_by)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "a.csv", "no events"),
        (CLEAN.encode("utf-16"), "a.csv", "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv.gz", "a.csv.gz: Compressed file ended"),
        (b"plain", "a.zip", "a.zip: File is not a zip"),
        (b"time,user,peer\nx,a,b\ny,a,b\n5,a,b\n", "a.csv", "2 of its 3 rows are bad.*line 2"),
        (b'time,user,peer\n5,a,b\n6,a"x,b\n7,a,b\n', "a.csv", "quotation mark.*line 3"),
        (b"x" * (6 << 20), "a.csv", "longer than"),
        (b"[" * 100_000, "a.json", "not valid JSON"),
        (b"plain", "a.parquet", "not Parquet"),
        (b"plain", "a.xlsx", "not a workbook"),
        (b"plain", "a.mat", "not a MATLAB file"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_cannot_be_read_says_why(read, content, name, message):
    with pytest.raises(coterie.InputError, match=message):
        read(content, name)


def test_bad_rows_are_reported_by_line_in_every_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(text_module, "_CHUNK_BYTES", 64)
    good = [f"{T},a,b"] * 10
    bad = ["soon,a,b", f"{T},,b", f"{T},a,b,c", "4102444800,a,b"]
    (tmp_path / "t.csv").write_text("\n".join(["time,user,peer", *good, "", *bad, *good]))
    found = coterie.inspect(tmp_path / "t.csv")
    assert (found.rows, found.sightings, found.rejected) == (24, 20, 4)
    reasons = ["bad_time", "bad_user", "bad_row", "future_time"]
    assert [(row.line, row.reason) for row in found.bad_rows] == list(enumerate(reasons, 13))


@pytest.mark.parametrize(
    ("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstandard)]
)
def test_compressed_files(read, suffix, codec):
    assert read(codec.compress(CLEAN.encode()), f"trace.csv.{suffix}") == RECORDS


def test_archives_and_folders_skip_what_is_not_a_trace(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    for name, text in {"trace.csv": CLEAN, "README.txt": "hello", "._trace.csv": "x"}.items():
        (folder / name).write_text(text)
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as tar:
        tar.add(folder, "./study")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, path.name)
    assert records(folder, tmp_path / "a.tar.gz", tmp_path / "a.zip") == RECORDS * 3


def test_undirected_formats_report_from_both_sides(read):
    both = [(True, 40, "1", "2", -128, None, 0), (True, 40, "2", "1", -128, None, 0)]
    assert read("40\t1\t2\t3B\t3B\n") == both
    assert read("% sym positive\r\n% 1 2 2\r\n1 2\t1\t40\r\n") == both
    assert read("% asym positive\n1 2 1 40\n") == both[:1]


def test_studentlife_takes_the_user_from_the_name_and_near_is_no_place(read):
    found = read("time,location\n5,in[hall],\n9,near[a; b; ],\n", "wifi_location_u07.csv")
    assert found == [
        (False, 5, "u07", None, -128, "hall", 0),
        (False, 9, "u07", None, -128, None, 0),
    ]


def test_json_events_read_back_from_what_is_written(read):
    events = [
        scan("u1", "2026-03-17T14:05:00Z", "u2", {"id": 3, "rssi": -70}),
        scan("u1", T),
        association("u1", T, "5188.40", end=T + 5),
        association('"u2"\n.', T, None),
    ]
    written = checked(events).records
    assert read(json_lines(events), "a.jsonl") == written.rows()
    assert read(to_json_lines(written), "b.jsonl") == written.rows()


def test_numbered_ids_that_pandas_saved_as_floats_are_the_same_ids(read):
    assert [row[2:4] for row in read("time,user,peer\n5,7,8.0\n5,8,\n")] == [
        ("7", "8"),
        ("8", None),
    ]


def test_data_frames_read_as_files_do():
    columns = {
        "time": [datetime.fromtimestamp(t, UTC) for t in (T, T + 60)],
        "user": [7, 8],
        "peer": [8, None],
    }
    expected = [(True, T, "7", "8", -128, None, 0), (True, T + 60, "8", None, -128, None, 0)]
    assert records(pl.DataFrame(columns)) == records(pd.DataFrame(columns)) == expected


def test_an_address_has_one_pseudonym_however_it_is_spelled_and_other_ids_have_none():
    spellings = [
        "0A:1B:2C:3D:4E:5F",
        "a:1b:2c:3d:4e:5f",
        "0a-1b-2c-3d-4e-5f",
        "0a1b.2c3d.4e5f",
        "0A1B2C3D4E5F",
    ]
    [pseudonym] = SECRET.pseudonymise(pl.Series(spellings)).unique()
    assert pseudonym.startswith("device-")
    assert (
        coterie.Secret("another secret, as long").pseudonymise(pl.Series(spellings))[0] != pseudonym
    )
    assert SECRET.pseudonymise(pl.Series(["7E:D1:4E:80:2B"]))[0].startswith("device-")
    plain = ["u1", "5188.40332", "310-260-1234", "123456789012", None]
    assert SECRET.pseudonymise(pl.Series(plain)).to_list() == plain


@pytest.mark.parametrize(
    ("pattern", "form", "rows", "users"),
    [
        ("sociopatterns/primaryschool.csv.gz", "sociopatterns", 125_773, 242),
        ("sociopatterns/highschool_2012.csv.gz", "sociopatterns", 45_047, 180),
        ("sociopatterns/workplace_InVS_tij.dat.zip", "sociopatterns", 9_827, 92),
        ("sociopatterns/hospital*", "sociopatterns", 32_424, 75),
        ("reality-mining/*.tar.bz2", "konect", 1_086_404, 96),
        ("studentlife/wifi*", "studentlife", 881_230, 48),
        ("aware/*bluetooth*", "aware-bluetooth", 52, 1),
        ("aware/*wifi*", "aware-wifi", 176, 2),
        ("openbadge/*", "openbadge", 17_369, 2),
    ],
)
def test_public_traces_load_as_they_come(data, pattern, form, rows, users):
    found = coterie.inspect(*data.glob(pattern))
    assert (found.format, found.rows, found.users, found.rejected) == (form, rows, users, 0)


@pytest.mark.parametrize("odd", [10**400, 1e300, -0.5, "soon"])
def test_one_odd_time_among_numbers_and_texts_costs_no_other_event(odd):
    for times in ([5.5, odd, 6], [odd, "5", 6]):
        events = checked([scan(7, time, "b", 8, {"id": "c", "rssi": -70}) for time in times])
        assert events.refused_lines == [(times.index(odd), "bad_time")]
        assert events.records.select("time", "user", "peer").rows() == [
            (time, "7", peer) for time in (5, 6) for peer in "b8c"
        ]
