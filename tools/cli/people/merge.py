"""`palmgate people merge`."""

from typing import Annotated

import typer

from tools.cli.options import Yes, confirm, open_site
from tools.cli.people.access import report_delivery
from tools.cli.people.terms import describe
from tools.cli.terminal import count, say, show_value, warn
from tools.services import doors, merge, people


def merge_people(
    context: typer.Context,
    duplicate: Annotated[str, typer.Argument(metavar="DUPLICATE", help="The record that goes.")],
    kept: Annotated[str, typer.Argument(metavar="NAME", help="The record that stays.")],
    yes: Yes = False,
) -> None:
    """Join two records of one person, and tell the doors. It shows the result, and asks first.

    NAME keeps their name, id and groups, and gets the palms of DUPLICATE. The narrower dates and
    hours hold, and if either record is revoked, so is the result.

    Example: palmgate people merge "Olga Rosi" "Olga Rossi"
    """
    actor = open_site(context)
    plan = merge.preview(actor, people.find(actor, duplicate), people.find(actor, kept))
    say(f"{plan.duplicate} goes, and {plan.kept} gets its {count(len(plan.palms), 'palm')}.")
    say(f"Record: {describe(plan.record)}")
    if plan.dropped_groups:
        say(f"Groups that are not carried over: {show_value(plan.dropped_groups)}")
    if plan.dropped_card is not None:
        say(f"Card {plan.dropped_card} is not carried over.")
    if plan.dropped_pin:
        say(f"The PIN of {plan.duplicate.name} stops working, and that of {plan.kept.name} stays.")
    if plan.revoked:
        say(f"One of the records is revoked, so {plan.kept.name} will be revoked.")
    else:
        say(f"Doors: {show_value(plan.doors)}")
    confirm("Merge them? It cannot be undone.", "a merge cannot be undone", yes)
    delivery = merge.merge(actor, plan)
    say(f"Merged {plan.duplicate.name} into {plan.kept.name}.")
    status = report_delivery(delivery)
    by_hand = [door.name for door in doors.every_door(actor) if not door.address]
    if waiting := [name for name in by_hand if name in plan.doors]:
        warn(f"These doors have no network, and need `palmgate stick write`: {show_value(waiting)}")
    raise typer.Exit(status)
