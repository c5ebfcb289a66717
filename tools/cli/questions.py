"""The question of who someone is. Only a person at a terminal may answer it."""

import sys

from tools.cli.terminal import plain, warn
from tools.site.people.newcomers import Answer
from tools.site.people.people import Person


def ask_who(name: str, candidates: list[Person]) -> Person | Answer:
    if not sys.stdin.isatty():
        return Answer.UNANSWERED
    warn(f"Who is {name}?")
    answers: dict[str, Person | Answer] = {"n": Answer.NEW, "": Answer.UNANSWERED}
    for number, person in enumerate(candidates, 1):
        answers[str(number)] = person
        warn(f"  {number}  {person.with_number}")
    warn("  n  someone new")
    while (
        typed := ask("Type a number or n, or only Enter to leave them out:") or ""
    ) not in answers:
        pass
    return answers[typed]


def ask(question: str) -> str | None:
    """None if there is nobody to answer."""
    print(plain(question), end=" ", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        warn("")
        return None
    return line.strip().lower()
