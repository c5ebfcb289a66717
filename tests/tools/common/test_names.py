import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.common.errors import SiteError
from tools.common.names import clean_name, new_name, parse_id, show_id


@given(st.integers(0, 2**40 - 1))
def test_an_id_reads_back_in_either_case(person):
    assert parse_id(show_id(person)) == parse_id(show_id(person).lower()) == person


def test_a_name_has_one_spelling():
    assert clean_name(" Zoe\u0308 ") == "Zo\u00eb"
    assert clean_name("علی\u200cرضا") == "علی\u200cرضا"


@pytest.mark.parametrize(
    "name", ["", " ", "\u200b", "a\nb", "\x1b[2J", "x" * 201, "P-0123456789", "\udce9"]
)
def test_what_cannot_be_a_name_is_refused(name):
    with pytest.raises(SiteError):
        clean_name(name)


@pytest.mark.parametrize("control", [*range(0x202A, 0x202F), *range(0x2066, 0x206A)])
def test_only_a_new_name_is_refused_for_reordering_text(control):
    name = f"Ada{chr(control)}"
    assert clean_name(name) == name
    with pytest.raises(SiteError, match=f"{control:04X}"):
        new_name(name)


@pytest.mark.parametrize("name", ["علی\u200cرضا", "ه\u200d. احمد\u061c", "דָּוִד (2)\u200f"])
def test_a_new_name_keeps_its_joiners_and_direction_marks(name):
    assert new_name(name) == unicodedata.normalize("NFC", name)
