import pytest

from device.formats.members import show_id
from tests.support.made_up_site import source, visits
from tools.reports.field.history import read
from tools.reports.field.labels import Label, sheet_rows
from tools.reports.field.report import build


def played():
    """Person 3's enrolment is of no use: their palm is like nobody's."""

    def spoil(scene):
        scene.also = {"truth": None if scene.person is None else show_id(scene.person)}
        scene.person = None if scene.person == 3 else scene.person

    made = list(visits(1, 8, 14, 40, spoil))
    labels = {f"reader0-{seq}": one["truth"] for seq, (_, one) in enumerate(made, 1)}
    return made, {id_: Label(who) if who else Label(stranger="") for id_, who in labels.items()}


def test_labels_name_a_person_whom_the_logs_cannot_tell_from_a_stranger():
    made, labels = played()
    assert build(source(made))["findings"] == []
    assert [one["person"] for one in build(source(made), labels)["findings"]] == [show_id(3)]


def test_someone_whom_the_door_does_not_admit_is_not_told_to_enrol_again():
    made, labels = played()
    for _, one in made:  # she is in no gallery there
        for best in one["candidates"][:1]:
            best["person"] = show_id(4) if best["person"] == show_id(3) else best["person"]
    logs = source(made)
    logs.names = {show_id(3): "Cy"}
    logs.members = {"reader0": {show_id(other): [(0, None)] for other in range(8) if other != 3}}
    report = build(logs, labels)
    assert not any(one["kind"] == "enrolment" for one in report["findings"])
    assert report["trial"]["rates"]["fnir"]["rate"] < 0.02


def test_labelling_mostly_the_refusals_is_called_biased_and_made_up_for():
    made, labels = played()
    whole = build(source(made), labels)["trial"]
    chosen = [id_ for at, id_ in enumerate(labels) if not made[at][1]["person"] or at % 4 == 0]
    part = build(source(made), {id_: labels[id_] for id_ in chosen})["trial"]
    true = whole["rates"]["fnir"]["rate"]
    assert whole["reweighted"] is None
    assert "biased" in part["notes"][1]
    assert (
        part["rates"]["fnir"]["low"] > true == pytest.approx(part["reweighted"]["fnir"], abs=0.02)
    )


def test_a_sample_is_of_whole_visits():
    made, _ = played()
    seqs = {int(row[0].split("-")[1]) for row in sheet_rows(read(source(made)), 100, False)}
    assert 100 <= len(seqs) <= 102
    for seq in seqs - {len(made)}:
        assert (seq + 1 in seqs) or made[seq][1]["time"] - made[seq - 1][1]["time"] > 20
