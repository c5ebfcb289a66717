import pytest

from tests.support.rig import Rig
from tests.support.sites import as_worded
from tests.support.sshd import Sshd, new_key
from tools.common.errors import OfflineError, SiteError
from tools.fleet.ssh import HostKeyError, open_channel
from tools.site.doors.address import Login, parse_address


@pytest.fixture
def sshd(tmp_path, monkeypatch):
    with Sshd(tmp_path) as sshd:
        monkeypatch.setenv("PATH", sshd.environment["PATH"])
        sshd.login = parse_address(sshd.serve("front", Rig(tmp_path / "rig")))
        yield sshd


def first_line(login, *argv, **options):
    with open_channel(login, argv, **options) as channel:
        return channel.stdout.readlines()[0]


@pytest.mark.parametrize(
    ("address", "login"),
    [
        ("pi@front.local", Login("front.local", "pi")),
        ("front", Login("front")),
        ("ssh://pi@192.0.2.7:2222", Login("192.0.2.7", "pi", 2222)),
        ("pi@[2001:db8::7]:2222", Login("2001:db8::7", "pi", 2222)),
        ("pi@fe80::7%eth0", Login("fe80::7%eth0", "pi")),
    ],
)
def test_addresses(address, login):
    assert parse_address(address) == login


@pytest.mark.parametrize(
    "address",
    ["-oProxyCommand=x", "pi@-oProxyCommand=x", "-l@x", "a b", "a;b", "`a`", "a\n", "", "a:0"],
)
def test_an_address_that_ssh_or_a_shell_could_misread_is_refused(address):
    with pytest.raises(SiteError, match="not an address"):
        parse_address(address)


def test_arguments_stay_text(sshd):
    assert first_line(sshd.login, "echo", "a; echo $HOME 'x") == b"a; echo $HOME 'x\n"


def test_each_failure_has_its_reason(sshd):
    with pytest.raises(OfflineError, match="did not answer in time"):
        first_line(sshd.login, "cat", seconds=0.5)
    with pytest.raises(OfflineError, match="not found"):
        first_line(sshd.login, "no-such-command")
    sshd["front"].host_key = new_key(sshd.folder / "other")
    sshd.laptop.known_hosts.write_text("")
    with pytest.raises(OfflineError, match="Host key verification failed"):
        first_line(sshd.login, "echo")
    sshd.laptop.trust(sshd["front"])
    with pytest.raises(HostKeyError, match="door replace"), as_worded():
        first_line(sshd.login, "echo")
    sshd["front"].stop()
    with pytest.raises(OfflineError, match="Connection refused"):
        first_line(sshd.login, "echo")


def test_the_callers_own_error_is_not_taken_for_a_lost_door(sshd):
    with pytest.raises(KeyError), open_channel(sshd.login, ["cat"]):
        raise KeyError
