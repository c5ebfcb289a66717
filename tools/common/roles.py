"""Which role may do what. Each role may do all that the one before it may."""

from enum import Enum, StrEnum, auto

from tools.common.errors import ForbiddenError


class Role(StrEnum):
    VIEWER = "viewer"
    RECEPTION = "reception"
    ADMIN = "admin"


class Permit(Enum):
    READ = auto()
    KEEP_OWN_ACCOUNT = auto()  # sign out, and change one's own password
    CHANGE_PEOPLE = auto()  # add, edit, import, enrol, try a hand, revoke; visitors, cards, PINs
    UNLOCK = auto()  # also hold open, and clear alarms
    LOCK_DOWN = auto()
    LIFT_LOCKDOWN = auto()
    REINSTATE = auto()
    ERASE = auto()
    SEE_IMAGES = auto()  # also in the export of a person's data
    CONFIGURE = auto()  # doors, groups, hours, holidays, schedules, alerts, MQTT and backups
    MANAGE_ACCOUNTS = auto()  # and tokens


_VIEWER = frozenset({Permit.READ, Permit.KEEP_OWN_ACCOUNT})
PERMITS = {
    Role.VIEWER: _VIEWER,
    Role.RECEPTION: _VIEWER | {Permit.CHANGE_PEOPLE, Permit.UNLOCK, Permit.LOCK_DOWN},
    Role.ADMIN: frozenset(Permit),
}
DESCRIPTIONS = {
    Role.VIEWER: "Sees doors, people and the log, and changes nothing.",
    Role.RECEPTION: "Looks after people and visitors, unlocks doors and locks them down.",
    Role.ADMIN: "May do everything, such as lift a lockdown, erase, and change the set-up.",
}


def demand(role: Role, permit: Permit) -> None:
    if permit not in PERMITS[role]:
        who = "reception or an admin" if permit in PERMITS[Role.RECEPTION] else "an admin"
        raise ForbiddenError(f"only {who} may do that")
