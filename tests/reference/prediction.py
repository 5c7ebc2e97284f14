"""The predictor's counts, straight from their definitions. None stands for no place."""

import math
from collections import Counter

DAY = 86_400


def last_heard(main, closing):
    heard = []
    for words in zip(closing, main, strict=True):
        heard.append(next((one for one in (*words, *heard[-1:]) if one is not None), None))
    return heard


def habits(starts, labels, heard, asked, known):
    """Some features' shares of each place, by name."""
    slot_length, today, here = starts[1] - starts[0], starts[asked] // DAY, heard[known]
    first = next(at for at, start in enumerate(starts) if start // DAY == today)
    sums = {}
    for slot, place in enumerate(labels[: known + 1]):
        if place is None:
            continue
        age, before = today - starts[slot] // DAY, slot - (asked - known)
        apart = (starts[slot] % DAY - starts[asked] % DAY) // slot_length
        past, weekly, weight = slot < first - 2, age % 7 == 0, math.exp(-age / 14)
        from_here = before >= 0 and heard[before] == here
        amounts = {
            ("ever", 0.25): past * weight,
            ("on_weekday", 0.25): past * weight * weekly,
            ("at_slot", 0.25): past * weight * (apart == 0),
            ("at_weekly_slot", 0.25): past * weight * (apart == 0) * weekly,
            ("from_here", 0.25): from_here * (weight if past else 1),
            ("from_here_near_slot", 1): past * from_here * (abs(apart) <= 2),
            ("from_here_at_slot", 0.5): past * from_here * (apart == 0),
            ("from_here_on_weekday", 0.5): past * from_here * (apart == 0) * weekly,
        }
        for key, amount in amounts.items():
            sums.setdefault(key, Counter())[place] += amount
    return {
        name: {place: amount / (own.total() + unseen) for place, amount in own.items()}
        for (name, unseen), own in sums.items()
    }


def usual(starts, labels, asked, known):
    """For each place, the counts by which `usual-place` ranks it."""
    apart = [
        (starts[asked] - start, place)
        for start, place in zip(starts[: known + 1], labels, strict=False)
    ]
    return {
        place: tuple(
            sum(own == place and not time % period for time, own in apart)
            for period in (7 * DAY, DAY, 1)
        )
        for place in set(labels[: known + 1]) - {None}
    }
