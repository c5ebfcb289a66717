from dataclasses import replace

import pytest

from tests.support.sites import as_worded
from tools.common.errors import SiteError
from tools.fleet.provision.claims import Claim, check, check_same
from tools.fleet.provision.session import Facts
from tools.site.doors.doors import Door

FRONT = Door(1, "front", "door-a", "", 0, None, "pi@front", None, None)
BLANK = Facts("aarch64", "3.11", "pi", True, False, None, None, None, {}, False, [])
OURS = replace(BLANK, installed=True, key="door-a", site_key="site-ours")
THEIRS = replace(OURS, key="door-b", site_key="site-theirs")


@pytest.mark.parametrize(
    ("claim", "facts"),
    [
        (Claim("back"), BLANK),
        (Claim("front"), OURS),
        (Claim("front"), replace(OURS, site_key=None)),
        (Claim("front", new_card=True), BLANK),
        (Claim("front", new_card=True), OURS),
        (Claim("back", take_over=True), THEIRS),
    ],
)
def test_what_may_be_set_up(claim, facts):
    check(claim, facts, [FRONT], ["site-ours"])


@pytest.mark.parametrize(
    ("claim", "facts", "message"),
    [
        (Claim("back"), THEIRS, "--take-over"),
        (Claim("back"), replace(THEIRS, key=None), "--take-over"),  # its daemon is stopped
        (Claim("front", new_card=True), THEIRS, "--take-over"),
        (Claim("front"), BLANK, "door replace"),
        (Claim("back", take_over=True), OURS, "already this site's door front"),
    ],
)
def test_what_may_not(claim, facts, message):
    with pytest.raises(SiteError, match=message), as_worded():
        check(claim, facts, [FRONT], ["site-ours"])


@pytest.mark.parametrize(
    "facts", [BLANK, THEIRS, replace(THEIRS, key=None), replace(OURS, key="b")]
)
def test_another_machine_at_the_address_is_neither_configured_nor_wiped(facts):
    check_same(FRONT, OURS, "site-ours")
    with pytest.raises(SiteError):
        check_same(FRONT, facts, "site-ours")
