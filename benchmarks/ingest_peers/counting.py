"""What the peers do with JSON events: add them up a batch at a time, and send the sums to Lua.

A user's day is a hash, with a field for each hour and peer. An association is only counted, by
quarter of an hour and place. Nothing is checked, and a repeated event counts again.
"""

import os
from collections import Counter

import msgspec
import redis

_CLIENT = redis.Redis.from_url(os.environ["COTERIE_REDIS"])
_ADD = _CLIENT.register_script("""
local cells = cjson.decode(ARGV[1])
for _, cell in ipairs(cells) do redis.call('HINCRBY', cell[1], cell[2], cell[3]) end
redis.call('INCRBY', 'messages', ARGV[2])
""")


def count(events):
    sightings, associations = [], []
    for event in events:
        user, time = event["user"], event["time"]
        if event["type"] == "scan":
            hour = time // 3600
            sightings += [(user, hour, device["id"]) for device in event["seen"]]
        else:
            associations.append((user, time // 900, event["place"]))
    cells = [
        (f"counts:{user}:{hour // 24}", f"{hour % 24}:{peer}", str(amount))
        for (user, hour, peer), amount in Counter(sightings).items()
    ] + [
        (f"visits:{user}:{slot // 96}", f"{slot % 96}:{place}", str(amount))
        for (user, slot, place), amount in Counter(associations).items()
    ]
    _ADD(args=[msgspec.json.encode(cells), len(events)])
