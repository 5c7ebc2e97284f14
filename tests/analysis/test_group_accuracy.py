from statistics import mean

import polars as pl
import pytest

import measures as m
import trust
from coterie.groups.verdict import verdict
from coterie_replay.campus import Campus
from coterie_replay.simulator import Simulator

pytestmark = pytest.mark.slow
CAMPUS = Campus(150, 28, 21, stable=True)


@pytest.fixture(scope="module")
def towers():
    return pl.concat(m.stream_of(CAMPUS, False))


def test_auto_finds_the_labelled_groups_without_k(data):
    traces = [m.labelled_trace(data, name) for name in m.LABELLED]
    scores = [m.ami(m.found_in(dataset), true) for dataset, true in traces]
    assert mean(scores) >= 0.955
    assert min(scores) >= 0.87


@pytest.mark.parametrize(("users", "largest"), [(50, 20), (800, 200)])
@pytest.mark.parametrize("scans", [True, False], ids=["from scans", "from towers"])
def test_auto_finds_simulated_teams(users, largest, scans):
    campus = Campus(users, 5, 22, (4, largest), stable=True)
    dataset, true = m.dataset_of(m.stream_of(campus, scans)), m.true_groups(campus, "team")
    assert m.ami(m.found_in(dataset), true) >= 0.95


def test_auto_places_those_who_never_scan_by_their_visits(towers):
    silent = CAMPUS.names[::3]
    scans = pl.concat(m.stream_of(CAMPUS, True)).filter(
        ~pl.col("user").is_in(silent), ~pl.col("peer").is_in(silent)
    )
    true = m.true_groups(CAMPUS, "team")
    assert m.ami(m.found_in(m.dataset_of(pl.concat([scans, towers]))), true) >= 0.95


def test_auto_takes_k_when_it_is_given(towers):
    assert len(m.found_in(m.dataset_of(towers), k=5)) == 5


@pytest.mark.parametrize(
    ("users", "contacts"), [(20, 40), (100, 300), (100, 100_000), (1500, 8000)]
)
def test_random_contacts_have_no_groups(users, contacts):
    assert m.found_in(m.dataset_of(m.random_contacts(users, contacts, 1))) == []


@pytest.fixture(scope="module")
def school(data):
    return trust.labelled_records(data, "Primary school")


def test_a_school_is_sure_and_stable_and_a_conference_is_said_not_to_be(data, school):
    classes = trust.auto(m.dataset_of(school[0]))
    assert trust.sure_share(classes) >= 0.9
    assert verdict("auto", classes, 242)["notice"] is None
    records = trust.records_of(next(data.glob("sociopatterns/ht2009*")))
    groups, other = (trust.auto(m.dataset_of(records, seed=seed)) for seed in (0, 1))
    assert "little stable structure" in verdict("auto", groups, 113)["notice"]
    pairs, together = trust.sure_pairs(groups, [group.members for group in other])
    assert together >= 0.9 * pairs


def test_the_first_hour_and_a_thin_sample_of_a_school_give_its_classes(school):
    for how in ({"hours": 1}, {"enrolled": 0.5, "one_in": 15}):
        dataset = m.dataset_of(trust.thinned(school[0], 0, **how))
        assert m.ami(m.found_in(dataset), trust.present(school[1], dataset)) >= 0.8


def test_with_few_scans_the_sure_are_right_and_shared_rooms_place_the_rest():
    campus = Campus(300, 1, 24, stable=True)
    records = trust.thinned(pl.concat(Simulator(campus).hours()), 0, 0.5, 48, step=300)
    scans = m.dataset_of(records.filter("scan"))
    true, groups = trust.present(m.true_groups(campus, "team"), scans), trust.auto(scans)
    pairs, together = trust.sure_pairs(groups, true)
    assert together >= 0.9 * pairs > 0
    alone = m.ami([group.members for group in groups], true)
    assert m.ami(m.found_in(m.dataset_of(records)), true) > alone


def test_planted_merges_and_splits_are_reported_within_the_window():
    outcomes = m.reported_changes(Campus(400, 38, 23), 14)
    assert len(outcomes) >= 5
    assert mean(outcomes) >= 0.9


def test_a_stable_population_keeps_its_groups():
    assert mean(m.daily_churn(m.dataset_of(m.stream_of(CAMPUS, True), window=14), 2)) < 0.01
