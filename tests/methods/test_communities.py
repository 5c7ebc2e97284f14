import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

from coterie.groups.block_model.communities import communities
from coterie.groups.block_model.doubt import agreement
from coterie.groups.block_model.model import Model
from coterie.groups.block_model.network import Network
from coterie.groups.block_model.steadying import steadied
from coterie.groups.clustering.som import schedule, som
from coterie.numerics.arrays import NOISE, contracted, groups_of, matrix
from reference import methods as reference


def planted(sizes, inside=4.0, between=0.05, seed=0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    upper = np.triu(
        np.random.default_rng(seed).poisson(np.where(labels == labels[:, None], inside, between)), 1
    )
    return upper + upper.T, labels


@pytest.mark.parametrize("sizes", [(10, 10, 10), (4, 9, 30)])
def test_the_description_length_agrees_with_a_sum_over_all_pairs(sizes):
    weights, labels = planted(sizes, inside=20, between=3)
    saving = Model.of(Network.of(sparse.csr_array(weights)), labels).best_saving(2.0)
    assert saving == pytest.approx(
        reference.description_saving(weights.tolist(), labels.tolist(), 2.0), abs=0.5
    )


@pytest.mark.parametrize("sizes", [(4, 4), (4, 5, 8, 30, 200), (5,) * 100])
def test_small_and_large_groups_are_found_side_by_side(sizes):
    weights, _ = planted(sizes, inside=8, between=0.02)
    found = communities(sparse.csr_array(weights), 0)
    assert sorted(map(len, groups_of(found.labels))) == sorted(sizes)


def test_someone_between_two_groups_has_less_confidence_and_someone_barely_seen_is_noise():
    weights = np.pad(planted((12, 12))[0], (0, 3))
    weights[24, [0, 1, 12, 13]] = weights[25, 0] = 1
    found = communities(sparse.csr_array(np.maximum(weights, weights.T)), 0)
    confidence = agreement(found.labels, found.resamples)[0] * found.clarity
    assert confidence[24] < 0.8 < confidence[:24].min()
    assert np.flatnonzero(found.labels == NOISE).tolist() == [25, 26]


@pytest.mark.parametrize(
    "weights",
    [np.zeros((3, 3)), 1 - np.eye(2), 5 - 5 * np.eye(12)],
    ids=["nothing", "a pair", "all alike"],
)
def test_without_structure_there_are_no_groups(weights):
    assert groups_of(communities(sparse.csr_array(weights), 0).labels) == []


def test_the_compiled_steps_agree_with_matrix_products():
    weights, random = planted((9, 14, 20), inside=1, between=0.4)[0], np.random.default_rng(0)
    network = Network.of(sparse.csr_array(weights))
    labels, _ = network.moved(2, random)
    expected, groups = contracted(sparse.csr_array(weights), labels), network.contracted(labels)
    assert (groups.matrix() + np.diag(groups.sums.inside) == expected.toarray()).all()
    gains = weights - 2 * network.totals.scale * np.outer(*[network.sums.strength] * 2)
    np.fill_diagonal(gains, 0)
    # The last sweep looks only near those who moved, so a second call must settle the rest.
    while (step := network.moved(2, random, labels))[1]:
        labels = step[0]
    members = np.eye(labels.max() + 1)[labels]
    pull = np.where((weights @ members > 0) | (members > 0), gains @ members, -np.inf)
    np.testing.assert_allclose(pull[np.arange(43), labels], pull.max(axis=1), atol=1e-4)


def ties(user, other, values, users):
    upper = matrix(user[user != other], other[user != other], values[user != other], (users, users))
    return upper + upper.T


def test_faint_groups_are_found_where_most_ties_leave_them():
    random, user = np.random.default_rng(0), np.repeat(np.arange(2000), 10)
    mate = user // 40 * 40 + random.integers(0, 40, len(user))
    other = np.where(random.random(len(user)) < 0.65, random.integers(0, 2000, len(user)), mate)
    found = communities(ties(user, other, np.ones(len(user)), 2000), 0)
    assert adjusted_mutual_info_score(np.arange(2000) // 40, found.labels) > 0.9


@pytest.mark.parametrize("users", [30, 200, 2000])
@pytest.mark.parametrize("each", [1, 2, 10])
@pytest.mark.parametrize("kind", ["even", "some are busier", "some pairs are closer"])
def test_random_ties_have_no_groups(users, each, kind):
    random = np.random.default_rng(users + each)
    busy = random.lognormal(0, kind == "some are busier", users)
    user, other = random.choice(users, (2, users * each), p=busy / busy.sum())
    counts = random.geometric(0.2 if kind == "some pairs are closer" else 1, len(user))
    assert groups_of(communities(ties(user, other, counts, users), 0).labels) == []


@pytest.mark.parametrize(("between_teams", "groups"), [(0.5, 16), (4, 4)])
def test_teams_in_departments_give_both_levels_whichever_is_the_plainer(between_teams, groups):
    team, random = np.arange(160) // 10, np.random.default_rng(0)
    near = np.where(team[:, None] // 4 == team // 4, between_teams, 0.05)
    upper = np.triu(random.poisson(np.where(team[:, None] == team, 8, near)), 1)
    found = communities(sparse.csr_array(upper + upper.T), 0)
    levels = (found.labels, found.wider) if groups == 16 else (found.subgroups, found.labels)
    for ours, true in zip(levels, (team, team // 4), strict=True):
        assert adjusted_mutual_info_score(true, ours) == pytest.approx(1)


def test_plain_groups_have_no_other_levels():
    found = communities(sparse.csr_array(planted((12, 20, 30, 15, 40, 9), between=0.3)[0]), 0)
    assert len(groups_of(found.labels)) == 6
    assert {*found.subgroups, *found.wider} == {NOISE}


@pytest.mark.parametrize(
    ("before", "today"),
    [
        ("aaaaaabbb", "aaacccbbb"),
        ("aaacccbbb", "aaaaaabbb"),
        ("aaaaaabbb", "aaaaabbbb"),
        ("aaaaaabbb", "aaaaa-bbb"),
        ("aaaaaabbb", "aaaaaa---"),
    ],
    ids=["split", "merge", "move", "leave", "death"],
)
def test_a_change_is_made_only_if_nearly_all_resamples_bear_it_out(before, today):
    def members(labels):
        return sorted(group.tolist() for group in groups_of(labels))

    before, today = (np.array(["-abc".index(one) - 1 for one in own]) for own in (before, today))
    for agreeing, expected in ((6, before), (9, today)):
        resamples = np.array([today] * agreeing + [before] * (10 - agreeing))
        assert members(steadied(today, resamples, before)) == members(expected)


def test_newcomers_go_where_today_puts_them_however_unsure():
    today, before = np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, NOISE, NOISE, 1, 1])
    assert steadied(today, np.array([today, before]), before).tolist() == today.tolist()


def test_the_map_agrees_with_the_textbook_steps():
    rows = planted((5, 6, 7), between=1)[0] / 8
    random, (rates, widths) = np.random.default_rng(3), schedule(18, 3)
    neurons = rows[random.choice(18, 3, replace=False)].tolist()
    expected = reference.som(rows.tolist(), neurons, random.choice(18, len(rates)), rates, widths)
    assert som(sparse.csr_array(rows), 3, 3).tolist() == expected
    assert len(set(expected)) == 3
