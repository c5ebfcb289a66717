import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.reports.field.stats import Groups

VALUES = st.floats(-100, 100) | st.just(math.nan)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), VALUES)), st.sampled_from([0.5, 1]))
def test_a_groups_quantile_is_that_of_its_known_values(rows, level):
    first, second, values = np.array(rows).reshape(-1, 3).T
    found = Groups(first.astype(int), second.astype(int)).quantiles(values, level)[0]
    for key, quantile in zip(sorted({row[:2] for row in rows}), found, strict=True):
        known = [row[2] for row in rows if row[:2] == key and not math.isnan(row[2])]
        expected = np.quantile(known, level) if known else math.nan
        assert quantile == pytest.approx(expected, nan_ok=True)
