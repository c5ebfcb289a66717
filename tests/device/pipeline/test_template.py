import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from device.models.load import load_extractor
from device.pipeline.recipe import RECIPE
from device.pipeline.template import Template, TemplateError
from tools.demo.hands import Hand


@pytest.fixture(scope="module")
def template():
    return load_extractor().extract(Hand(1).show()).template


def test_a_template_survives_storage(template):
    restored = Template.from_bytes(template.to_bytes())
    for name, value in vars(template).items():
        np.testing.assert_array_equal(getattr(restored, name), value)


@given(st.integers(0, 2**32))
def test_every_byte_is_kept(template, seed):
    stored = template.to_bytes()
    data = stored[:8] + np.random.default_rng(seed).integers(0, 60, len(stored) - 8, "u1").tobytes()
    assert Template.from_bytes(data).to_bytes() == data


@given(st.integers(0, 5000))
def test_a_truncated_template_is_refused(template, length):
    with pytest.raises(TemplateError):
        Template.from_bytes(template.to_bytes()[:length])


def test_another_recipe_is_refused(template):
    with pytest.raises(TemplateError, match=f"recipe {RECIPE + 1}"):
        Template.from_bytes((RECIPE + 1).to_bytes(8, "little") + template.to_bytes()[8:])


def test_several_are_read_in_order_and_each_has_its_recipe_checked(template):
    first = template.to_bytes()
    second = first[:8] + bytes(len(first) - 8)
    read = Template.several_from_bytes(first + second, 2)
    assert [one.to_bytes() for one in read] == [first, second]
    assert all(one.signs.flags.aligned for one in read)
    with pytest.raises(TemplateError, match="recipe 0"):
        Template.several_from_bytes(first + bytes(len(first)), 2)
