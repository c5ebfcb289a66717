"""`palmgate init`, `check`, `backup` and `restore`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import Json, Status, open_site, operator
from tools.cli.outcomes import remind
from tools.cli.remedies import in_words
from tools.cli.terminal import count, results_aside, say, warn
from tools.common.errors import Notice, SiteError
from tools.common.names import show_id
from tools.services import backups, checking
from tools.services.actor import make_site
from tools.services.checking import Findings
from tools.services.console import accounts, tokens

VARIABLE = "PALMGATE_PASSPHRASE"
PassphraseFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help=f"Its first line is the passphrase. Default: {VARIABLE}, or else ask.",
    ),
]


def check(
    context: typer.Context,
    repair: Annotated[
        bool, typer.Option("--repair", help="Delete the images and events that are damaged.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Read all that the site stores, rebuild its caches, and name any damage.

    Exits with 0 if the site is sound or has been repaired, and 1 if damage was found.

    Example: palmgate check
    """
    actor = open_site(context)
    findings = checking.repair(actor) if repair else checking.check(actor)
    with results_aside(as_json):
        for fault in findings.faults:
            say(fault)
        if not findings.faults:
            say(f"The site is sound. It holds {count(findings.frames, 'image')}.")
        elif repair or not findings.remedy:
            say("The site is repaired. Its disk may be failing: back the site up now.")
        else:
            say(f"{in_words(Notice('The site is damaged', findings.remedy))}.")
    if repair and findings.damaged_frames:
        for owner in dict.fromkeys(frame.owner for frame in findings.damaged_frames):
            warn(f"{owner} has lost images: see `people show`, and enrol that hand again.")
        remind(actor)
    if as_json:
        say(json.dumps(_listed(findings)))
    raise typer.Exit(Status.REFUSED if findings.faults and not repair else Status.DONE)


def _listed(findings: Findings) -> dict[str, object]:
    return {
        "sound": not findings.faults,
        "images": findings.frames,
        "damaged_images": [
            {"id": show_id(f.owner.id), "name": f.owner.name, "palm": f.number, "image": f.source}
            for f in findings.damaged_frames
        ],
        "damaged_caches": findings.damaged_caches,
        "damaged_events": len(findings.damaged_events),
        "broken_tables": findings.broken_tables,
    }


def backup(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Or a folder, in which it gets a dated name.")
    ],
    passphrase_file: PassphraseFile = None,
) -> None:
    """Write the whole site to one encrypted file. Other commands may run meanwhile.

    It checks the site first. If that is damaged, it writes nothing and exits with 2.

    Example: palmgate backup /media/stick/office.backup
    """
    path = backups.back_up(open_site(context), file, _passphrase(passphrase_file, twice=True))
    say(f"Wrote {path}, {path.stat().st_size / 1e6:.1f} MB. Only the passphrase opens it.")


def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)],
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A new or empty folder. Default: --site.")
    ] = None,
    passphrase_file: PassphraseFile = None,
) -> None:
    """Make a site from a backup. It never replaces one.

    Example: palmgate restore /media/stick/office.backup office
    """
    folder = folder.expanduser() if folder else context.obj
    backups.refuse_site(folder)
    people, doors = backups.restore(
        file, folder, operator(), _passphrase(passphrase_file, twice=False)
    )
    everyone = count(people, "person", "people")
    say(f"Restored {everyone} and {count(doors, 'door')} to {folder.absolute()}.")
    warn("Anyone erased since the backup is in this site again: erase them again.")
    context.obj = folder
    actor = open_site(context)
    for kind, found in (
        ("account", accounts.every_account(actor)),
        ("token", tokens.every_token(actor)),
    ):
        if names := ", ".join(one.name for one in found):
            warn(f"These {kind}s work as they did then: {names}.")
            warn(f"If you had removed any since, run `palmgate {kind} remove NAME` again.")
    if (findings := checking.inspect(actor)).remedy:
        for fault in findings.faults:
            warn(fault)
        warn(f"{in_words(Notice('The backup holds this damage', findings.remedy))}.")
    if doors:
        warn("Next: `palmgate sync`, which learns from the doors who has been revoked since.")
        warn("If the old laptop was lost or stolen, `palmgate rekey` then locks it out.")


def init(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A new or empty folder. Default: --site.")
    ] = None,
) -> None:
    """Make a site, in a folder that only you can open.

    Example: palmgate init office
    """
    folder = folder.expanduser() if folder else context.obj
    if make_site(folder, operator()):
        say(f"Made a site in {folder}. Next: palmgate --site DIR enroll NAME IMAGE...")
    else:
        say(f"{folder} is already a site. Its people are untouched.")


def _passphrase(file: Path | None, *, twice: bool) -> str:
    if file:
        with file.open("rb") as opened:
            data = opened.read(4096)
        try:
            return next(iter(data.decode(json.detect_encoding(data)).strip().splitlines()), "")
        except UnicodeDecodeError:
            raise SiteError(f"{file} is not Unicode text: save it as UTF-8") from None
    if passphrase := os.environ.get(VARIABLE):
        return passphrase
    if not sys.stdin.isatty():
        raise SiteError(f"give a passphrase with --passphrase-file or {VARIABLE}")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True))
