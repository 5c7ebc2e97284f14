"""What each input costs an event, beside the same events in Coterie's own JSON.

Each post goes through the whole app in this process, to SQLite: the token's check, reading, the
checks, and a durable write. The time is the process's CPU time, and the median of the repeats.
"""

import argparse
import asyncio
import json
import tempfile
import threading
import time
from itertools import count, groupby
from pathlib import Path
from statistics import median

import httpx

import uploads
from coterie.ingest.sink import StoreSink
from coterie.metrics import new_registry
from coterie.registry.records import StoredRecords
from coterie.registry.studies import Studies
from coterie.store.sqlite_store import SqliteStore
from coterie_dashboard.app import create_app
from coterie_dashboard.backend import Backend
from samples import MONDAY, SECRET

PEOPLE, SEEN_AT_ONCE = 200, 5


def address(kind, number):
    return f"{kind}:9b:a7:5e:{number // 256 % 256:02x}:{number % 256:02x}"


def sightings(size, start):
    times = (start + 60 * (at // SEEN_AT_ONCE) for at in range(size))
    return [(time, address("d6", at * 7 % 400), -40 - at % 50) for at, time in enumerate(times)]


def associations(size, start):
    return [(start + 60 * at, address("a2", at // 9 % 50)) for at in range(size)]


def observations(size, start):
    return [
        (address("d6", at % PEOPLE), start + 60 * (at // PEOPLE), address("a2", at % 50))
        for at in range(size)
    ]


def own_scans(rows):
    return [
        {"type": "scan", "time": time, "seen": [{"id": id, "rssi": rssi} for _, id, rssi in own]}
        for time, own in groupby(rows, lambda row: row[0])
    ]


def own_associations(rows):
    return [{"type": "association", "time": time, "place": place} for time, place in rows]


def own_observations(rows, length=None):
    return [
        {"type": "association", "user": user, "time": time, "place": place}
        | ({"end": time + length} if length else {})
        for user, time, place in rows
    ]


def owntracks(rows):
    messages = [uploads.owntracks_location(*row) for row in rows]
    return uploads.compact(messages if messages[1:] else messages[0])


def radius(rows):
    """Stops, as the configuration in deploy/ writes them."""
    stops = [
        uploads.radius_packets("anonymous", place, time, time + 50, user)[-1]
        for user, time, place in rows
    ]
    names = ("User-Name", "Called-Station-Id")
    return uploads.compact(
        [one | {n: {"hex": one[n].encode().hex()} for n in names} for one in stops]
    )


# The token's role, the path, the rows, and the same rows as that input's body and as our events.
INPUTS = {
    "AWARE, sightings": (
        "device",
        "/index.php/1/{}/bluetooth/insert",
        sightings,
        uploads.aware_bluetooth,
        own_scans,
    ),
    "AWARE, associations": (
        "device",
        "/index.php/1/{}/sensor_wifi/insert",
        associations,
        uploads.aware_wifi,
        own_associations,
    ),
    "OwnTracks": ("device", "/api/inputs/owntracks", associations, owntracks, own_associations),
    "Sensor Logger, sightings": (
        "device",
        "/api/inputs/sensor-logger",
        sightings,
        uploads.sensor_logger,
        own_scans,
    ),
    "RADIUS": (
        "gateway",
        "/api/inputs/radius",
        observations,
        radius,
        lambda rows: own_observations(rows, 50),
    ),
    "Meraki": (
        "gateway",
        "/api/inputs/meraki/{}/1",
        observations,
        uploads.meraki,
        own_observations,
    ),
}


class Rig:
    def __init__(self, folder):
        store = SqliteStore(Path(folder, "store.sqlite"))
        self._studies, self._names = Studies(StoredRecords(store), SECRET), map(str, count())
        self._backend = Backend(store, self._studies, StoreSink(store), threading.Event())
        transport = httpx.ASGITransport(create_app(self._backend, new_registry()))
        self._client = httpx.AsyncClient(transport=transport, base_url="http://localhost")

    async def cost(self, role, path, bodies):
        """CPU seconds for all but the first of the posts to a new study, and its digest."""
        roster = [{"device": address("d6", n), "participant": f"p{n}"} for n in range(PEOPLE)]
        study, tokens = (
            self._studies.create(next(self._names), {"roster": roster}),
            self._studies.tokens,
        )
        made = (
            tokens.create(study, "p0") if role == "device" else tokens.create_for_role(study, role)
        )
        url, headers = path.format(made["token"]), {"Authorization": f"Bearer {made['token']}"}
        for number, body in enumerate(bodies):
            if number == 1:
                start = time.process_time()
            (await self._client.post(url, content=body, headers=headers)).raise_for_status()
        spent, status = time.process_time() - start, self._backend.statuses.status(study)
        assert not status.rejected, status.rejected
        self._studies.delete(study.name)
        return spent, status.digest


async def compare(rig, name, size, posts, repeats):
    role, path, rows_of, body_of, events_of = INPUTS[name]
    batches = [rows_of(size if at else 1, MONDAY + 60 * size * at) for at in range(posts + 1)]
    theirs = [body_of(rows).encode() for rows in batches]
    ours = [json.dumps(events_of(rows), separators=(",", ":")).encode() for rows in batches]
    costs = []
    for _ in range(repeats):
        spent, digest = await rig.cost(role, path, theirs)
        own, own_digest = await rig.cost(role, "/api/events", ours)
        assert digest == own_digest, name
        costs.append((spent, own))
    spent, own = (median(column) / posts / size * 1e6 for column in zip(*costs, strict=True))
    bytes_each = len(theirs[-1]) / size
    print(
        f"| {name} | {size:,} | {bytes_each:.0f} | {spent:,.1f} | {own:,.1f} | {spent / own:.2f} |"
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=10_000, help="Records in a large post.")
    parser.add_argument("--singles", type=int, default=20, help="Posts of one record to time.")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="Inputs whose name has this text.")
    given = parser.parse_args()
    print("| Input | Records a post | Bytes a record | µs a record | As our JSON | Ratio |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(folder)
        for name in (name for name in INPUTS if given.only in name):
            await compare(rig, name, 1, given.singles, given.repeats)
            await compare(rig, name, given.batch, 1, given.repeats)
        if given.only in "RADIUS":
            bodies = [
                radius([(address("f2", n), MONDAY, "hall")]) for n in range(given.singles + 1)
            ]
            spent, _ = await rig.cost("gateway", "/api/inputs/radius", bodies)
            each = spent / given.singles * 1e6
            print(f"| RADIUS, a passer-by | 1 | {len(bodies[0])} | {each:,.1f} | | |")


if __name__ == "__main__":
    asyncio.run(main())
