"""A small study whose every fact is known: a split, a merge, a loner, a dead phone, odd ids."""

from samples import HOSTILE, MONDAY, association, scan

LONG = "participant-with-a-very-long-identifier-" + "x" * 60
STAYERS, LEAVERS = [f"a{n}" for n in range(8)], [f"b{n}" for n in range(6)]
HOSTS, GUESTS = [f"c{n}" for n in range(7)], [f"d{n}" for n in range(5)]
ODD = [*HOSTILE, LONG, "e0", "e1"]
LONER = "loner"
EVERYONE = [*STAYERS, *LEAVERS, *HOSTS, *GUESTS, *ODD, LONER]
DAYS, SPLIT, MERGE, WINDOW = 10, 3, 6, 2
"""The loner's phone dies two days before the end, which is a Wednesday at noon."""


def teams_on(day):
    first = [STAYERS + LEAVERS] if day < SPLIT else [STAYERS, LEAVERS]
    second = [HOSTS, GUESTS] if day < MERGE else [HOSTS + GUESTS]
    return [*first, *second, ODD, *[[LONER]] * (day < DAYS - 1)]


def room_of(team):
    return f"room of {team[0]}"


def events(days=range(DAYS)):
    made = []
    for day in days:
        for hour in range(8, 12 if day == DAYS - 1 else 17):
            time = MONDAY + 86_400 * day + 3600 * hour
            for team in teams_on(day):
                if team == [LONER] and day == DAYS - 2 and hour > 8:
                    continue
                place = "canteen" if hour == 10 and team != [LONER] else room_of(team)
                for user in team:
                    made.append(scan(user, time, *(mate for mate in team if mate != user)))
                    made.append(association(user, time, place, end=time + 3600))
    return made
