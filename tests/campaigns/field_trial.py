"""`python -m tests.campaigns.field_trial DATA`: is the report right about what was played?

The page is left in build/field-trial.html.
"""

import argparse
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from device.formats import control
from tests.campaigns import field_trial_million as million
from tests.campaigns import field_trial_play as played
from tests.campaigns.field_trial_browser import CHROMIUM, look
from tests.support.rig import HURRIED, ROOT, Rig
from tests.support.sshd import Sshd
from tools.site.db.store import Store
from tools.site.doors import doors

OFFLINE = played.DIMMED  # its log travels as a file


class Site:
    def __init__(self, folder, environment=()):
        self.folder = folder
        self.environment = million.INSTALLED | dict(environment)

    def __call__(self, *arguments, site="site"):
        command = [sys.executable, "-m", "tools.cli", "--site", site, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def listed(self, *arguments, **where):
        return [json.loads(line) for line in self(*arguments, "--json", **where).splitlines()]


def run_doors(cast, folder):
    """Returns the attempts, and how often each door's relay was worked."""
    with ExitStack() as stack:
        sshd = stack.enter_context(Sshd(folder / "sshd"))
        palmgate, rigs = Site(folder, sshd.environment), {}
        palmgate("init", "site")
        palmgate("door", "time-zone", played.ZONE.key)
        cast.write_enrolment(folder / "enrolment")
        palmgate("enroll", "--from", "enrolment", "--cropped")
        for number, name in enumerate(played.DOORS):
            config = f'output = "relay"\nobserve_only = {json.dumps(name == played.OBSERVING)}'
            rig = rigs[name] = stack.enter_context(Rig(folder / f"{number}", config, ["--cropped"]))
            file = rig.folder / "door.toml"
            file.write_text(file.read_text().replace("trust_system = true", "trust_system = false"))
            pairing = palmgate("door", "pair", name, rig.start(HURRIED)["key"])
            rig.ask(control.Pair(site_key=pairing.split()[-1]))
            palmgate("door", "gallery", name, rig.folder / "gallery")
            rig.command("install", rig.folder / "gallery")
            if name != OFFLINE:
                with Store(folder / "site") as store:
                    doors.set_address(store, doors.find(store, name), sshd.serve(name, rig))
        palmgate("logs", "pull")  # so that the second pull has to go on from here
        with ThreadPoolExecutor(len(rigs)) as pool:
            days = list(pool.map(lambda name: played.play(cast, name, rigs[name]), rigs))
        palmgate("logs", "pull")
        (folder / "printed.jsonl").write_text(rigs[OFFLINE].command("log"))
        palmgate("logs", "import", "printed.jsonl")
        palmgate("logs", "verify")
        pulses = {name: len(rig.pulses()) for name, rig in rigs.items()}
    return [attempt for attempts in days for attempt in attempts], pulses


def true_counts(attempts, ids):
    """From what was played and what each daemon answered at the time."""
    usable = [one for one in attempts if one.event["decision"] != "retry"]
    endings = list({(one.door, one.visit): one for one in attempts}.values())

    def count(trials, member, wrong=lambda one: one.event["person"] != ids.get(one.who)):
        trials = [one for one in trials if (one.who in ids) == member]
        return sum(map(wrong, trials)), len(trials)

    return {
        "failure_to_acquire": (len(attempts) - len(usable), len(attempts)),
        "fnir": count(usable, True),
        "misidentified": count(usable, True, lambda a: a.event["person"] not in (None, ids[a.who])),
        "fpir": count(usable, False),
        "transaction_fnir": count(endings, True),
        "transaction_fpir": count(endings, False),
    }


def fill_in(sheet, attempts, spelling):
    """And save it as a German Excel would."""
    who = {one.event["id"]: spelling.get(one.who, one.who) for one in attempts}
    header, *rows = csv.reader(sheet.read_text("utf-8-sig").splitlines())
    with sheet.open("w", encoding="cp1252", newline="") as file:
        rows = [[*row[:3], who[row[0]], ""] for row in rows]
        csv.writer(file, delimiter=";").writerows([["Field trial"], [], header, *rows])


def checks(folder, attempts, pulses):
    palmgate = Site(folder)
    ids = {one["name"]: one["id"] for one in palmgate.listed("people")}
    (report,) = palmgate.listed("report")
    found = {(one["kind"], one["door"] or one["person"]): one for one in report["findings"]}
    expected = {
        ("lens", played.BLURRED): "the door that was blurred gradually",
        ("light", played.DIMMED): "the door whose light was dimmed",
        **{("enrolment", ids[who]): "a person enrolled badly" for who in played.BADLY_ENROLLED},
        ("strangers", played.PROWLED): "the door that strangers tried",
    }
    for key, what in expected.items():
        yield key in found, f"names {what}: {found.get(key, {}).get('why')}"
    others = [one["title"] for key, one in found.items() if key not in expected]
    judged = all(door["judged"] for door in report["doors"])
    yield judged and not others, f"names nothing else, at two healthy doors or anywhere: {others}"
    yield report["trial"] is None, "gives no error rate without labels"

    use = {
        (d["door"], day["day"]): day["presentations"] for d in report["doors"] for day in d["days"]
    }
    true_use = Counter((one.door, one.day.isoformat()) for one in attempts)
    yield +Counter(use) == true_use, f"counts all {len(attempts)} presentations, by door and day"
    opened = {d["door"]: d["granted"] * (not d["observed_only"]) for d in report["doors"]}
    yield opened == pulses, f"its grants are the relays' {sum(pulses.values())} pulses"

    palmgate("logs", "export", "export.jsonl")
    export = (folder / "export.jsonl").read_text()
    names = [name for name in (*ids, *played.DOORS) if f'"{json.dumps(name)[1:]}' in export]
    yield not names, f"the export holds no name: {names}"
    truth = true_counts(attempts, ids)
    for name, site, logs, spelling in (
        ("site", "site", [], {}),
        ("export", "nowhere", ["export.jsonl"], ids),
    ):
        sheet, page = folder / f"{name}.csv", folder / f"{name}.html"
        palmgate("trial", "sheet", sheet, *logs, site=site)
        fill_in(sheet, attempts, spelling)
        options = "--labels", sheet, "--model", "default", "--out", page
        (labelled,) = palmgate.listed("report", *logs, *options, site=site)
        rates = labelled["trial"]["rates"]
        counts = {key: (rate["count"], rate["total"]) for key, rate in rates.items()}
        yield counts == truth, f"error counts on the {name} equal the true ones: {counts}"
    (again,) = labelled["trial"]["other_models"]
    same = all(
        0 <= truth[key][0] - again[key]["count"] <= again[key]["unknown"]
        for key in ("fnir", "fpir")
    )
    yield (
        same,
        f"replaying the doors' own model gives their errors: {again['fnir']['unknown']} open",
    )
    (outside,) = palmgate.listed("report", "export.jsonl", site="nowhere")
    same = [sorted(one["why"] for one in its["findings"]) for its in (report, outside)]
    yield (
        same[0] == same[1] and outside["site"] == report["site"],
        "the export gives the same report",
    )

    for width in (1280, 360):
        seen = look(folder / "site.html", width)
        as_text = all(name in seen["text"] for name in (*played.BADLY_ENROLLED, played.HEALTHY))
        yield (
            as_text and seen["charts"] > 0 and not seen["active"] and not seen["overflow"],
            f"in Chromium at {width} px: names stay text, {seen['charts']} charts are drawn, "
            f"{seen['overflow']} px overflow",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draw", type=int, default=0, help="from 1 to 4: other people and luck")
    parser.add_argument("--events", type=int, default=million.EVENTS, help="of the large site")
    given = parser.parse_args()
    if not CHROMIUM:
        parser.error("this needs Chromium: sudo apt-get install chromium")
    cast = played.Cast(given.data.resolve(), given.draw)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print(f"Playing {played.DAYS} days at {len(played.DOORS)} doors...", flush=True)
        results = list(checks(folder, *run_doors(cast, folder)))
        (ROOT / "build").mkdir(exist_ok=True)
        shutil.copy(folder / "site.html", ROOT / "build" / "field-trial.html")
        print("Making a large site...", flush=True)
        results += million.checks(folder, given.events)
    for passed, words in results:
        print("ok  " if passed else "FAIL", words)
    good = sum(passed for passed, _ in results)
    print(f"Field trial: {good} of {len(results)} checks passed.")
    return good < len(results)


if __name__ == "__main__":
    sys.exit(main())
