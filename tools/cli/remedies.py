"""The command or flag behind each remedy that a service may offer."""

import shlex
from string import Template

from tools.common.errors import Notice, Remedy

# Each $name is filled in from the notice's facts.
ADVICE = {
    Remedy.ADD_DOOR: "run `palmgate door add`",
    Remedy.ADD_GROUP: "`palmgate group add` makes one",
    Remedy.ADD_KEYPAD: "wire one, and run `palmgate door configure DOOR keypad.port=PORT`",
    Remedy.ADD_PERSON: "if they are back, or new, use `palmgate people add`",
    Remedy.ADMIT_GROUP: "see `palmgate group`",
    Remedy.BACK_UP: "run `palmgate backup` after this",
    Remedy.CARRY_STICK: "run `palmgate-door stick DIR` there",
    Remedy.CHOOSE_DECISION: "use --decision",
    Remedy.CHECK: "run `palmgate check`",
    Remedy.CHOOSE_DATE_ORDER: "say which with --dates, as in --dates dmy",
    Remedy.CHOOSE_ENCODING: 'save it as "CSV UTF-8", or give --encoding',
    Remedy.CHOOSE_EVENTS: "use --sample, --since or --door",
    Remedy.CHOOSE_PALM: "to change a hand, use `enroll --replace-palm`",
    Remedy.CHOOSE_PORT: "check --listen, or choose another port with --port",
    Remedy.CHOOSE_SHEET: "import each in turn, with --sheet NAME",
    Remedy.CHOOSE_SITE: "name one with --site or PALMGATE_SITE, or run `palmgate init DIR`",
    Remedy.CONFIRM_ADDRESS: "`palmgate door configure $door --address $address` lets it ask",
    Remedy.CONFIRM_CLOCK: "run `palmgate push --set-clock`",
    Remedy.CONFIRM_CONSENT: "if they agree, add --consent",
    Remedy.CONFIRM_NAMESAKE: "for another person, add --new",
    Remedy.CONFIRM_NEWCOMER: "give that name or id; or for someone else, `enroll NAME ... --new`",
    Remedy.CONFIRM_NEW_READER: "if its reader is new, add --replace",
    Remedy.CONFIRM_RENAME: "if their name has changed, add --rename",
    Remedy.CORRECT_ADDRESS: "correct the address with `door configure --address`, "
    "or run `palmgate door replace` if the door has a new SD card",
    Remedy.DRAW_PIN: "`palmgate people pin NAME` draws one",
    Remedy.ENCRYPT_CONSOLE: "give --tls-cert and --tls-key, or name a proxy with --proxy",
    Remedy.ENROL_FEWER: "lower --enroll",
    Remedy.EXPORT_LOGS: "give what `palmgate logs export FILE.jsonl` or `palmgate-door log` wrote",
    Remedy.FETCH_LIBRARIES: "run `palmgate door fetch` once where there is internet",
    Remedy.FORCE_REMOVAL: "try again, or add --force to forget it",
    Remedy.GIVE_CARD: "`palmgate people set NAME --card NUMBER` gives one",
    Remedy.GIVE_PATTERN: "give, for example, --pattern '{palm}_{session}_*' or '{palm}_*'",
    Remedy.IDENTIFY_ROW: "say who with --match LINE=ID or --match LINE=new, or give staff numbers",
    Remedy.LIST_DOORS: "`palmgate door list` lists them",
    Remedy.LIST_HOLIDAYS: "`palmgate holiday list` lists them",
    Remedy.LIST_PEOPLE: "`palmgate people` lists everyone",
    Remedy.LIST_SETTINGS: "`door configure DOOR` lists the keys",
    Remedy.LOCK_DOWN_BY_HAND: "run `sudo palmgate-door lockdown on` there",
    Remedy.MAP_COLUMN: 'say which with --column "FIELD=HEADING"',
    Remedy.MERGE: "if they are one person, `palmgate people merge` joins the records",
    Remedy.MAP_FLAG: 'if yes lets them in, add --column "active=HEADING"; if it keeps them out, '
    '--column "barred=HEADING"; or else --ignore "HEADING"',
    Remedy.MAP_OR_IGNORE: 'take it with --column "FIELD=HEADING" (status, active, barred, '
    'first_day, last_day and others), or leave it out with --ignore "HEADING"',
    Remedy.MAP_STATUS: 'say with --status "WORD=active" or "WORD=revoked", or leave the column '
    'out with --ignore "HEADING" or --column status=',
    Remedy.NAME_CONSOLE: "give what people will type, as in --url https://doors.example.org",
    Remedy.NAME_DOOR: "if it was replaced, give --door",
    Remedy.NAME_SESSIONS: "name the files s1_01.jpg, s2_01.jpg and so on, give --pattern with "
    "{session}, or use --protocol within",
    Remedy.OVERWRITE: "add --overwrite, as in `palmgate push --overwrite`",
    Remedy.OVERWRITE_BY_STICK: "run `palmgate stick write --overwrite`",
    Remedy.PULL_LOGS: "`palmgate logs` lists what has been pulled",
    Remedy.PURGE: "run `palmgate purge`",
    Remedy.PUSH: "see `palmgate push`",
    Remedy.REINSTATE: "only `palmgate reinstate` undoes that",
    Remedy.REKEY: "run `palmgate rekey`",
    Remedy.REPEAT: "mend that, and run this again",
    Remedy.REMOVE_PALM: "see `people show`, and `people remove-palm` first",
    Remedy.REPAIR: "`palmgate check --repair` removes what is damaged",
    Remedy.REPLACE_DOOR: "with a new SD card in it, run `palmgate door replace`",
    Remedy.RESTORE: "`palmgate restore` a backup into a new folder",
    Remedy.RESUME_REKEY: "run `palmgate rekey --resume`; if it has left the network, "
    "run `door configure --address none`",
    Remedy.REVOKE: "`palmgate revoke` keeps a person out",
    Remedy.REWIRE_RING: "rewire it in four quarters as the guide to upgrades shows, run `palmgate "
    "door configure DOOR pins.ring_top=18 pins.ring_right=19 pins.ring_bottom=20 "
    "pins.ring_left=21`, and upgrade again. Or accept that a photograph opens the door, with "
    "`palmgate door configure DOOR accept_prints=true`",
    Remedy.SAY_CROPPED: "for palm crops, add --cropped",
    Remedy.SEND_STICK: "run `palmgate stick write`, take the stick there, and run `stick read`",
    Remedy.SET_MODE: "see `palmgate door mode DOOR any`",
    Remedy.SET_TIME_ZONE: "`palmgate door time-zone ZONE`",
    Remedy.SETTLE_REVOCATION: "run `palmgate revoke` or `reinstate` to settle it",
    Remedy.SYNC: "`palmgate sync` or `push` delivers it once the door answers",
    Remedy.TAKE_OVER: "--take-over takes it from that site, whose people it then no longer admits",
    Remedy.TEST_RING: "mend what any FIX line names, and run `palmgate door upgrade` while someone "
    "stands at the door with a sheet of paper",
    Remedy.TRAIN: "`palmgate train` makes a new one",
    Remedy.TRUST_NAMES: "say who with --match LINE=ID or --match LINE=new, or accept all such "
    "rows with --trust-names",
    Remedy.UPGRADE_DOOR: "run `palmgate door upgrade`",
    Remedy.WIPE_BY_HAND: "fetch its log by stick, run `sudo sh install.sh --uninstall` on it, and "
    "then add --force here",
    Remedy.WRITE_SHEET: "start from `palmgate trial sheet`",
}


def in_words(notice: Notice) -> str:
    if not notice.remedy:
        return notice.text
    facts = {name: shlex.quote(fact) for name, fact in notice.facts.items()}
    return f"{notice.text.rstrip('.')}: {Template(ADVICE[notice.remedy]).safe_substitute(facts)}"
