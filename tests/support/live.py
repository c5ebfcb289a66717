"""Real daemons as a site's doors, reached with no ssh; a webhook and a broker on loopback."""

import getpass
import json
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from device.formats import control
from device.formats.places import remote_socket
from tests.support.rig import Rig, until
from tools.common.progress import Feedback
from tools.services import doors as door_service
from tools.services.actor import open_site
from tools.site.doors import doors

CONTACT, EXIT_BUTTON, TAMPER = 5, 6, 16
WIRED = f"""
output = "relay"
pins.door_contact = {CONTACT}
pins.exit_button = {EXIT_BUTTON}
pins.tamper = {TAMPER}
"""
USER, PASSWORD = "palmgate", "broker-s3cret"


def attach(folder, name, rig):
    """Pair a rig that has been started with the site in `folder`. Returns the door."""
    with open_site(folder, "test", Feedback()) as actor:
        door, site_key = door_service.pair(actor, name, rig.status()["key"], replace=False)
        rig.ask(control.Pair(site_key=site_key, replace=True))
        return doors.set_socket(actor.store, door, remote_socket(rig.folder / "socket"))


class WiredRig(Rig):
    """A door with a contact, an exit button and a tamper switch, shut and not yet started."""

    def __init__(self, folder, **options):
        super().__init__(folder, WIRED, **options)
        self.header.set_contact(CONTACT, True)
        self.header.set_contact(TAMPER, True)

    def force(self):
        self.header.set_contact(CONTACT, False)

    def shut_and_clear(self):
        self.header.set_contact(CONTACT, True)
        until(lambda: not self.status()["door_open"])
        self.ask(control.ClearAlarms())


class Webhook:
    """It keeps what it answers with 200. `status` is its answer, and `gate` can hold that back."""

    def __init__(self):
        self.messages, self.refused, self.status = [], 0, 200
        self.gate = threading.Event()
        self.gate.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                hook.gate.wait()
                if (status := hook.status) == 200:
                    hook.messages.append(message | {"at": time.monotonic()})
                else:
                    hook.refused += 1
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}/hook/t0ken-s3cret"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.gate.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def lines(self):
        """Each line of each message, without its time."""
        texts = (message["message"] for message in self.messages)
        return [line[len("2030-01-01 00:00, ") :] for text in texts for line in text.splitlines()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Mosquitto:
    """A real broker that asks for a password. The test skips where it is not installed."""

    def __init__(self, folder, tls=None):
        """With `tls`, a file with a certificate and its key, it also listens on `tls_port`."""
        self._program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
        if not self._program:
            pytest.skip("needs mosquitto")
        folder.mkdir(exist_ok=True)
        self.port, self._config, passwords = (
            free_port(),
            folder / "mosquitto.conf",
            folder / "users",
        )
        subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, USER, PASSWORD], check=True)
        self.tls_port = free_port()
        secure = f"listener {self.tls_port} 127.0.0.1\ncertfile {tls}\nkeyfile {tls}\n"
        self._config.write_text(
            f"listener {self.port} 127.0.0.1\npassword_file {passwords}\n"
            f"user {getpass.getuser()}\nlog_dest none\nset_tcp_nodelay true\n{secure * bool(tls)}"
        )
        self._listeners = []

    def __enter__(self):
        self._process = subprocess.Popen([self._program, "-c", self._config])

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        until(listens)
        return self

    def __exit__(self, *_):
        while self._listeners:
            client = self._listeners.pop().client
            client.disconnect()
            client.loop_stop()
        self._process.kill()
        self._process.wait()

    def listener(self):
        self._listeners.append(listener := Listener(self.port))
        return listener


class Listener:
    """Hears every topic, in version 3.1.1 of the protocol."""

    def __init__(self, port):
        self.messages, subscribed = [], threading.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(USER, PASSWORD)
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", port)
        client.subscribe("#")
        client.loop_start()
        assert subscribed.wait(60)

    @property
    def retained(self):
        """The last message of each topic that holds a state."""
        passing = "/event", "/command"
        return {one.topic: one.payload for one in self.messages if not one.topic.endswith(passing)}

    def texts(self, ending):
        return [one.payload.decode() for one in self.messages if one.topic.endswith(ending)]

    def last(self, ending):
        """As JSON; or {} if there is none, or it has been removed."""
        return json.loads(["", *self.texts(ending)][-1] or "{}")

    def publish(self, topic, text, *, retain=False):
        self.client.publish(topic, text, qos=1, retain=retain).wait_for_publish(60)
