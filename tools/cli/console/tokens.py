"""`palmgate token`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from tools.cli.options import Json, open_site
from tools.cli.terminal import say, table, warn
from tools.common.roles import Role
from tools.services import doors
from tools.services.console import tokens

app = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="NAME", help="What you call the program.")]


@app.callback(invoke_without_command=True)
def token(context: typer.Context, as_json: Json = False) -> None:
    """Keep the tokens with which programs use the API. Alone, it lists them.

    Example: palmgate token add payroll --role viewer
    """
    if context.invoked_subcommand is None:
        list_tokens(context, as_json)


@app.command("list")
def list_tokens(context: typer.Context, as_json: Json = False) -> None:
    """List the tokens, without their secrets.

    Example: palmgate token list
    """
    listed = tokens.every_token(actor := open_site(context))
    if as_json:
        for one in listed:
            say(json.dumps(asdict(one)))
    elif listed:
        rows = [(one.name, one.role, doors.local_time(actor, one.added_at)) for one in listed]
        table(("NAME", "ROLE", "ADDED"), rows)
    else:
        say("There are no tokens.")


@app.command()
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What the program may do.")],
) -> None:
    """Make a token and print it. It is not shown again.

    Example: palmgate token add payroll --role viewer
    """
    made, secret = tokens.add(open_site(context), name, role)
    warn(f"Made the {role} token {made.name}. Keep it now, as it is not shown again:")
    say(secret)


@app.command()
def remove(context: typer.Context, name: Name) -> None:
    """Stop a token from working, at once.

    Example: palmgate token remove payroll
    """
    say(f"The token {tokens.remove(open_site(context), name).name} no longer works.")
