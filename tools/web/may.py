"""The types that give a route its visit, and say who may use it: `def erase(visit: may.Erase)`."""

from typing import Annotated

from fastapi import Depends

from tools.common.roles import Permit
from tools.web.core.routing import Needs
from tools.web.core.visit import Visit

Anyone = Annotated[Visit, Depends(Needs(None))]
Read = Annotated[Visit, Depends(Needs(Permit.READ))]
KeepOwnAccount = Annotated[Visit, Depends(Needs(Permit.KEEP_OWN_ACCOUNT))]
ChangePeople = Annotated[Visit, Depends(Needs(Permit.CHANGE_PEOPLE))]
Unlock = Annotated[Visit, Depends(Needs(Permit.UNLOCK))]
LockDown = Annotated[Visit, Depends(Needs(Permit.LOCK_DOWN))]
LiftLockdown = Annotated[Visit, Depends(Needs(Permit.LIFT_LOCKDOWN))]
Reinstate = Annotated[Visit, Depends(Needs(Permit.REINSTATE))]
Erase = Annotated[Visit, Depends(Needs(Permit.ERASE))]
SeeImages = Annotated[Visit, Depends(Needs(Permit.SEE_IMAGES))]
Configure = Annotated[Visit, Depends(Needs(Permit.CONFIGURE))]
ManageAccounts = Annotated[Visit, Depends(Needs(Permit.MANAGE_ACCOUNTS))]
