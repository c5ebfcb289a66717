"""A furnished console that can reach nothing, for tests that send it whatever they generate."""

import re
import socket
import subprocess
import threading
from contextlib import contextmanager
from datetime import date

import apprise
import pytest

from device.formats.rules import Mode
from tests.support.logbook import Logbook
from tests.support.web import Web
from tools.common.names import show_id
from tools.logs.store import take_in
from tools.services import backups, doors, groups, people
from tools.services.alerts import targets
from tools.services.rules import door_rules, holidays, visitors
from tools.site.db import slack


class Furnished(Web):
    """It has one of everything. The door has no address."""

    def __init__(self, folder):
        super().__init__(folder)
        book = Logbook()
        with self.actor() as actor:
            doors.set_time_zone(actor, "Europe/London")
            door, _ = doors.pair(actor, "front", book.key, replace=False)
            door_rules.set_mode(actor, door, Mode.ANY, None)
            group = groups.add(actor, "Staff", None)
            person, _ = people.add(actor, "Ada Lovelace", {"groups": ["Staff"]}, namesake=True)
            visit = visitors.add(actor, "Bo Chen", ["front"], None, None, namesake=True)
            holidays.add(actor, date(2099, 1, 1), date(2099, 1, 1), "New Year")
            recipient = targets.add(actor, "Guard", "json://127.0.0.1", None)
            book.write(decision="granted", person=show_id(person.id))
            book.write("input", event="forced_open")
            take_in(actor.store, door, book.lines)
        self._ids = {
            "doors": door.id,
            "groups": group.id,
            "people": show_id(person.id),
            "members": show_id(person.id),
            "visitors": show_id(visit.person.id),
            "recipients": recipient.id,
            "holidays": "2099-01-01",
            "accounts": self.account("viewer").id,
        }

    def known_values(self, path):
        """For each parameter of a route's path, one that names something on this site."""
        pairs = re.findall(r"([\w-]+)/\{(\w+)\}", path)
        return {name: self._ids[kind] for kind, name in pairs if kind in self._ids}


@contextmanager
def sealed(folder):
    """No name is looked up, no connection made and no program started. No alert is sent, and
    no backup is written. The hub is not running, so nothing happens later either.
    """

    def refuse(*_, **__):
        raise ConnectionRefusedError("this test reaches nothing")

    web = Furnished(folder)
    with pytest.MonkeyPatch.context() as patch:
        for name in "connect", "connect_ex", "sendto", "sendmsg":
            patch.setattr(socket.socket, name, refuse)
        for name in "getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr":
            patch.setattr(socket, name, refuse)
        patch.setattr(subprocess.Popen, "__init__", refuse)
        patch.setattr(slack, "wipe", lambda *_: None)  # an erasure would start it as a program
        patch.setattr(targets, "deliver", lambda *_: "this test sends nothing")
        patch.setattr(apprise.Apprise, "notify", refuse)
        patch.setattr(backups, "back_up", refuse)
        try:
            yield web
        finally:
            for thread in threading.enumerate():
                if thread.name.startswith("job "):
                    thread.join()
