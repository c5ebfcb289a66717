"""The pages on which an admin keeps accounts and tokens."""

from typing import Annotated

from fastapi import Form
from starlette.responses import Response

from tools.common.roles import DESCRIPTIONS, Role
from tools.services.console import accounts, edits, tokens
from tools.web import may
from tools.web.api.accounts import AccountOut, Invitation
from tools.web.core.routing import page_router
from tools.web.core.shapes import Number

router = page_router()
Text = Annotated[str, Form()]
ChosenRole = Annotated[Role, Form()]


@router.get("/accounts")
def accounts_page(visit: may.ManageAccounts) -> Response:
    listed = [AccountOut.of(one) for one in accounts.every_account(visit.actor)]
    return visit.page("accounts/list.html", accounts=listed, roles=DESCRIPTIONS)


@router.post("/accounts")
def add_account(visit: may.ManageAccounts, name: Text, role: ChosenRole) -> Response:
    invitation = Invitation.of(visit, *accounts.add(visit.actor, name, role))
    return visit.page("accounts/link.html", invitation=invitation, days=accounts.LINK_DAYS)


@router.get("/accounts/{number}")
def account_page(visit: may.ManageAccounts, number: Number) -> Response:
    account = AccountOut.of(accounts.get(visit.actor, number))
    return visit.page("accounts/account.html", account=account, roles=DESCRIPTIONS)


@router.post("/accounts/{number}/role")
def change_role(
    visit: may.ManageAccounts, number: Number, role: ChosenRole, version: Text
) -> Response:
    actor = visit.actor
    with edits.unchanged(actor, version, lambda: accounts.get(actor, number).role):
        account = accounts.set_role(actor, accounts.get(actor, number).name, role)
    is_own = account.name == visit.signed_in.name
    done = f"{account.name} now has the role {role}."
    return visit.redirect("/account" if is_own else "/accounts", done)


@router.post("/accounts/{number}/reset")
def reset_password(visit: may.ManageAccounts, number: Number) -> Response:
    name = accounts.get(visit.actor, number).name
    invitation = Invitation.of(visit, *accounts.reset(visit.actor, name))
    return visit.page("accounts/link.html", invitation=invitation, days=accounts.LINK_DAYS)


@router.post("/accounts/{number}/remove")
def remove_account(visit: may.ManageAccounts, number: Number) -> Response:
    account = accounts.remove(visit.actor, accounts.get(visit.actor, number).name)
    return visit.redirect("/accounts", f"The account of {account.name} is removed.")


@router.get("/tokens")
def tokens_page(visit: may.ManageAccounts) -> Response:
    listed = tokens.every_token(visit.actor)
    return visit.page("accounts/tokens.html", tokens=listed, roles=DESCRIPTIONS)


@router.post("/tokens")
def add_token(visit: may.ManageAccounts, name: Text, role: ChosenRole) -> Response:
    token, secret = tokens.add(visit.actor, name, role)
    return visit.page("accounts/token.html", token=token, secret=secret)


@router.post("/tokens/{number}/remove")
def remove_token(visit: may.ManageAccounts, number: Number) -> Response:
    token = tokens.remove(visit.actor, tokens.get(visit.actor, number).name)
    return visit.redirect("/tokens", f"The token {token.name} no longer works.")
