import io

import numpy as np
import pytest
from PIL import Image

from device.models.load import default_model
from tests.support.camera import jpeg, photograph, through_a_webcam
from tools.services.subject_export import audit_trail
from tools.site.palms import rating, summaries
from tools.site.palms.model import save_model

ADA, BO = 1, 2


@pytest.fixture
def enrol(web, desk):
    def run(path, photographs, **terms):
        files = [("images", (f"{n}.jpg", one)) for n, one in enumerate(photographs)]
        return web.finished(desk, desk.post(f"/api{path}/palms", files=files, data=terms))

    return run


def shots(seed, **side):
    return [photograph(seed, showing, **side) for showing in range(3)]


def send(client, action, image, **data):
    return client.post(f"/api/palms/{action}", files={"image": ("a.jpg", image)}, data=data)


def test_a_palm_is_enrolled_with_consent_and_under_one_name(web, desk, add, enrol):
    ada, bo = add("Ada"), add("Bo")
    refused = desk.post(f"/api{ada}/palms", files={"images": ("a.jpg", photograph(ADA, 0))})
    assert refused.json()["remedy"] == "confirm_consent"
    assert "0.jpg: not a JPEG" in enrol(ada, [b"junk"], consent=True)["problem"]["message"]
    done = enrol(ada, [*shots(ADA), b"junk"], consent=True)["result"]
    assert [palm["images"] for palm in done["palms"]] == [3]
    assert done["set_aside"][0].startswith("3.jpg: not a JPEG")
    assert desk.get(f"/api{ada}").json()["consent"]
    desk.post(f"/api{ada}/revoke")
    assert "already enrolled as Ada" in enrol(bo, shots(ADA), consent=True)["problem"]["message"]
    assert "revoked" in enrol(ada, shots(BO), replace_palm=1)["problem"]["message"]
    assert send(desk, "try", photograph(ADA, 3)).json()["decision"] == "revoked"


def test_a_try_says_who_it_is_and_keeps_nothing(web, desk, add, enrol):
    enrol(add("Ada"), shots(ADA), consent=True)

    def stored():
        with web.actor() as actor:
            tables = [line for line in actor.store.db.iterdump() if '"tokens"' not in line]
            files = sorted(web.folder.rglob("*"))
        return tables, files, len(web.console.jobs._jobs)

    before = stored()
    ada, stranger = (send(desk, "try", photograph(seed, 3)).json() for seed in (ADA, BO))
    assert (ada["decision"], ada["person"]["name"]) == ("match", "Ada")
    assert (stranger["decision"], stranger["person"]) == ("no_match", None)
    assert stranger["score"] < ada["threshold"] < ada["score"]
    wall = send(desk, "try", jpeg(np.full((480, 640), 128, np.uint8))).json()
    assert wall["advice"].startswith("No hand found")
    assert send(desk, "try", b"junk").status_code == 422
    assert stored() == before


def test_live_advice_keeps_no_poor_frame_that_an_upload_could_use(desk, monkeypatch):
    for name in "FAIR_DETAIL", "GOOD_DETAIL":
        monkeypatch.setattr(rating, name, np.inf)
    look = send(desk, "look", photograph(ADA, 0)).json()
    assert (look["usable"], look["grade"], look["keep"]) == (True, "poor", False)


def test_live_advice_outlines_the_palm_and_keeps_each_pose_once(desk):
    first = send(desk, "look", photograph(ADA, 0)).json()
    assert first["keep"]
    assert np.shape(first["outline"]) == (4, 2)
    assert 0 < np.min(first["outline"]) < np.max(first["outline"]) < 1
    again, other = (send(desk, "look", photograph(ADA, n), kept=first["pose"]) for n in (0, 1))
    assert (again.json()["usable"], again.json()["keep"], other.json()["keep"]) == (
        True,
        False,
        True,
    )
    for junk in "AAAA", "?":
        assert send(desk, "look", photograph(ADA, 0), kept=junk).status_code == 422


def test_a_poor_camera_is_told_so_and_enrols_nobody(desk, add, enrol, data):
    sharp = np.array(Image.open(data / "coep-hands" / "001" / "s1_01.jpg").convert("L"))
    frames, ada = [jpeg(through_a_webcam(sharp))], add("Ada")
    assert "Too little detail" in send(desk, "look", frames[0]).json()["advice"]
    assert "too little detail" in enrol(ada, frames, consent=True)["problem"]["message"]
    assert desk.get(f"/api{ada}").json()["palms"] == []


def test_an_image_is_shown_only_as_its_owners_and_the_trail_says_who_looked(web, desk, add, enrol):
    ada, bo, admin = add("Ada"), add("Bo"), web.client("admin")
    enrol(ada, shots(ADA) + shots(ADA, left=True), consent=True)
    ids = [one["id"] for one in desk.get(f"/api{ada}").json()["palms"][0]["images"]]
    for image in ids:
        assert Image.open(io.BytesIO(admin.get(f"/api{ada}/images/{image}").content)).size == (
            640,
            480,
        )
    assert admin.get(f"/api{bo}/images/{ids[0]}").status_code == 404
    with web.actor() as actor:
        trail = audit_trail(actor, "Ada", None, None)
    assert [one["operator"] for one in trail if one["action"] == "view images"] == ["Alice Admin"]
    assert [desk.delete(f"/api{ada}/palms/{n}").status_code for n in (2, 1)] == [204, 409]


def test_tries_share_one_gallery_which_follows_the_site(web, desk, add, enrol, monkeypatch):
    def decision():
        return send(desk, "try", photograph(ADA, 3)).json()["decision"]

    ada = add("Ada")
    assert decision() == "no_match"
    enrol(ada, shots(ADA), consent=True)
    assert decision() == "match"
    with monkeypatch.context() as patch:
        patch.setattr(summaries, "load", None)
        desk.post(f"/api{ada}/revoke")
        assert decision() == "revoked"
    before = web.console.search._search
    with web.actor() as actor:
        save_model(actor.store, default_model())
    assert decision() == "revoked"
    assert web.console.search._search is not before
    web.api("admin").delete(f"/api{ada}")
    assert web.console.search._search is None
    assert decision() == "no_match"
