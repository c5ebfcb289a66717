from dataclasses import replace

import numpy as np

from device.pipeline.locate.locator import Locator
from device.pipeline.recipe import RECIPE
from tools.site.palms import templates


def test_a_site_enrolled_under_an_earlier_locator_needs_no_new_images(
    palmgate, photo, photos, monkeypatch
):
    locate = Locator.locate

    def earlier(self, frame, **options):
        """Its crops lie another way up, so none of its templates could match today's."""
        crop = locate(self, frame, **options)
        return replace(crop, pixels=np.rot90(crop.pixels).copy(), skin=np.rot90(crop.skin).copy())

    with monkeypatch.context() as then:
        then.setattr(Locator, "locate", earlier)
        then.setattr(templates, "RECIPE", RECIPE - 1)
        palmgate("enroll", "Ada", *photos("1R"))
        palmgate("enroll", "Ben", *photos("2L"))
    with monkeypatch.context() as unnoticed:
        unnoticed.setattr(templates, "RECIPE", RECIPE - 1)
        assert palmgate.who(photo("1R", 3)) == [None]
    old = set(palmgate.sql("SELECT data FROM templates"))

    assert palmgate.who(photo("1R", 3), photo("2L", 3), photo("3R")) == ["Ada", "Ben", None]
    assert palmgate.sql("SELECT recipe FROM templates") == [(RECIPE,)] * 6
    assert old.isdisjoint(palmgate.sql("SELECT data FROM templates"))
