"""The two grouping methods as scikit-learn estimators, for matrices that you already have."""

import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_non_negative, validate_data

from coterie.errors import InputError
from coterie.groups.block_model.communities import communities
from coterie.groups.block_model.doubt import agreement
from coterie.groups.clustering.spectral import spectral_clustering
from coterie.groups.socialdbc.density import Thresholds
from coterie.groups.socialdbc.pooled import Pool, pooled_groups
from coterie.numerics.arrays import NOISE, Floats, Ints, Matrix, groups_of
from coterie.numerics.threads import one_thread


class _Grouper(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    def _matrix(self, given: Any) -> Matrix:
        """Checked, with each row's cells in order. It may share the given one's arrays."""
        checked = validate_data(self, given, accept_sparse="csr", dtype=np.float64)
        check_non_negative(checked, type(self).__name__)
        table: Matrix = sparse.csr_array(checked)
        if not (table.has_canonical_format and table.data.all()):
            table = table.copy()
            table.sum_duplicates()
            table.eliminate_zeros()
        cells = table.data, table.indices.astype(np.int32), table.indptr.astype(np.int32)
        return sparse.csr_array(cells, table.shape)

    def _keep(self, groups: list[Ints], users: int) -> None:
        self.groups_ = _by_size(groups)
        self.labels_ = _labels(self.groups_, users)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


class BlockModel(_Grouper):
    """Find the groups in a weighted network, and how many there are. This is the method `auto`.

    It fits a degree-corrected planted partition, and keeps a group only if that shortens the
    description of the weights. So a random network has no groups.

    Parameters
    ----------
    k : int, default=None
        The number of groups, if you know it. Spectral clustering then gives the start, and the
        model only moves users, so a group that loses all its members is gone.
    random_state : int, RandomState or None, default=0
        An int is the `seed` of Coterie's settings, and gives the same groups.

    Attributes
    ----------
    labels_ : ndarray of shape (users,)
        Each user's group, numbered from the largest, or -1 for noise.
    groups_ : list of ndarray
        The rows of each group's members.
    confidence_ : ndarray of shape (users,)
        How sure each user's group is, from 0 to 1. It is 0 for noise.
    stability_ : ndarray of shape (groups,)
        Each group's mean Jaccard index with its closest match in resampled weights.
    sublabels_ : ndarray of shape (users,)
        Each user's group within their group, or -1.
    wider_labels_ : ndarray of shape (users,)
        The group of groups that each user is in, or -1.

    The last four take further searches, which are made when one is first read.

    Examples
    --------
    Two groups of four, whose members met 10 times each, and a ninth user who met no one:

    >>> weights = np.pad(np.kron(np.eye(2), np.full((4, 4), 10)), (0, 1))
    >>> BlockModel().fit(weights).labels_.tolist()
    [0, 0, 0, 0, 1, 1, 1, 1, -1]
    """

    def __init__(self, k: int | None = None, *, random_state: Any = 0) -> None:
        self.k = k
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:  # noqa: N803
        """Find the groups. `y` is ignored.

        `X` is a symmetric array, sparse matrix or data frame with a row and a column for each
        user. Its cells are counts, such as the hours in which a pair met. The diagonal is ignored.
        """
        if self.k is not None:
            check_scalar(self.k, "k", Integral, min_val=1)
        _check_same_users(X)
        weights, seed = _as_weights(self._matrix(X)), self._seed()
        start = None
        if self.k is not None:
            with one_thread():
                start = spectral_clustering(weights, self.k, seed)
        self._found = communities(weights, seed, start)
        self._keep(groups_of(self._found.labels), weights.shape[0])
        return self

    @property
    def confidence_(self) -> Floats:
        return np.asarray(agreement(self.labels_, self._found.resamples)[0] * self._found.clarity)

    @property
    def stability_(self) -> Floats:
        return agreement(self.labels_, self._found.resamples)[1]

    @property
    def sublabels_(self) -> Ints:
        return _labels(_by_size(groups_of(self._found.subgroups)), len(self.labels_))

    @property
    def wider_labels_(self) -> Ints:
        return _labels(_by_size(groups_of(self._found.wider)), len(self.labels_))

    def _seed(self) -> int:
        random = check_random_state(self.random_state)
        is_seed = isinstance(self.random_state, Integral)
        return int(self.random_state if is_seed else random.randint(2**31 - 1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        return tags


class SocialDBC(_Grouper):
    """Find overlapping groups of users who make the same visits (Eldaw 2019, section 7.5).

    Every pair in a group is close, so unlike DBSCAN it forms no chains. This is the thesis's form,
    over all visits at once. The method `socialdbc` on a trace goes by weekly sessions, for which it
    needs times. Neither is random.

    Parameters
    ----------
    epsilon : float, default=0.5
        The greatest Jaccard distance between two members' visits, from 0 and below 1.
    min_joint_visits : int, default=2
        The days on which each pair of members must have shared a visit.
    min_group_size : int, default=3
    min_points : int, default=2
        A group grows only from a user with so many within `epsilon`, themselves included.

    Attributes
    ----------
    groups_ : list of ndarray
        The rows of each group's members, the largest group first. A user may be in several.
    labels_ : ndarray of shape (users,)
        The position in `groups_` of each user's first, and so largest, group, or -1 for noise.
        Where groups overlap this leaves memberships out, and some position may label no one.

    Examples
    --------
    User 2 goes to the first two sessions with users 0 and 1, and to the next two with 3 and 4:

    >>> visits = [[1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 1, 1], [0, 0, 1, 1], [0, 0, 1, 1]]
    >>> model = SocialDBC().fit(visits)
    >>> [group.tolist() for group in model.groups_], model.labels_.tolist()
    ([[0, 1, 2], [2, 3, 4]], [0, 0, 0, 1, 1])
    """

    def __init__(
        self,
        epsilon: float = 0.5,
        *,
        min_joint_visits: int = 2,
        min_group_size: int = 3,
        min_points: int = 2,
    ) -> None:
        self.epsilon = epsilon
        self.min_joint_visits = min_joint_visits
        self.min_group_size = min_group_size
        self.min_points = min_points

    def fit(self, X: Any, y: None = None, *, days: Any = None) -> Self:  # noqa: N803
        """Find the groups. `y` is ignored.

        `X` is an array, sparse matrix or data frame with a row for each user and a column for each
        possible visit, such as a place in one hour. Any value above 0 is a visit. `days` gives each
        column's day; without it, each column counts as a day of its own.
        """
        thresholds = Thresholds(
            check_scalar(
                self.epsilon, "epsilon", Real, min_val=0, max_val=1, include_boundaries="left"
            ),
            check_scalar(self.min_joint_visits, "min_joint_visits", Integral, min_val=1),
            check_scalar(self.min_group_size, "min_group_size", Integral, min_val=2),
            check_scalar(self.min_points, "min_points", Integral, min_val=1),
        )
        visits = (self._matrix(X) > 0).astype(int)
        users, columns = visits.shape
        days = np.arange(columns) if days is None else np.asarray(days)
        if days.shape != (columns,):
            raise InputError(f"`days` needs one day for each of the {columns} columns of X.")
        pool = Pool(visits, np.unique(days, return_inverse=True)[1])
        self._keep(pooled_groups(pool, thresholds), users)
        return self


def _by_size(groups: list[Ints]) -> list[Ints]:
    return sorted(groups, key=lambda members: (-len(members), members.tolist()))


def _labels(groups: list[Ints], users: int) -> Ints:
    """The position of each user's first group."""
    labels = np.full(users, NOISE)
    for label, members in reversed(list(enumerate(groups))):
        labels[members] = label
    return labels


def _check_same_users(frame: Any) -> None:
    """A pandas frame may have the same names in another order, or others where rows are missing."""
    if not (hasattr(frame, "index") and hasattr(frame, "columns")):
        return
    rows, columns = list(map(str, frame.index)), list(map(str, frame.columns))
    unnamed = list(map(str, range(len(rows)))) in (rows, columns) and set(rows) != set(columns)
    if len(rows) == len(columns) and rows != columns and not unnamed:
        raise InputError("The frame's rows and columns must name the same users in the same order.")


def _as_weights(table: Matrix) -> Matrix:
    if table.shape[0] != table.shape[1]:
        raise InputError(
            f"X must be square, with a row and a column for each user, but its shape is "
            f"{table.shape}. Pivot a list of pairs first."
        )
    # Far quicker than transposing: only a symmetric matrix is the same from both sides.
    probe = np.random.default_rng(0).uniform(1, 2, table.shape[0])
    if not np.allclose(table @ probe, table.T @ probe, rtol=1e-7, atol=0):
        if abs(table - table.T).max() > 1e-6 * table.max():
            raise InputError("X must be symmetric. For counts that have a direction, give X + X.T.")
        table = sparse.csr_array((table + table.T) / 2)
    if (diagonal := table.diagonal()).any():
        table = sparse.csr_array(table - sparse.diags_array(diagonal))
    if 2 * np.count_nonzero(table.data < 1) > table.nnz:
        warnings.warn(
            "Most weights are below 1. BlockModel reads them as counts of meetings, so shares or "
            "similarities are weak evidence and may give no groups.",
            stacklevel=3,
        )
    return table
