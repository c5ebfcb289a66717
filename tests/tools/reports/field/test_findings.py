import json
import re

import pytest

from device.formats.members import show_id
from tests.support.logbook import DAY, MONDAY
from tests.support.made_up_site import source, visits
from tools.reports.field.page import page
from tools.reports.field.report import build


def report(spoil=None, doors=3, people=20, days=14, each_day=25, **more):
    made = build(source(visits(doors, people, days, each_day, spoil, **more)))
    json.dumps(made, allow_nan=False)
    return made


def named(*arguments, **more):
    findings = report(*arguments, **more)["findings"]
    return [(one["kind"], one["door"] or one["person"]) for one in findings]


def at(door=None, days=range(99), person=..., **changes):
    def spoil(scene):
        if door in (None, scene.door) and scene.day in days and person in (..., scene.person):
            vars(scene).update(changes)

    return spoil


@pytest.mark.parametrize(
    "size",
    [(1, 1, 1, 1), (1, 3, 2, 5), (1, 4, 60, 3), (2, 500, 8, 10), (12, 40, 20, 12), (2, 60, 90, 40)],
)
def test_a_healthy_site_of_any_size_gets_no_finding(size):
    for seed in range(2):
        assert named(None, *size, seed=seed) == []


def test_too_little_data_is_not_called_healthy():
    made = report(None, 1, 3, 1, 10)
    assert not made["judged"]
    assert "Too little use" in made["notes"][0]
    assert "too little data to say" in page(made)


def test_a_door_that_has_fallen_silent_is_not_called_fine():
    made = visits(2, 20, 14, 25)
    made = build(source(one for one in made if one[0] or one[1]["time"] < MONDAY + 8 * DAY))
    assert "No hand is logged at door 0 after 2026-01-12" in made["notes"][-1]
    assert re.findall(r"door (\d)</bdi> <span.*?>(.*?)<", page(made)) == [
        ("0", "Silent lately"),
        ("1", "✓ Fine"),
    ]


def test_a_lens_that_fouls_slowly_is_named_and_its_users_are_not():
    def spoil(scene):
        if scene.door == 1:
            scene.sharpness, scene.score = 1 - 0.03 * scene.day, 1 - 0.05 * scene.day

    assert named(spoil) == named(spoil, doors=2, people=5) == [("lens", "door 1")]


def test_a_lens_that_has_been_cleaned_is_not_named():
    assert named(at(1, range(6, 13), sharpness=0.6, score=0.35)) == []


def test_a_lens_that_was_always_dirty_is_named_by_the_other_doors():
    assert named(at(2, sharpness=0.65, score=0.6)) == [("lens", "door 2")]


def test_a_lens_through_which_no_palm_is_usable_is_named():
    assert named(at(0, range(9, 14), retry="blurred", tries=1)) == [("lens", "door 0")]


def test_members_too_blurred_to_be_like_anyone_are_not_called_strangers():
    assert named(at(0, range(9, 14), sharpness=0.6, score=-0.055)) == [("lens", "door 0")]


@pytest.mark.parametrize("brightness", [0.6, 1.6])
def test_changed_light_is_named_with_its_day_and_not_called_a_dirty_lens(brightness):
    (found,) = report(at(0, range(5, 14), brightness=brightness, sharpness=0.85))["findings"]
    assert (found["kind"], found["door"], found["since"]) == ("light", "door 0", "2026-01-10")
    assert found["step"] == "selftest"
    assert "`" not in found["action"]


def test_darker_hands_or_hands_held_further_off_are_no_change_of_light():
    def newcomers(scene):
        if scene.person is not None:
            scene.person = scene.person % 10 + 10 * (scene.day > 7 and scene.person > 3)
            scene.brightness = 0.5 if scene.person >= 10 else 1

    assert named(newcomers) == named(at(0, range(7, 14), width=0.65)) == []


@pytest.mark.parametrize("score", [0.15, 0.4])
def test_a_weak_enrolment_is_named_even_if_it_is_never_recognised(score):
    assert named(at(person=7, score=score)) == [("enrolment", show_id(7))]


def test_a_weak_enrolment_that_has_not_failed_yet_is_told_as_such():
    def spoil(scene):
        if scene.person == 7:
            scene.also = {"candidates": [{"person": show_id(7), "score": 10}], "person": show_id(7)}

    (found,) = report(spoil)["findings"]
    assert found["why"].endswith("They still get in, with little to spare.")


def test_nobody_is_told_to_enrol_someone_who_has_been_revoked():
    made = list(visits(1, 20, 14, 40, at(person=7, score=0.3)))
    for hour, (revoked, findings) in enumerate([(True, 0), (False, 1)]):
        told = {"kind": "revocation", "person": show_id(7), "revoked": revoked}
        made.append((0, told | {"time": MONDAY + 14 * DAY + 3600 * hour}))
        assert len(build(source(made))["findings"]) == findings


def test_many_weak_enrolments_do_not_hide_one_another():
    def spoil(scene):
        scene.score = 0.25 if scene.person in range(2, 7) else 1

    assert named(spoil) == [("enrolment", show_id(person)) for person in range(2, 7)]


def test_someone_who_has_enrolled_again_or_had_one_bad_day_is_not_named():
    assert named(at(days=range(10), person=0, score=0.2)) == []
    assert named(at(days=[13], person=0, score=0.2)) == []


def test_a_new_model_that_scores_lower_blames_nobody():
    made = report(at(days=range(8, 14), score=0.55, also={"model": "new"}))
    assert made["findings"] == []
    assert abs(made["doors"][0]["score_drift"]) < 15


def test_scores_that_fall_at_one_door_alone_are_named():
    assert named(at(1, range(8, 14), score=0.55)) == [("scores", "door 1")]


def test_strangers_at_one_door_are_named_but_a_trials_strangers_at_all_are_not():
    def prowl(scene):
        if (scene.door, scene.day) == (2, 11) and scene.person and scene.person % 3:
            scene.person = None

    assert named(prowl) == [("strangers", "door 2")]
    assert named(strangers=0.25) == []


def test_a_poor_door_hides_neither_a_weak_enrolment_nor_strangers():
    def spoil(scene):
        scene.brightness = 0.6 if scene.day > 2 else 1
        scene.score = 0.3 if scene.person == 2 else 1
        if scene.day == 12 and scene.person and scene.person % 3:
            scene.person = None

    assert [kind for kind, _ in named(spoil, doors=1)] == ["strangers", "light", "enrolment"]


def test_days_are_local_and_a_clock_without_trust_gives_none():
    made = build(source(visits(1, 5, 1, 10), "Pacific/Auckland"))
    assert (made["first_day"], made["last_day"]) == ("2026-01-05", "2026-01-06")

    def spoil(scene):
        scene.also = {"time_trusted": False, "time": scene.day * DAY + 60 * (scene.person or 0)}
        scene.sharpness = 1 - 0.03 * scene.day

    made = report(spoil, doors=1)
    assert [day["day"] for day in made["doors"][0]["days"]] == [None]
    assert [(one["kind"], one["since"]) for one in made["findings"]] == [("lens", None)]
    assert "date unknown" in page(made)


def test_a_clock_that_was_years_ahead_and_set_back_adds_no_days():
    made = report(at(days=[3], also={"time": MONDAY + 9000 * DAY}), doors=1)
    assert (made["last_day"], made["findings"]) == ("2026-01-18", [])


def told(*incidents):
    common = {"time_trusted": True, "detail": "why"}
    made = [(0, common | {"time": MONDAY + 3600 * at} | one) for at, one in enumerate(incidents)]
    return [one["kind"] for one in build(source(made))["findings"]]


def test_only_faults_that_last_or_recur_need_doing():
    raised = {"kind": "fault", "fault": "camera", "raised": True}
    ended = raised | {"raised": False}
    assert told(raised) == told(*[raised, ended] * 3) == ["fault"]
    assert told(raised, ended) == told(raised, {"kind": "start"}) == []


def test_alarms_come_first_and_unknown_or_malformed_events_do_no_harm():
    tamper = {"kind": "alarm", "alarm": "tamper", "raised": True}
    odd = {"kind": "presentation", "decision": "granted", "reason": None, "person": "P-1"}
    events = {"kind": "gap", "cause": "damaged"}, {"kind": "new", "event": []}, odd | {"ms": 3}
    assert told(*events, odd, tamper) == ["tamper", "log_lost"]


@pytest.mark.filterwarnings("error")
def test_measures_that_no_camera_gives_are_left_out():
    absurd = {"quality": {"sharpness": 1e-40, "brightness": -3, "width": 1e-300}}
    assert named(at(days=[3, 13], person=0, also=absurd)) == []


def test_a_door_that_has_never_known_the_time_shows_no_day_of_1970():
    shown = page(build(source([(0, {"kind": "fault", "fault": "clock", "time": 5})])))
    assert "time unknown" in shown
    assert "1970" not in shown


def test_one_time_far_ahead_does_not_make_an_alarm_old():
    ahead = {"kind": "command", "time": MONDAY + 9000 * DAY}
    assert told(ahead, {"kind": "input", "event": "forced_open"}) == ["forced"]


def test_a_keypads_alarms_are_findings_and_its_refusals_are_no_palms():
    alarms = [{"kind": "alarm", "alarm": name} for name in ("guessing", "keypad_tamper")]
    assert told(*alarms) == ["tamper", "strangers"]
    wrong = {"kind": "credential", "decision": "refused", "reason": "no_match", "person": None}
    assert told(*[wrong] * 50) == []


def test_a_visit_is_its_tries_and_a_queue_is_not_one_visit():
    ada, ben = show_id(1), show_id(2)

    def tried(time, decision, person=None, like=None, score=20):
        fields = {"kind": "presentation", "time": MONDAY + time, "time_trusted": True}
        fields |= {"decision": decision, "reason": {"retry": "tilted"}.get(decision)}
        best = [{"person": person or like, "score": score}] * (decision != "retry")
        return 0, fields | {
            "person": person,
            "candidates": best,
            "threshold": 9,
            "ms": {"total": 500},
        }

    made = [tried(0, "retry"), tried(3, "refused", like=ada, score=7), tried(6, "granted", ada)]
    made += [tried(9, "refused", like=ada, score=-1), tried(12, "granted", ben), tried(99, "retry")]
    site = build(source(made))["site"]
    counts = [site[key] for key in ("visits", "stranger_visits", "first_try", "gave_up")]
    assert counts == [4, 1, 1, 1]
    assert (site["seconds_to_open"], site["retries"]) == (3.5, {"tilted": 2})


def test_prints_are_named_and_count_against_no_member():
    refused = {"decision": "refused", "reason": "print", "person": None}
    made = report(at(1, range(9, 14), person=0, tries=1, also=refused))
    (finding,) = made["findings"]
    assert (finding["kind"], finding["door"]) == ("prints", "door 1")
    assert show_id(0) in finding["why"]
    assert made["doors"][1]["refusals"]["print"] > 5
    assert "a print of a palm" in page(made)
