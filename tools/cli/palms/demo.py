"""`palmgate demo`."""

from pathlib import Path
from typing import Annotated

import typer

from tools.cli.console.serve import serve_demo
from tools.cli.options import Status
from tools.cli.terminal import Terminal, count, loading, say

FOLDER = Path("palmgate-demo")


def demo(
    context: typer.Context,
    serve: Annotated[
        bool, typer.Option("--serve", help="Instead, run a console with two simulated doors.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The console's. Default: any free.")
    ] = 0,
) -> None:
    """Enrol and identify synthetic hands, and picture the steps.

    It writes under ./palmgate-demo, needs no download and touches no site of yours.

    Example: palmgate demo

    Example: palmgate demo --serve
    """
    if serve:
        serve_demo(port)
        return
    if port:
        context.fail("--port needs --serve.")
    with loading():
        from tools.demo.picture import draw_steps
        from tools.demo.story import enrol_members, receive_visitors, scratch_site

    visits = []
    with scratch_site(Terminal()) as search:
        say(f"Enrolling synthetic hands, drawn in {FOLDER / 'members'}")
        for done in enrol_members(search, FOLDER):
            images = count(sum(palm.total for palm in done.palms), "image")
            say(f"  {done.person.name:<16} {count(len(done.palms), 'palm')} from {images}")
        say(f"Identifying new images of them and of strangers, drawn in {FOLDER / 'visitors'}")
        for visit in receive_visitors(search, FOLDER):
            say(f"  {visit.path.stem:<16} {visit.verdict}")
            visits.append(visit)

    members = [visit for visit in visits if visit.member]
    strangers = [visit for visit in visits if not visit.member]
    draw_steps(members[:2] + strangers[:2], FOLDER / "steps.png")
    say(f"The steps are pictured in {FOLDER / 'steps.png'}")
    say("With your own photographs:")
    say("  palmgate init office")
    say("  palmgate --site office enroll NAME one.jpg two.jpg three.jpg")
    say("  palmgate --site office identify four.jpg")
    known = sum(visit.admitted == visit.member for visit in members)
    refused = sum(visit.admitted is None for visit in strangers)
    say(
        f"{known} of {len(members)} members' palms matched; "
        f"{refused} of {len(strangers)} strangers refused."
    )
    raise typer.Exit(Status.DONE if known + refused == len(visits) else Status.REFUSED)
