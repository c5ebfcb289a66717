"""Reception's day in Chromium, whose fake camera plays a hand."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import camera, live
from tests.support.browser import DESKTOP, PHONE, check
from tests.support.rig import Rig, until
from tests.support.web import PASSWORD
from tools.demo.hands import Hand

SCRIPT = "<script>alert(1)</script>"
STAFF = f"""Staff number,Name,Groups,Card,Status
E1,Olga Rossi,Lab,4711,Active
E2,{SCRIPT},Cleaners,,Active
E3,Émile Müller-Featherstonehaugh,Lab,4713,Sabbatsjahr-X
"""
PATIENCE = 120_000  # milliseconds. It only ends a hang: the recogniser may have to compile.


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    path = tmp_path_factory.mktemp("camera") / "hand.y4m"
    camera.film(path, drawn(1, [0]))
    return path


@pytest.fixture
def window(web, browser, film):
    def open_(role, width, **options):
        flags = camera.flags(film)
        return browser.page(web, role, width, flags=flags, permissions=["camera"], **options)

    return open_


@pytest.fixture
def gate(web, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("gate")) as rig:
        rig.start()
        live.attach(web.folder, "Side gate", rig)
        yield rig


def press(within, name):
    named = {"name": name, "exact": True}
    within.get_by_role("button", **named).or_(within.get_by_role("link", **named)).last.click()


def confirm(page, name):
    press(page, name)
    press(page.get_by_role("dialog"), name)


def shows(page, text):
    expect(page.get_by_role("main")).to_contain_text(text, timeout=PATIENCE, use_inner_text=True)


def drawn(seed, showings):
    return [camera.photograph(seed, showing) for showing in showings]


def sign_in_for_the_first_time(web, page):
    invited = web.api("admin").post("/api/accounts", json={"name": "Rita", "role": "reception"})
    page.goto(invited.json()["link"])
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    press(page, "Save and sign in")


def import_the_staff(page):
    page.goto("/people")
    shows(page, "Nobody is here yet")
    check(page, "people-empty")
    press(page, "Import")
    file = {"name": "staff.csv", "mimeType": "text/csv", "buffer": STAFF.encode()}
    page.get_by_label("Spreadsheet").set_input_files(file)
    check(page, "import")
    press(page, "Show the preview")
    shows(page, "What does “Sabbatsjahr-X” mean?")
    check(page, "import-questions")
    page.get_by_label("They are still here").check()
    press(page, "Update the preview")
    shows(page, "New groups")
    check(page, "import-preview")
    press(page, "Import")
    shows(page, "See who has no palm yet")
    press(page, "Done")
    shows(page, SCRIPT)
    check(page, "people")


def add_a_newcomer(page):
    press(page, "Add a person")
    page.get_by_label("Name").fill("Olga Rosi")
    page.get_by_label("Card number").fill("4711")
    page.get_by_label("Lab").check()
    page.get_by_label("Name").press("Enter")
    shows(page, "Is it one of these people?")
    check(page, "add")
    page.get_by_label("Name", exact=True).fill("Ada Lovelace")
    press(page, "Add")
    shows(page, "Card 4711 belongs to Olga Rossi")
    expect(page.get_by_label("Lab")).to_be_checked()
    page.get_by_label("Card number").fill("4712")
    press(page, "Add")
    shows(page, "Ada Lovelace is added")


def enrol_and_try(page, film):
    press(page, "Enrol")
    press(page, "Camera")
    page.get_by_label("They agree").check()
    camera.film(film, drawn(1, [0]))
    press(page, "Start the camera")
    shows(page, "Got 1 of 4")
    expect(page.locator("polygon.usable")).to_be_visible()
    press(page, "Stop the camera")
    check(page, "enrol")
    camera.film(film, drawn(1, range(5)))
    press(page, "Start the camera")
    shows(page, "Ada Lovelace is enrolled")
    check(page, "enrolled")
    camera.film(film, drawn(1, [6]))
    press(page, "Try it")
    shows(page, "This is Ada Lovelace")
    check(page, "try")
    camera.film(film, drawn(2, [0]))
    press(page, "Try again")
    shows(page, "It was not taken for Ada Lovelace")
    press(page, "Done")


def see_a_visitor_in_and_out(page):
    page.goto("/visitors")
    press(page, "Invite a visitor")
    page.get_by_label("Name").fill("Grace Hopper")
    check(page, "invite")
    press(page, "Invite and show the PIN")
    assert page.get_by_label("The PIN").inner_text().isdecimal()
    check(page, "pin")
    press(page, "Done")
    check(page, "visitors")
    confirm(page, "End the visit")
    shows(page, "No visitor is expected")


def unlock_and_lock_down(page, rig):
    page.goto("/")
    press(page, "Unlock Side gate")
    until(rig.pulses)
    confirm(page, "Lock down all")
    shows(page, "Locked down: Side gate")
    shows(page, "Not locked down: front")
    assert rig.status()["lockdown"]
    shows(page, "Only an admin can lift a lockdown")
    check(page, "lockdown")


def look_into_a_refusal_and_revoke(page):
    page.goto("/people")
    page.get_by_role("searchbox").fill("4712")
    page.get_by_role("searchbox").press("Enter")
    press(page, "Ada Lovelace")
    press(page, "Edit")
    page.get_by_label("Last day").fill("2090-06-30")
    press(page, "Save")
    press(page, "Why were they refused?")
    page.get_by_label("When").fill("2090-07-01T09:00")
    press(page, "Check")
    shows(page, "Their access runs only until 2090-06-30")
    check(page, "why")
    press(page, "Ada Lovelace")
    shows(page, "Palm 1, right hand")
    check(page, "person")
    confirm(page, "Revoke")
    shows(page, "not yet in force at front")
    for name in "Reinstate", "Erase", "Edit", "See the stored images":
        expect(page.get_by_text(name, exact=True)).to_have_count(0)


def reinstate_and_erase(page):
    confirm(page, "Reinstate")
    shows(page, "Ada Lovelace is reinstated")
    press(page, "See the stored images")
    expect(page.get_by_alt_text("Image 1 of")).to_have_js_property("naturalWidth", 640)
    check(page, "images")
    press(page, "Ada Lovelace")
    confirm(page, "Erase")
    shows(page, "They are erased")
    check(page, "erased")
    press(page, "Done")
    shows(page, "3 people")


@pytest.mark.parametrize(("width", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")])
def test_from_the_first_login_to_an_erasure(web, window, film, front, gate, width, scheme):
    with web.serving():
        with window(None, width, color_scheme=scheme) as page:
            page.on("dialog", lambda dialog: pytest.fail(f"a name ran as {dialog.message}"))
            sign_in_for_the_first_time(web, page)
            import_the_staff(page)
            add_a_newcomer(page)
            enrol_and_try(page, film)
            see_a_visitor_in_and_out(page)
            unlock_and_lock_down(page, gate)
            look_into_a_refusal_and_revoke(page)
            ada = page.url
        with window("admin", width, color_scheme=scheme) as page:
            page.goto(ada)
            reinstate_and_erase(page)
            page.goto("/")
            press(page, "Lift lockdown at Side gate")
            press(page.get_by_role("dialog"), "Lift lockdown")
            shows(page, "The lockdown is over at Side gate")


def test_a_real_hand_is_enrolled_but_not_through_a_poor_webcam(web, window, film, add, data):
    files = sorted((data / "coep-hands" / "001").iterdir())
    hands = [np.array(Image.open(file).convert("L")) for file in files]
    with web.serving(), window("reception", DESKTOP) as page:
        page.goto(add("Ada", consent="today") + "/enrol")
        camera.film(film, [camera.jpeg(camera.through_a_webcam(hands[0]))])
        press(page, "Start the camera")
        shows(page, "This camera shows too little")
        expect(page.locator(".shots .taken")).to_have_count(0)
        check(page, "poor-camera")
        press(page, "Stop the camera")
        camera.film(film, map(camera.jpeg, hands[:3]))
        press(page, "Start the camera")
        shows(page, "Ada is enrolled")
        camera.film(film, [camera.jpeg(hands[3])])
        press(page, "Try it")
        shows(page, "This is Ada")


def test_a_reader_guides_them_and_then_lets_them_in(web, window, add, tmp_path_factory):
    folder, hand = tmp_path_factory.mktemp("reader"), Hand(1)
    files = [folder / f"{showing}.png" for showing in range(5)]
    for showing, file in enumerate(files):
        Image.fromarray(hand.show(showing)).save(file)
    with Rig(folder) as rig:
        rig.start()
        live.attach(web.folder, "front", rig)
        with web.serving(), window("reception", PHONE) as page:
            page.goto(add("Ada") + "/enrol?way=reader")
            page.get_by_label("They agree").check()
            page.get_by_label("Hands").select_option("1")
            check(page, "reader")
            press(page, "Start")
            shows(page, "Show one hand")
            check(page, "reader-waiting")
            press(page, "Stop")
            shows(page, "it was stopped")
            until(lambda: not rig.status()["capturing"])
            press(page, "Start")
            shows(page, "Show one hand")
            for file in files[:4]:
                rig.stage.present([file])
            shows(page, "Now try it")
            rig.stage.present(files[4:])
            shows(page, "They tried it, and were recognised")
            assert "Show one hand" not in page.get_by_role("main").inner_text()
            assert len(rig.pulses()) == 1
