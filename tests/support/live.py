"""Real daemons as a site's doors, reached with no ssh."""

from device.formats import control
from device.formats.places import remote_socket
from tools.common.progress import Feedback
from tools.services import doors as door_service
from tools.services.actor import open_site
from tools.site.doors import doors


def attach(folder, name, rig):
    """Pair a rig that has been started with the site in `folder`. Returns the door."""
    with open_site(folder, "test", Feedback()) as actor:
        door, site_key = door_service.pair(actor, name, rig.status()["key"], replace=False)
        rig.ask(control.Pair(site_key=site_key, replace=True))
        return doors.set_socket(actor.store, door, remote_socket(rig.folder / "socket"))
