"""The accounts of those who use the console.

Nobody chooses another person's password: a new account gets a one-time link to set its own.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tools.common.errors import ConflictError, InvalidError, NotFoundError
from tools.common.names import fold, new_name
from tools.common.roles import Role
from tools.services.actor import Actor
from tools.services.console import passwords
from tools.site.db.store import now
from tools.site.privacy import audit

LINK_DAYS = 3
USED_LINK = "this link has been used or has expired: ask an admin for a new one"


@dataclass(frozen=True)
class Account:
    id: int
    name: str
    role: Role
    added_at: str
    password_hash: str | None = field(repr=False)  # None until its link has been used


def every_account(actor: Actor) -> list[Account]:
    return _select(actor, "TRUE")


def find(actor: Actor, name: str) -> Account:
    if not (found := _select(actor, "folded = ?", fold(name))):
        raise NotFoundError(f"there is no account called {name}")
    return found[0]


def by_id(actor: Actor, number: int) -> Account | None:
    return next(iter(_select(actor, "id = ?", number)), None)


def get(actor: Actor, number: int) -> Account:
    if not (account := by_id(actor, number)):
        raise NotFoundError("there is no such account")
    return account


def by_link(actor: Actor, secret: str) -> Account:
    where = "link = ? AND link_expires > ?"
    if not (found := _select(actor, where, passwords.digest(secret), now())):
        raise NotFoundError(USED_LINK)
    return found[0]


def has_admin(actor: Actor) -> bool:
    """Whether any admin can sign in."""
    return bool(_admins(actor))


def add(actor: Actor, name: str, role: Role) -> tuple[Account, str]:
    """Returns the account and the secret of its link."""
    if ":" in (name := new_name(name)):  # the audit trail names a token "token:NAME"
        raise InvalidError("an account's name cannot hold a colon")
    with (store := actor.store).writing():
        if _select(actor, "folded = ?", fold(name)):
            raise ConflictError(f"there is already an account called {name}")
        insert = "INSERT INTO accounts (name, folded, role, added_at) VALUES (?, ?, ?, ?)"
        store.db.execute(insert, (name, fold(name), role, now()))
        audit.record(store, "account add", account=name, role=role)
        account = find(actor, name)
        return account, _new_link(actor, account)


def add_first_admin(actor: Actor, name: str, password: str) -> Account:
    hashed = passwords.hash_new(password, name)
    with actor.store.writing():
        if has_admin(actor):
            raise NotFoundError(USED_LINK)
        invited = _select(actor, "folded = ? AND role = ?", fold(name), Role.ADMIN)
        account = invited[0] if invited else add(actor, name, Role.ADMIN)[0]
        return _set_password(actor, account, hashed)


def reset(actor: Actor, name: str) -> tuple[Account, str]:
    """End the account's password and its sessions. Returns it with the secret of a new link."""
    with (store := actor.store).writing():
        account = find(actor, name)
        audit.record(store, "account reset", account=account.name)
        secret = _new_link(actor, account)
        return find(actor, name), secret


def accept_link(actor: Actor, secret: str, password: str) -> Account:
    hashed = passwords.hash_new(password, by_link(actor, secret).name)
    with actor.store.writing():
        return _set_password(actor, by_link(actor, secret), hashed)


def end_links(actor: Actor) -> None:
    actor.store.db.execute("UPDATE accounts SET link = NULL, link_expires = NULL")


def authenticate(actor: Actor, name: str, password: str) -> Account | None:
    account = next(iter(_select(actor, "folded = ?", fold(name))), None)
    stored = account.password_hash if account else None
    return account if passwords.matches(stored, password) else None


def change_password(actor: Actor, account: Account, password: str) -> Account:
    """`account` is what `authenticate` has just returned. Its sessions end."""
    hashed = passwords.hash_new(password, account.name)
    with actor.store.writing():
        if by_id(actor, account.id) != account:
            raise ConflictError("an admin has just changed this account: sign in again")
        return _set_password(actor, account, hashed)


def set_role(actor: Actor, name: str, role: Role) -> Account:
    with (store := actor.store).writing():
        if (account := find(actor, name)).role != role:
            _keep_an_admin(actor, account)
            store.db.execute("UPDATE accounts SET role = ? WHERE id = ?", (role, account.id))
            audit.record(store, "account role", account=account.name, role=role)
        return find(actor, name)


def remove(actor: Actor, name: str) -> Account:
    with (store := actor.store).writing():
        _keep_an_admin(actor, account := find(actor, name))
        store.db.execute("DELETE FROM accounts WHERE id = ?", (account.id,))
        audit.record(store, "account remove", account=account.name)
    return account


def _keep_an_admin(actor: Actor, leaving: Account) -> None:
    if _admins(actor) == [leaving]:
        raise ConflictError(f"{leaving.name} is the only admin: make someone else an admin first")


def _admins(actor: Actor) -> list[Account]:
    return _select(actor, "role = ? AND password IS NOT NULL", Role.ADMIN)


def _new_link(actor: Actor, account: Account) -> str:
    secret = passwords.new_secret()
    expires = (datetime.now(UTC) + timedelta(LINK_DAYS)).isoformat(timespec="seconds")
    update = "UPDATE accounts SET password = NULL, link = ?, link_expires = ? WHERE id = ?"
    actor.store.db.execute(update, (passwords.digest(secret), expires, account.id))
    return secret


def _set_password(actor: Actor, account: Account, hashed: str) -> Account:
    update = "UPDATE accounts SET password = ?, link = NULL, link_expires = NULL WHERE id = ?"
    actor.store.db.execute(update, (hashed, account.id))
    audit.record(actor.store, "account password", account=account.name)
    return find(actor, account.name)


def _select(actor: Actor, where: str, *values: object) -> list[Account]:
    select = f"SELECT id, name, role, added_at, password FROM accounts WHERE {where}"
    rows = actor.store.db.execute(f"{select} ORDER BY folded", values)
    return [Account(number, name, Role(role), *rest) for number, name, role, *rest in rows]
