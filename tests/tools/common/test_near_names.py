import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.common.near_names import NearNames, containing, near_among


def near(one, other):
    found = NearNames([(one, True)]).near(other)
    assert near_among(other, [(one, True)]) == found
    return found == [True]


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("Jonas Müller", "jonas_müller|JONAS MULLER|Jonas Mueller|Müller, Jonas|mueller-jonas"),
        ("Jonas Müller", "JonasMueller|jonasmüller|jmueller|J. Müller|jonas.mueller@example.com"),
        ("Jonas Müller", "Jonas Mu\u0308ller|Jonas Müller (2)|001028 Jonas Müller|Jonas|Müller"),
        ("Olga Rossi", "Olga Rosi|Olga Rossy|Ogla Rossi|Olga Rassi|Olg Rossi|Olga Maria Rossi"),
        ("Olga Rossi", "Ольга Росси|Dr. Olga Rossi|Olga Rossi-Bianchi|Rosi Olga"),
        ("Søren Strauß", "Soren Strauss|Soeren Straus"),
        ("Seán O’Brien", "Sean OBrien|sean o'brien|Sean O Brien|sean_obrien"),
        ("Łukasz Żółć", "Lukasz Zolc"),
        ("Nguyễn Văn An", "Van An Nguyen|An Nguyen"),
        ("王伟", "Wang Wei|Wei Wang"),
        ("Christopher Lee", "Chris Lee|Kristofer Lee"),
        ("Robert Chen", "Bob Chen|R. Chen"),
        ("Margaret Hall", "Peggy Hall"),
        ("Dolores", "dolores|Dolorez"),
    ],
)
def test_other_ways_to_write_a_name_are_near_it(name, spellings):
    assert [one for one in spellings.split("|") if not (near(name, one) and near(one, name))] == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Jonas Müller", "Julia Müller"),
        ("Jonas Müller", "Jonas Schmidt"),
        ("Anna Maria Rossi", "Anna Maria Bianchi"),
        ("Ada", "Ida"),
        ("Ada", "Adam"),
        ("Person 1", "Person 2"),
        ("person12", "person21"),
        ("001_a", "001_b"),
        ("Member A", "Member B"),
        ("J", "Jonas Müller"),
        ("...", "???"),
    ],
)
def test_different_names_are_not_near(one, other):
    assert not near(one, other)
    assert not near(other, one)


def test_the_closest_comes_first():
    names = ["Olga Maria Rassi", "Bo Chen", "Olga Rassi", "Rossi, Olga"]
    found = NearNames(zip(names, names, strict=True)).near("Olga Rossi")
    assert found == ["Rossi, Olga", "Olga Rassi", "Olga Maria Rassi"]


@given(st.lists(st.text("abdo 1", max_size=12), max_size=8), st.text("abdo 1", max_size=12))
def test_other_names_in_the_index_do_not_change_what_is_near(names, asked):
    found = NearNames(zip(names, names, strict=True)).near(asked)
    assert set(found) == {name for name in names if near(name, asked)}


def test_part_of_a_name_is_found_without_its_accents():
    assert containing("mull")("Jonas Müller")
    assert containing("MÜLLER jon")("Jonas Müller")
    assert not containing("jonas meier")("Jonas Müller")
    assert not containing("%")("Jonas Müller")
