"""Occupancy from associations, minute by minute. Times are whole minutes of UTC."""

from collections import Counter, defaultdict
from itertools import pairwise

from coterie.durations import DAY, HOUR


def main_areas(rows, area_of, silence, slot=1800, min_share=0.3):
    """By user and slot's start. Each row is a time, a user and a place."""
    seconds = defaultdict(Counter)
    for user in {row[1] for row in rows}:
        own = sorted((time, place) for time, who, place in rows if who == user)
        for (time, place), (following, _) in pairwise([*own, (2**40, None)]):
            for minute in range(time, min(following, time + silence), 60):
                seconds[user, minute - minute % slot][area_of.get(place, place)] += 60
    longest = {
        key: min(own.items(), key=lambda one: (-one[1], one[0])) for key, own in seconds.items()
    }
    return {key: area for key, (area, stay) in longest.items() if stay > min_share * slot}


def head_counts(areas):
    """By slot's start and area."""
    return Counter((start, area) for (_, start), area in areas.items())


def flows(areas, slot=1800):
    """People and moves, by day of arrival, source and target."""
    movers = defaultdict(list)
    for ((user, left), source), ((same, came), target) in pairwise(sorted(areas.items())):
        if user == same and source != target and came - (left + slot) <= HOUR:
            movers[came // DAY, source, target].append(user)
    return {route: (len(set(users)), len(users)) for route, users in movers.items()}
