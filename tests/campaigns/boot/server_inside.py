"""The checks of `server.py`, as root on the emulated machine."""

import json
import queue
import threading
import traceback
import urllib.request
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from checks import check, is_confined, property_of, shell, until

HOME = Path("/var/lib/palmgate-server")
PYTHON = "sudo -u palmgate-server /opt/palmgate-server/venv/bin/python"
FURNISH = f"""
from pathlib import Path
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from device.formats.keys import show_key
from tools.common.progress import Feedback
from tools.services import actor, doors
from tools.services.console import tokens
with actor.open_site(Path("{HOME}/site"), "test", Feedback()) as me:
    door, _ = doors.pair(me, "front", show_key(X25519PrivateKey.generate().public_key()), replace=0)
    doors.set_address(me, door, "localhost")
    print(tokens.add(me, "test", "admin")[1])
"""
unit = partial(property_of, "palmgate-server")
headers = {}


def api(method, path, body=None, images=None):
    kind, data = "application/json", body and json.dumps(body).encode()
    if images:
        kind, data = "multipart/form-data; boundary=hands", b""
        for field, name in images:
            head = f'Content-Disposition: form-data; name="{field}"; filename="{name}"'
            data += f"--hands\r\n{head}\r\n\r\n".encode() + Path("/opt/test", name).read_bytes()
            data += b"\r\n"
        data += b"--hands--\r\n"
    url, sent = f"http://127.0.0.1:8470/api{path}", headers | {"Content-Type": kind}
    with urllib.request.urlopen(urllib.request.Request(url, data, sent, method=method)) as answer:
        text = answer.read().decode()
        return json.loads(text) if text.startswith("{") else text


def journal():
    return shell("journalctl --no-pager --output cat --unit palmgate-server")


def start():
    shell("bash -e -O expand_aliases /opt/test/guide-start.sh")
    until(lambda: "http://127.0.0.1:8470/setup/" in journal(), 300)
    check(True, f"under {shell('systemctl --version')[:11]}, the journal shows the first link")
    check(is_confined("palmgate-server"), "the server is confined")


def reach_a_door():
    shell(f"install -d -o palmgate-server {HOME}/.ssh /home/palmgate-link/.ssh")
    shell(f"echo localhost $(cat /etc/ssh/ssh_host_ed25519_key.pub) >{HOME}/.ssh/known_hosts")
    Path("/opt/test/furnish.py").write_text(FURNISH)
    headers["Authorization"] = f"Bearer {shell(f'{PYTHON} /opt/test/furnish.py')}"
    (key,) = until(lambda: list(HOME.glob("site/ssh/" + "[0-9a-f]" * 16)))
    shell(f"ssh-keygen -y -f {key} >/home/palmgate-link/.ssh/authorized_keys")
    shell("chown -R palmgate-link /home/palmgate-link")
    until(lambda: "a stand-in" in json.dumps(api("GET", "/attention")))
    check(True, "its ssh finds the host by name, knows its key, and logs in")
    api("POST", "/lockdown")


def enrol_and_try():
    person = api("POST", "/people", {"name": "Ada", "consent": "today"})["id"]
    job = api("POST", f"/people/{person}/palms", images=[("images", f"{n}.png") for n in (0, 1)])
    until(lambda: api("GET", f"/jobs/{job['id']}")["state"] != "running", 600)
    print(api("GET", f"/jobs/{job['id']}"))
    tried = api("POST", "/palms/try", images=[("image", "2.png")])
    check(tried["decision"] == "match", "it enrols a drawn hand, and knows it again")


def report():
    check("<html" in api("GET", "/report/page"), "it makes the field report")


def alert():
    messages = queue.Queue()

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.put(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    server = HTTPServer(("127.0.0.1", 0), Webhook)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://localhost:{server.server_port}/"
    api("POST", "/alerts/recipients", {"name": "Guard", "address": address})
    check(b"front" in messages.get(timeout=120), "an alert about the door reaches a webhook")


def back_up():
    """As in the guide, the disk is mounted only after the server has started."""
    shell("mount --mkdir -t tmpfs backups /mnt/palmgate-backups")
    shell(f"install -d -o palmgate-server {(folder := Path('/mnt/palmgate-backups/nightly'))}")
    api("PUT", "/backups", {"folder": str(folder), "passphrase": "four unrelated words here"})
    until(lambda: any(map(api("GET", "/backups").get, ("made_at", "failure"))))
    print(api("GET", "/backups"))
    check(len(list(folder.iterdir())) == 1, "it backs up to a disk that is mounted later")


def kill():
    check(unit("NRestarts") == "0" and "Traceback" not in journal(), "nothing has failed in it")
    shell("systemctl kill --kill-whom main --signal KILL palmgate-server")
    until(lambda: journal().count("The console is at") == 2, 300)
    check(api("GET", "/people")["total"] == 1, "it is restarted after a kill")


failed = False
for step in start, reach_a_door, enrol_and_try, report, alert, back_up, kill:
    try:
        step()
    except Exception:
        traceback.print_exc()
        failed = True
shell("systemctl stop palmgate-server")
print(journal())
check(not failed and unit("Result") == "success", "it stops cleanly")
