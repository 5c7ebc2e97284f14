"""The figures draw what the results hold."""

import io
from datetime import date

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.spatial.distance import pdist

import coterie
from coterie.views.flows import Flows
from planted import LEFT, OTHERS, meetings, split
from samples import MONDAY

FORMULA = r"$\nonsense{$"


def texts(figure):
    """Drawing is what would stumble over a formula."""
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return " ".join(text.get_text() for text in figure.findobj(Text)).replace("\n", " ")


def test_users_text_is_drawn_as_it_is():
    trace = coterie.read(meetings([[FORMULA, *LEFT], OTHERS], [0, 1]))
    groups = trace.groups()
    names, values = {groups[0].id: FORMULA}, {"a0": FORMULA, "c0": "_hidden"}
    assert FORMULA in texts(groups.plot_network(show_users=True))
    assert f"{FORMULA} _hidden unknown" in texts(groups.plot_network(values, FORMULA))
    assert FORMULA in texts(groups.plot_matrix(names=names))
    assert FORMULA in texts(trace.history().plot_alluvial(names=names))


def test_the_matrix_has_the_ties_in_order_of_group():
    groups = coterie.read(meetings([LEFT, OTHERS], [0])).groups()
    figure = Figure()
    assert groups.plot_matrix(ax=(ax := figure.add_subplot())) is figure
    labels = np.array([0] * 6 + [1] * 5)
    # They met in six hours running, which weighs one less.
    assert (ax.images[0].get_array() == 5 * ((labels[:, None] == labels) - np.eye(11))).all()


def test_many_groups_do_not_overlap_and_those_left_out_are_named():
    teams = [[f"{team}-{at}" for at in range(4 + team % 9)] for team in range(70)]
    trace = coterie.read(meetings(teams, [0, 1]))
    groups = trace.groups()
    ax = groups.plot_network(largest=None).axes[0]
    dots = ax.collections[-1]
    assert len(dots.get_offsets()) == len(groups.users)
    assert pdist(dots.get_offsets()).min() > dots.get_widths().max()
    assert "The 60 largest of 70 groups" in texts(groups.plot_matrix())
    assert "10 smaller groups are left out" in texts(trace.history().plot_alluvial())


def test_the_ribbons_of_a_split():
    history = coterie.read(split(), window=1).history()
    flows = Flows.of(
        history.to_polars().filter(pl.col("day").dt.day().is_in([2, 15])),
        [date(2026, 3, 2), date(2026, 3, 15)],
        None,
    )
    assert sorted((source == target, users) for _, source, target, users in flows.links) == [
        (False, 5),
        (True, 5),
        (True, 6),
    ]
    assert "3 of 14 days" in texts(history.plot_alluvial(days=3))
    with pytest.raises(coterie.InputError, match="not a day of history"):
        history.plot_alluvial(days=["2026-03-02", "2027-01-01"])


def test_overlapping_groups():
    campus = coterie.simulate(40, 12)
    groups, history = campus.groups(method="socialdbc"), campus.history(method="socialdbc")
    with pytest.raises(coterie.InputError, match="several groups"):
        groups.labels()
    assert set(groups[0].members) == {
        *np.array(groups.users)[groups.labels(overlap="largest") == 0]
    }
    for figure in (groups.plot_network(), groups.plot_matrix(), history.plot_alluvial()):
        assert "several groups" in texts(figure)
    flows = Flows.of(history.to_polars(noise=True), history.days, None)
    for (column, group), size in flows.sizes.items():
        leaving = sum(one[3] for one in flows.links if one[:2] == (column, group))
        arriving = sum(one[3] for one in flows.links if (one[0] + 1, one[2]) == (column, group))
        assert max(leaving, arriving) <= size + 1e-9


@pytest.mark.filterwarnings("ignore::coterie.TraceWarning")
def test_one_day_with_no_ties_and_no_groups():
    trace = coterie.read(pl.DataFrame({"time": MONDAY, "user": list("abc"), "peer": "x"}))
    groups = trace.groups()
    for figure in (groups.plot_network(), groups.plot_matrix(), trace.history().plot_alluvial()):
        assert "no group" in texts(figure)
        assert figure._repr_png_().startswith(b"\x89PNG")
