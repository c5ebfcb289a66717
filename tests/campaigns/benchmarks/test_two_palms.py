import pytest

from tests.campaigns.benchmarks.two_palms import SETS, measure


@pytest.mark.parametrize("name", SETS)
def test_a_second_real_palm_is_seen_only_where_there_is_one(data, name):
    singles, pairs = measure(data / name, 8)
    assert (singles, pairs) == ({False: 8}, {True: 4})
