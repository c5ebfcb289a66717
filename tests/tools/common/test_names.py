import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.common.errors import SiteError
from tools.common.names import clean_name, parse_id, show_id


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
