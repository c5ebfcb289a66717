"""`palmgate account`."""

import json
from typing import Annotated

import typer

from tools.cli.options import Json, open_site
from tools.cli.terminal import say, table, warn
from tools.common.roles import Role
from tools.services.console import accounts
from tools.services.console.accounts import Account

app = typer.Typer()
Name = Annotated[str, typer.Argument(metavar="NAME", help="The name with which they sign in.")]


@app.callback(invoke_without_command=True)
def account(context: typer.Context, as_json: Json = False) -> None:
    """Keep the accounts of those who use the console. Alone, it lists them.

    Example: palmgate account add grace --role reception
    """
    if context.invoked_subcommand is None:
        list_accounts(context, as_json)


@app.command("list")
def list_accounts(context: typer.Context, as_json: Json = False) -> None:
    """List the accounts.

    Example: palmgate account list
    """
    listed = accounts.every_account(open_site(context))
    rows = [(one.name, one.role, one.password_hash is not None) for one in listed]
    if as_json:
        for name, role, is_set in rows:
            say(json.dumps({"name": name, "role": role, "has_password": is_set}))
    elif rows:
        shown = [(name, role, "set" if is_set else "not set") for name, role, is_set in rows]
        table(("NAME", "ROLE", "PASSWORD"), shown)
    else:
        say("There are no accounts: `palmgate serve` prints a link that makes the first.")


@app.command()
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What they may do.")],
) -> None:
    """Make an account, and print the link at which its owner chooses a password.

    Example: palmgate account add grace --role reception
    """
    _print_link(*accounts.add(open_site(context), name, role))


@app.command()
def reset(context: typer.Context, name: Name) -> None:
    """End an account's password and sessions, and print a link at which to choose a new one.

    Example: palmgate account reset grace
    """
    _print_link(*accounts.reset(open_site(context), name))


@app.command("role")
def set_role(
    context: typer.Context, name: Name, role: Annotated[Role, typer.Argument(case_sensitive=False)]
) -> None:
    """Change what an account may do, at once.

    Example: palmgate account role grace admin
    """
    say(f"{accounts.set_role(open_site(context), name, role).name} now has the role {role}.")


@app.command()
def remove(context: typer.Context, name: Name) -> None:
    """Remove an account, and end its sessions.

    Example: palmgate account remove grace
    """
    say(f"The account of {accounts.remove(open_site(context), name).name} is removed.")


def _print_link(account: Account, secret: str) -> None:
    warn(
        f"Give {account.name} the console's address with this after it. "
        f"It works once, within {accounts.LINK_DAYS} days:"
    )
    say(f"/welcome/{secret}")
