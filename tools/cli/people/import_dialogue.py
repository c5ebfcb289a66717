"""What `palmgate people import` shows, and what it asks at a terminal."""

import json
from collections.abc import Sequence

import typer

from tools.cli.options import Status as Exit
from tools.cli.remedies import in_words
from tools.cli.terminal import count, plain, say, say_all, show_value, warn
from tools.common.errors import Remedy
from tools.common.names import name_some, show_id
from tools.services.roster import Preview
from tools.site.people.roster.answers import IGNORE, Answers, Question, Topic
from tools.site.people.roster.headings import FIELDS
from tools.site.people.roster.planning import Change, Leaver
from tools.site.people.roster.statuses import Status

MEANINGS = (Status.ACTIVE, Status.LEAVING, Status.REVOKED)
MOST_MISSING = 50  # who are named, unless they are to be revoked
STOP = "stop"


def ask(preview: Preview, answers: Answers) -> bool:
    """Puts the open questions, and adds to `answers`. Returns False if there were none to put."""
    for question in preview.file_questions:
        warn(f"{question.notice.text[0].upper()}{question.notice.text[1:]}.")
        if question.topic is Topic.COLUMN:
            warn("For yes and no, choose active if yes lets them in, and barred if it does not.")
            choices = [*(key for key in FIELDS if key != "id"), IGNORE]
            answers.columns[question.subject] = _choose("What does it hold?", choices)
        else:
            answers.statuses[question.subject] = Status(_choose("What does it mean?", MEANINGS))
    bad = preview.plan.having("error")
    if preview.file_questions or not all(change.question for change in bad):
        return bool(preview.file_questions)  # the rows' questions may change, or be in vain
    for change in bad:
        if change.question:
            _ask_who(change, change.question, answers)
    return bool(bad)


def _ask_who(change: Change, question: Question, answers: Answers) -> None:
    by_name_alone = question.notice.remedy is Remedy.TRUST_NAMES
    if by_name_alone and answers.trust_names:
        return
    warn(f"Line {change.line}, {change.name}: {question.notice.text}.")
    numbered = {str(n): person for n, person in enumerate(question.candidates, 1)}
    for number, person in numbered.items():
        warn(f"  {number}: {person}")
    warn("  new: someone else")
    if by_name_alone:
        warn("  all: the same person, here and wherever else only the name matches")
    said = _choose("Who is it?", [*numbered, "new", *["all"] * by_name_alone])
    if said == "all":
        answers.trust_names = True
    else:
        answers.rows[change.line] = numbered[said].id if said in numbered else None


def _choose(question: str, choices: Sequence[str]) -> str:
    """There is no default, so that Enter settles nothing."""
    prompt = plain(f"{question} ({', '.join(choices)}, or {STOP})")
    while (said := str(typer.prompt(prompt, err=True)).strip().lower()) not in choices:
        if said == STOP:
            raise typer.Exit(Exit.REFUSED)
    return said


def offer_to_revoke_missing(preview: Preview) -> bool:
    missing = preview.plan.missing
    if not missing or preview.answers.revoke_missing or not preview.sheet.rows:
        return False
    return typer.confirm(f"Revoke {_people(len(missing))} not in the file as well?", err=True)


def show_rows(preview: Preview, as_json: bool) -> None:
    _explain(preview)
    changes = preview.plan.changes
    if as_json:
        say_all(json.dumps(_listed(change)) for change in changes)
    elif preview.is_sound:
        say_all(_describe(change) for change in changes if change.action != "same" or change.notes)
    for change in preview.plan.having("error"):
        warn(_describe(change))


def show_obstacles(preview: Preview) -> str:
    """Says what stops the import and whom that leaves in. Returns how much there is of it."""
    for question in preview.file_questions:
        warn(f"Question: {in_words(question.notice)}.")
    rows = preview.plan.having("error")
    asked = sum(change.question is not None for change in rows)
    if len(rows) > asked:
        warn('If a column means something else, leave it out with --ignore "HEADING".')
    if certain := [leaver for leaver in preview.plan.leavers if leaver.person]:
        warn("These are STILL ADMITTED as before, though the file ends their access:")
        for leaver in certain:
            when = f"last day {leaver.last_day}" if leaver.last_day else "to be revoked"
            warn(f"  line {leaver.line}: {leaver.person}, {when}")
        warn("To apply only these now, run this again with --leavers-only.")
    _show_doubtful(preview.plan.leavers)
    parts = {"bad row": len(rows) - asked, "open question": asked + len(preview.file_questions)}
    return " and ".join(count(number, noun) for noun, number in parts.items() if number)


def show_unsettled(preview: Preview) -> Exit:
    """After the leavers alone were taken: says who else may have left."""
    if not preview.answers.leavers_only:
        return Exit.DONE
    for question in preview.file_questions:
        warn(f"This may hide more leavers: {in_words(question.notice)}.")
    is_doubtful = _show_doubtful(preview.plan.leavers)
    return Exit.REFUSED if is_doubtful or preview.file_questions else Exit.DONE


def sum_up(preview: Preview) -> None:
    plan = preview.plan
    if plan.new_groups:
        say(f"New groups, which no door admits yet: {'; '.join(plan.new_groups)}")
    add, change, same, skip = (len(plan.having(a)) for a in ("add", "change", "same", "skip"))
    if preview.answers.leavers_only:
        say(f"{count(change, 'leaver')} to change. The rest of the file is left out.")
        return
    say(f"{add} to add, {change} to change, {same} unchanged, {skip} skipped.")
    if not plan.missing:
        return
    revoking = preview.answers.revoke_missing
    fate = "to be revoked" if revoking else "left as they are"
    say(f"Not in the file, and {fate}: {_people(len(plan.missing))}.")
    for person in plan.missing if revoking else plan.missing[:MOST_MISSING]:
        say(f"  {person}")
    if not revoking:
        if len(plan.missing) > MOST_MISSING:
            say("  and more: --revoke-missing --dry-run names them all")
        say("If they have left, --revoke-missing revokes them.")


def _show_doubtful(leavers: list[Leaver]) -> bool:
    if doubtful := [leaver for leaver in leavers if not leaver.person]:
        warn("These rows may be about leavers who are STILL ADMITTED:")
        for leaver in doubtful:
            who = name_some([str(person) for person in leaver.candidates])
            warn(f"  line {leaver.line}: {leaver.name[:200]}{f', who may be {who}' * bool(who)}")
        warn("Mend those rows, say who they are with --match LINE=WHO, or use `palmgate revoke`.")
    return bool(doubtful)


def _explain(preview: Preview) -> None:
    sheet, layout = preview.sheet, preview.layout
    if sheet.others:
        warn(f'Reading the sheet "{sheet.name}", and not {", ".join(sheet.others)}.')
    read = [(layout.headings[at], key) for key, places in layout.places.items() for at in places]
    if other := [f"{heading} as {key}" for heading, key in read if heading.lower() != key]:
        warn(f"Reading {', '.join(other)}.")
    if layout.ignored:
        warn(f"Ignoring {', '.join(layout.ignored)}: --column FIELD=HEADING takes one in.")
    if layout.dismissed:
        warn(f"Ignoring {', '.join(layout.dismissed)}, as told: --column FIELD=HEADING undoes it.")
    for line in sheet.footer:
        warn(f"Ignoring line {line}, a footer.")
    if not preview.answers.encoding and sheet.encoding == "cp1252":
        warn("The file is not Unicode, and is read as cp1252. If names look wrong, use --encoding.")


def _listed(change: Change) -> dict[str, object]:
    candidates = change.question.candidates if change.question else ()
    return {
        "line": change.line,
        "name": change.name,
        "action": change.action,
        "id": change.id,
        "matched_by": change.matched_by,
        "fields": change.fields,
        "notes": list(map(in_words, change.notes)),
        "candidates": [show_id(person.id) for person in candidates],
    }


def _describe(change: Change) -> str:
    parts = [
        f"{key} {'' if change.action == 'add' else f'{show_value(old)} -> '}{show_value(new)}"
        for key, (old, new) in change.fields.items()
    ]
    how = ", by name alone" if change.matched_by == "name" and change.fields else ""
    who = f"{change.name[:200]} ({change.id}{how})" if change.id else change.name[:200]
    details = "; ".join([*parts, *map(in_words, change.notes)])
    action = "question about" if change.question else change.action
    return f"line {change.line}: {action} {who}{': ' if details else ''}{details}"


def _people(number: int) -> str:
    return count(number, "person", "people")
