"""Accounts, and tokens for programs."""

from pydantic import BaseModel, Field

from tools.common.roles import PERMITS, Role
from tools.services.console import accounts, edits, tokens
from tools.services.console.accounts import Account
from tools.services.console.tokens import Token
from tools.web import may
from tools.web.core.routing import api_router
from tools.web.core.shapes import Body, Number, Page, Paging
from tools.web.core.visit import Visit

router = api_router("Accounts")


class Me(BaseModel):
    name: str
    role: Role
    permits: list[str]


class NameAndRole(Body):
    name: str
    role: Role


class RoleChange(Body):
    role: Role
    version: str | None = Field(None, description="Refuse the change if this is out of date.")


class AccountOut(BaseModel):
    id: int
    name: str
    role: Role
    added_at: str
    has_password: bool
    version: str

    @classmethod
    def of(cls, account: Account) -> "AccountOut":
        return cls(
            id=account.id,
            name=account.name,
            role=account.role,
            added_at=account.added_at,
            has_password=account.password_hash is not None,
            version=edits.version_of(account.role),
        )


class Invitation(BaseModel):
    account: AccountOut
    link: str = Field(description="Lets its holder choose the account's password, once.")

    @classmethod
    def of(cls, visit: Visit, account: Account, secret: str) -> "Invitation":
        link = f"{visit.console.address.origin}/welcome/{secret}"
        return cls(account=AccountOut.of(account), link=link)


class NewToken(BaseModel):
    token: Token
    secret: str = Field(description="It is not shown again.")


@router.get("/me")
def who_am_i(visit: may.Read) -> Me:
    user = visit.signed_in
    permits = sorted(permit.name.lower() for permit in PERMITS[user.role])
    return Me(name=user.name, role=user.role, permits=permits)


@router.get("/accounts")
def list_accounts(visit: may.ManageAccounts, paging: Paging) -> Page[AccountOut]:
    return paging.cut([AccountOut.of(one) for one in accounts.every_account(visit.actor)])


@router.post("/accounts", status_code=201)
def add_account(visit: may.ManageAccounts, body: NameAndRole) -> Invitation:
    return Invitation.of(visit, *accounts.add(visit.actor, body.name, body.role))


@router.patch("/accounts/{number}")
def change_role(visit: may.ManageAccounts, number: Number, body: RoleChange) -> AccountOut:
    actor = visit.actor
    with edits.unchanged(actor, body.version, lambda: accounts.get(actor, number).role):
        return AccountOut.of(accounts.set_role(actor, accounts.get(actor, number).name, body.role))


@router.post("/accounts/{number}/reset")
def reset_password(visit: may.ManageAccounts, number: Number) -> Invitation:
    """The password and the account's sessions end at once."""
    name = accounts.get(visit.actor, number).name
    return Invitation.of(visit, *accounts.reset(visit.actor, name))


@router.delete("/accounts/{number}", status_code=204)
def remove_account(visit: may.ManageAccounts, number: Number) -> None:
    accounts.remove(visit.actor, accounts.get(visit.actor, number).name)


@router.get("/tokens")
def list_tokens(visit: may.ManageAccounts, paging: Paging) -> Page[Token]:
    return paging.cut(tokens.every_token(visit.actor))


@router.post("/tokens", status_code=201)
def add_token(visit: may.ManageAccounts, body: NameAndRole) -> NewToken:
    token, secret = tokens.add(visit.actor, body.name, body.role)
    return NewToken(token=token, secret=secret)


@router.delete("/tokens/{number}", status_code=204)
def remove_token(visit: may.ManageAccounts, number: Number) -> None:
    tokens.remove(visit.actor, tokens.get(visit.actor, number).name)
