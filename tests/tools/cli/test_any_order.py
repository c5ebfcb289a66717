"""No door admits a revoked person while the site says that it doesn't, whatever came before.

For a longer run: PALMGATE_WALKS=100 pytest tests/tools/cli/test_any_order.py
"""

import os

import pytest

from tests.support import benched
from tests.support.any_order import Walk

WALKS, STEPS = int(os.environ.get("PALMGATE_WALKS", "4")), 60
fleet = benched.fleet


@pytest.mark.parametrize("seed", range(WALKS))
def test_the_site_never_vouches_for_a_door_wrongly_and_rights_never_widen_unasked(fleet, seed):
    Walk(fleet, seed).run(STEPS)
