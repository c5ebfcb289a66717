import pytest

from tests.support.live import WiredRig, attach
from tests.support.rig import until
from tests.support.sites import enrolled
from tools.common.progress import Feedback
from tools.services import doors
from tools.services.actor import make_site, open_site
from tools.services.live.hub import Hub


@pytest.fixture(scope="session")
def front(tmp_path_factory):
    """A real door, and the folder of its site, in which Ada is enrolled."""
    folder = tmp_path_factory.mktemp("live")
    make_site(folder / "site", "test")
    with WiredRig(folder / "door") as rig:
        config = rig.folder / "door.toml"  # the hub must have time to see an unlock
        config.write_text(config.read_text().replace("unlock_seconds = 0.1", "unlock_seconds = 2"))
        rig.start()
        attach(folder / "site", "front", rig)
        with open_site(folder / "site", "test", Feedback()) as actor:
            doors.set_time_zone(actor, "Europe/Paris")
            enrolled(actor.store, "Ada", 0)
        yield rig, folder / "site"


@pytest.fixture
def rig(front):
    return front[0]


@pytest.fixture
def actor(front):
    with open_site(front[1], "test", Feedback()) as actor:
        yield actor


@pytest.fixture
def hub(actor):
    """Running, with its door up to date."""
    with Hub(actor.store.folder) as hub:
        until(lambda: hub.door(actor, "front").sync == "current")
        until(lambda: hub.door(actor, "front").state == "locked" and not hub.attention(actor))
        yield hub
