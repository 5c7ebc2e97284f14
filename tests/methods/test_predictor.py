from dataclasses import replace

import numpy as np
import pytest

from coterie.durations import DAY
from coterie.places.stays import UNDEFINED
from coterie.places.timeline import Timeline
from coterie.prediction.baselines import BASELINES
from coterie.prediction.crowds import usual_crowds
from coterie.prediction.features import FEATURES, GRAIN, LARGEST, features
from coterie.prediction.history import histories
from coterie.prediction.predictor import Predictor
from coterie.prediction.questions import calendar_of, every_lead, questions
from coterie.prediction.social import companions
from reference import prediction as reference
from reference.methods import naive_bayes

WEEKS = [0, 19_986, 19_993, 19_994, 19_999, 20_000]


def timeline(users, slot, days):
    """Random stays of some slots each."""
    random = np.random.default_rng(0)
    starts = (np.array(days)[:, None] * DAY + np.arange(0, DAY, slot)).ravel()
    drawn = random.integers(UNDEFINED, 4, (2, users, len(starts)), np.int32)
    since = np.where(random.random(drawn.shape) < 0.5, np.arange(len(starts)), 0)
    tables = np.take_along_axis(drawn, np.maximum.accumulate(since, axis=2), 2)
    return Timeline(slot, starts, random.random(len(starts)) < 0.8, *tables)


def plain(row, counted=True):
    return [None if place < 0 else place for place in np.where(counted, row, -1).tolist()]


def predictor(line, mates=()):
    return Predictor(line, [], list(mates), int(line.day[-1]), 0)


def last_day(line):
    return every_lead(np.flatnonzero(line.day == line.day[-1]))


@pytest.mark.parametrize("slot", [1800, 7200, DAY // 2])
@pytest.mark.parametrize("days", [[20_000], WEEKS])
def test_habits_agree_with_their_definition(slot, days):
    line, compared = timeline(1, slot, days), 0
    asked, calendar = last_day(line), calendar_of(line, len(line.starts) - 1)
    past = histories(line.places, line.closing, line.counted, calendar)
    wanted = np.ones((1, len(asked.column)), bool)
    others = companions(line, 0, 0), usual_crowds(line, calendar)
    found = features(line, calendar, *others, np.array([0]), past, asked, wanted)
    labels = plain(line.places[0], line.counted)
    heard = reference.last_heard(plain(line.places[0]), plain(line.closing[0]))
    for at in np.flatnonzero(np.diff(found.bounds)):
        rows, known = slice(*found.bounds[at : at + 2]), asked.known[at]
        assert found.places[rows][0] == heard[known]
        expected = reference.habits(line.starts.tolist(), labels, heard, asked.column[at], known)
        for name, shares in expected.items():
            own = [shares.get(place, 0) ** 0.5 for place in found.places[rows]]
            assert found.values[rows, FEATURES.index(name)] == pytest.approx(own, abs=0.002)
        compared += 1
    assert compared >= len(asked.column) // 4


@pytest.mark.parametrize(("slot", "days"), [(3600, WEEKS), (1800, [20_000]), (DAY, WEEKS)])
def test_baselines_agree_with_their_definitions(slot, days):
    line = timeline(3, slot, days)
    asked, starts = last_day(line), line.starts.tolist()
    found = predictor(line, [np.array([1, 2])]).answers(np.array([0]), asked).baselines[:, :, 0]
    labels, rows = plain(line.places[0], line.counted), [*line.calendar, *line.places[1:]]
    cases = list(zip(labels, zip(*map(plain, rows), strict=True), strict=True))
    heard = reference.last_heard(plain(line.places[0]), plain(line.closing[0]))
    for at, (column, lead, known) in enumerate(zip(*asked, strict=True)):
        guesses = dict(zip(BASELINES, found[:, :, at].tolist(), strict=True))
        given = cases[column][1] if lead == 0 else (*cases[column][1][:2], None, None)
        odds = naive_bayes(cases[: known + 1], given)
        ours = [odds[place] for place in guesses["naive-bayes"] if place >= 0]
        assert ours == pytest.approx(sorted(odds.values(), reverse=True)[:2])
        counts = reference.usual(starts, labels, column, known)
        ours = [counts[place] for place in guesses["usual-place"] if place >= 0]
        assert ours == sorted(counts.values(), reverse=True)[:2]
        assert plain(np.array(guesses["last-heard"]))[0] == [None, *heard][known + 1]


def test_an_answer_does_not_depend_on_what_else_is_asked():
    line = timeline(60, 1800, [0, 1, 2])
    own, asked = predictor(line, [np.array([user ^ 1]) for user in range(60)]), last_day(line)
    together = own.answers(np.arange(60), asked)
    for users, some in (([37], [77]), (range(3, 60, 7), range(2, len(asked.lead), 5))):
        apart = own.answers(np.array(users), questions(asked.column[some], asked.lead[some]))
        for ours, theirs in zip(vars(apart).values(), vars(together).values(), strict=True):
            assert np.array_equal(ours, theirs[..., users, :][..., some])


@pytest.mark.parametrize("cut_off", [94, 95, 96, 120])
def test_a_forecast_knows_nothing_after_its_cut_off_even_before_midnight(cut_off):
    line, everyone = timeline(20, 1800, [0, 1, 2]), np.arange(20)
    asked, later = last_day(line), np.arange(len(line.starts)) >= cut_off
    moved = (np.where(later, np.int32(9), own) for own in (line.places, line.closing))
    other = replace(line, **dict(zip(("places", "closing"), moved, strict=True)))
    ours, theirs = (predictor(one).answers(everyone, asked) for one in (line, other))
    earlier = (asked.known < cut_off) & (asked.lead > 0)
    for one, changed in zip(vars(ours).values(), vars(theirs).values(), strict=True):
        assert np.array_equal(one[..., earlier], changed[..., earlier])
    assert (ours.places[0][:, earlier] != UNDEFINED).all()
    assert (theirs.places[0][:, -1] == 9).all()


def test_the_networks_sums_are_exact_so_that_no_order_of_adding_can_change_them():
    inner = predictor(timeline(20, 1800, [0, 1, 2])).model.network.inner
    values = np.random.default_rng(0).integers(0, LARGEST / GRAIN + 1, (500, len(inner))) * GRAIN
    assert np.array_equal(values.astype(np.float32) @ inner, values @ inner)


def test_companions_are_those_who_arrive_together():
    line = timeline(12, 1800, [0, 1, 2])
    line.places[7] = line.places[2]
    found = companions(line, 0, 96)
    assert (found.users[2, 0], found.users[7, 0]) == (7, 2)
    assert found.closeness[2, 0] > 0.9 > 2 * found.closeness[2, 1] > 0
    assert (np.diff(found.closeness) <= 0).all()
