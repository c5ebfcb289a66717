"""A door's log, written without a door."""

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from device.formats.chain import Link, write_line
from device.formats.keys import door_id, show_key

MONDAY = 1_767_571_200  # 2026-01-05 00:00 UTC
DAY = 86_400


class Logbook:
    def __init__(self):
        key = X25519PrivateKey.generate().public_key()
        self.key, self.reader, self.head, self.lines = show_key(key), door_id(key), Link(), []

    def write(self, kind="presentation", time=MONDAY, skip=0, **fields):
        fields = {"kind": kind, "time": time, "time_trusted": True} | fields
        self.head, line = write_line(self.head.seq + 1 + skip, self.head.hash, self.reader, fields)
        self.lines.append(line.encode())
        return f"{self.reader}-{self.head.seq}"
