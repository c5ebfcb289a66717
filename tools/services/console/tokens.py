"""The tokens with which programs use the API. A token is shown once, when it is made."""

from dataclasses import dataclass

from tools.common.errors import ConflictError, NotFoundError
from tools.common.names import fold, new_name
from tools.common.roles import Role
from tools.services.actor import Actor
from tools.services.console import passwords
from tools.site.db.store import now
from tools.site.privacy import audit

PREFIX = "palmgate_"  # so that a token that has leaked can be recognised


@dataclass(frozen=True)
class Token:
    id: int
    name: str
    role: Role
    added_at: str


def every_token(actor: Actor) -> list[Token]:
    return _select(actor, "TRUE")


def by_id(actor: Actor, number: int) -> Token | None:
    return next(iter(_select(actor, "id = ?", number)), None)


def get(actor: Actor, number: int) -> Token:
    if not (token := by_id(actor, number)):
        raise NotFoundError("there is no such token")
    return token


def authenticate(actor: Actor, secret: str) -> Token | None:
    return next(iter(_select(actor, "digest = ?", passwords.digest(secret))), None)


def add(actor: Actor, name: str, role: Role) -> tuple[Token, str]:
    """Returns the token and its secret."""
    name, secret = new_name(name), PREFIX + passwords.new_secret()
    with (store := actor.store).writing():
        if _select(actor, "folded = ?", fold(name)):
            raise ConflictError(f"there is already a token called {name}")
        store.db.execute(
            "INSERT INTO tokens (name, folded, role, added_at, digest) VALUES (?, ?, ?, ?, ?)",
            (name, fold(name), role, now(), passwords.digest(secret)),
        )
        audit.record(store, "token add", token=name, role=role)
        return _select(actor, "folded = ?", fold(name))[0], secret


def remove(actor: Actor, name: str) -> Token:
    with (store := actor.store).writing():
        if not (found := _select(actor, "folded = ?", fold(name))):
            raise NotFoundError(f"there is no token called {name}")
        store.db.execute("DELETE FROM tokens WHERE id = ?", (found[0].id,))
        audit.record(store, "token remove", token=found[0].name)
    return found[0]


def _select(actor: Actor, where: str, *values: object) -> list[Token]:
    select = f"SELECT id, name, role, added_at FROM tokens WHERE {where} ORDER BY folded"
    rows = actor.store.db.execute(select, values)
    return [Token(number, name, Role(role), added) for number, name, role, added in rows]
