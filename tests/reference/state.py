"""Counts and visits by dictionary and loop, straight from their definitions."""

from collections import Counter
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo


@cache
def wall_clock(time, timezone):
    return int(datetime.fromtimestamp(time, ZoneInfo(timezone)).replace(tzinfo=UTC).timestamp())


def counts(events, settings):
    readings = {}
    for event in events:
        for device in event.get("seen", []):
            if device["id"] != event["user"]:
                key = event["time"], event["user"], device["id"]
                readings.setdefault(key, []).append(device["rssi"])
    cells = Counter()
    for (time, user, peer), found in readings.items():
        known = [rssi for rssi in found if rssi is not None]
        if settings.min_rssi is None or not known or max(known) >= settings.min_rssi:
            local = wall_clock(time, settings.timezone)
            cells[local - local % settings.interval, user, peer] += 1
    return dict(cells)


def visits(events, settings, slot):
    """Walks each stay a minute at a time, so times must be whole minutes."""
    rivals = {}
    for event in events:
        if event["type"] == "association":
            rivals.setdefault((event["user"], event["time"]), []).append(event)
    seconds = Counter()
    winners = {
        key: min(tied, key=lambda e: (-(e["end"] or 0), e["place"] is None, e["place"]))
        for key, tied in rivals.items()
    }
    for (user, time), winner in winners.items():
        later = [e for (who, other), e in winners.items() if who == user and other > time]
        end = winner["end"] or time + (settings.max_silence or 1800)
        for minute in range(time, end, 60) if winner["place"] else []:
            begun = [e for e in later if e["time"] <= minute]
            # Only a session with an end comes back, and only after sessions that are over.
            if all(winner["end"] and e["end"] and e["end"] <= minute for e in begun):
                local = wall_clock(minute, settings.timezone)
                seconds[local - local % slot, user, winner["place"]] += 60
    return dict(seconds)
