import numpy as np
import polars as pl

import measures as m
from coterie.durations import DAY
from coterie.groups.etcs_ties import strongest_etcs
from coterie.groups.similarity.etcs import etcs, gram
from samples import simulated


def test_rolled_sums_equal_new_ones_as_users_come_and_go():
    records = simulated(20, 9)
    day, user = (pl.col("time") - pl.col("time").min()) // DAY, pl.col("user")
    # The others go on sighting both, which counts only while the window has a report of theirs.
    records = records.filter((user != "u03") | (day < 1), (user != "u11") | (day > 6))
    rolling = m.dataset_of(records, window=6)
    for last in rolling.periods.days_with_data:
        rolled = rolling.window_ending_on(last)
        new = m.dataset_of(records, window=6).window_ending_on(last)
        assert (rolled.persistence() != new.persistence()).nnz == 0
        assert (rolled.pairs(gram) != new.pairs(gram)).nnz == 0
        whole, thinned = etcs(new.pairs(gram)).toarray(), strongest_etcs(rolled, 3).toarray()
        third = np.sort(whole)[:, -3]
        stronger = whole > np.minimum.outer(third, third) + 1e-6
        weaker = whole < np.minimum.outer(third, third) - 1e-6
        assert stronger.any()
        assert np.allclose(thinned[stronger], whole[stronger])
        assert weaker.any()
        assert not thinned[weaker].any()
