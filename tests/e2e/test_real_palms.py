import json
import shutil

import pytest

from tools.research.datasets import COEP, TONGJI, list_palms


@pytest.mark.parametrize(("dataset", "options"), [(TONGJI, ["--cropped"]), (COEP, [])])
def test_members_are_let_in_and_strangers_are_not(run, data, tmp_path, dataset, options):
    palms = [palm for palm in list_palms(data, dataset) if palm.probes][:24]
    members = {palm.person.split("/")[1] for palm in palms if palm.fold == 0}
    probes = {}
    for palm in palms:
        name = palm.person.split("/")[1]
        probes |= {str(image): name if name in members else None for image in palm.probes[:2]}
        if name in members:
            (own := tmp_path / "staff" / name).mkdir(parents=True, exist_ok=True)
            for image in palm.enrolled:
                shutil.copy(image, own / f"{palm.name}-{image.name}")

    run("enroll", "--from", "staff", *options)
    for trained in (False, True):
        if trained:
            run("train")
        lines = map(json.loads, run("identify", "--json", *options, *probes, status=1).splitlines())
        found = {line["image"]: line["person"] for line in lines}
        assert list(found) == list(probes)
        assert all(found[image] in (name, None) for image, name in probes.items())
        assert sum(found[image] != name for image, name in probes.items()) <= 1
