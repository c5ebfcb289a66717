"""Signing in and out, and choosing a password."""

import secrets
from typing import Annotated

from fastapi import Form, Query
from starlette.responses import Response

from tools.common.errors import InvalidError, NotFoundError
from tools.common.names import clean_name
from tools.common.roles import DESCRIPTIONS
from tools.services.console import accounts, passwords
from tools.services.console.accounts import Account
from tools.web import may
from tools.web.core.forms import local_path
from tools.web.core.problems import Message, log
from tools.web.core.routing import page_router
from tools.web.core.visit import Visit

router = page_router()
Text = Annotated[str, Form(max_length=1000)]
Next = Annotated[str, Query(alias="next")]


@router.get("/login")
def login_page(visit: may.Anyone, wanted: Next = "/") -> Response:
    if visit.user:
        return visit.redirect(local_path(wanted) or "/")
    is_new = not accounts.every_account(visit.actor)
    return visit.page("accounts/login.html", is_new=is_new)


@router.post("/login")
def log_in(visit: may.Anyone, name: Text, password: Text, wanted: Next = "/") -> Response:
    account = _authenticate(visit, name, password, "the name or the password is wrong")
    return begin_session(visit, account, local_path(wanted) or "/")


@router.post("/logout")
def log_out(visit: may.KeepOwnAccount) -> Response:
    _end_session(visit)
    response = visit.redirect("/login")
    response.delete_cookie(visit.console.cookie, secure=visit.console.address.encrypted)
    return response


@router.get("/setup/{secret}")
def setup_page(visit: may.Anyone, secret: str) -> Response:
    _check_setup_link(visit, secret)
    return visit.page("accounts/welcome.html", account=None, shortest=passwords.SHORTEST)


@router.post("/setup/{secret}")
def set_up(visit: may.Anyone, secret: str, name: Text, password: Text, again: Text) -> Response:
    _check_setup_link(visit, secret)
    visit.actor.store.actor = clean_name(name)
    account = accounts.add_first_admin(visit.actor, name, _confirmed(password, again))
    visit.console.setup_secret = None
    return begin_session(visit, account, "/", "You are this site's first admin.")


@router.get("/welcome/{secret}")
def welcome_page(visit: may.Anyone, secret: str) -> Response:
    account = accounts.by_link(visit.actor, secret)
    return visit.page("accounts/welcome.html", account=account, shortest=passwords.SHORTEST)


@router.post("/welcome/{secret}")
def accept_link(visit: may.Anyone, secret: str, password: Text, again: Text) -> Response:
    visit.actor.store.actor = accounts.by_link(visit.actor, secret).name
    account = accounts.accept_link(visit.actor, secret, _confirmed(password, again))
    return begin_session(visit, account, "/", "Your password is set.")


@router.get("/account")
def own_account(visit: may.KeepOwnAccount) -> Response:
    return visit.page("accounts/own.html", shortest=passwords.SHORTEST, roles=DESCRIPTIONS)


@router.post("/account/password")
def change_password(
    visit: may.KeepOwnAccount, current: Text, password: Text, again: Text
) -> Response:
    account = _authenticate(visit, visit.signed_in.name, current, "the current password is wrong")
    account = accounts.change_password(visit.actor, account, _confirmed(password, again))
    done = "Your password is changed, and you are signed out everywhere else."
    return begin_session(visit, account, "/account", done)


def _authenticate(visit: Visit, name: str, password: str, if_wrong: str) -> Account:
    limit, address = visit.console.logins, visit.request.scope["client"][0]
    limit.attempt(name, address)
    if not (account := accounts.authenticate(visit.actor, name, password)):
        log.warning("Failed login from %s", address)
        raise InvalidError(if_wrong)
    limit.succeed(name, address)
    return account


def _confirmed(password: str, again: str) -> str:
    if password != again:
        raise InvalidError("the two passwords differ")
    return password


def _check_setup_link(visit: Visit, secret: str) -> None:
    expected = visit.console.setup_secret
    is_right = expected and secrets.compare_digest(secret.encode(), expected.encode())
    if not is_right or accounts.has_admin(visit.actor):
        raise NotFoundError(accounts.USED_LINK)


def begin_session(visit: Visit, account: Account, to: str, message: str = "") -> Response:
    _end_session(visit)
    console, response = visit.console, visit.redirect(to)
    session, secret = console.sessions.begin(account)
    session.messages.extend([Message("ok", message)] if message else [])
    secure = console.address.encrypted
    response.set_cookie(console.cookie, secret, httponly=True, samesite="lax", secure=secure)
    return response


def _end_session(visit: Visit) -> None:
    if visit.user and visit.user.session:
        visit.user.session.ended = True
