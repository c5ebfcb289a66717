"""An access panel written from OSDP's wire format, on a bus with other readers.

It shares no code with libosdp or with the door, so it does not share their mistakes. It is strict:
a reply that breaks the format fails an assertion. Like OSDP.Net, it ends a secure session when a
command is refused with NAK 0x05, 0x06 or 0x09. The bus is a pseudo-terminal, which has no
collisions, and passes bytes at any speed unless `paced` slows them to the baud rate.

    with WirePanel(others=7) as panel:      # give panel.port to the reader
        panel.connect()
        code, data = panel.ask(POLL)
"""

import os
import random
import select
import struct
import termios
import time
import tty

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

POLL, ID, CAP, LSTAT, RSTAT = 0x60, 0x61, 0x62, 0x64, 0x67
LED, BUZ, COMSET, KEYSET, CHLNG, SCRYPT, MFG = 0x69, 0x6A, 0x6E, 0x75, 0x76, 0x77, 0x80
ACK, NAK, PDID, PDCAP, LSTATR, RSTATR = 0x40, 0x41, 0x45, 0x46, 0x48, 0x4B
RAW, COM, CCRYPT, RMAC_I = 0x50, 0x54, 0x76, 0x78
DEFAULT_KEY = b"0123456789:;<=>?"


def crc(data):
    value = 0x1D0F
    for byte in data:
        value ^= byte << 8
        for _ in range(8):
            value = (value << 1 ^ (0x1021 if value & 0x8000 else 0)) & 0xFFFF
    return struct.pack("<H", value)


def frame(address, sequence, body, *, secure=False, sign=None, checksum=False):
    """`body` is the security block, the code and the data. `sign` gives the message's MAC."""
    length = 5 + len(body) + (4 if sign else 0) + (1 if checksum else 2)
    control = sequence | (0 if checksum else 4) | (8 if secure else 0)
    message = struct.pack("<BBHB", 0x53, address, length, control) + body
    message += sign(message) if sign else b""
    return b"\xff" + message + (bytes([256 - sum(message) & 255]) if checksum else crc(message))


def aes(key, block, *, backwards=False):
    cipher = Cipher(algorithms.AES(key), modes.ECB())
    return (cipher.decryptor() if backwards else cipher.encryptor()).update(block)


def xor(one, other):
    return bytes(a ^ b for a, b in zip(one, other, strict=True))


def blocks(data):
    return [data[at : at + 16] for at in range(0, len(data), 16)]


def pad(data):
    return (data + b"\x80").ljust(len(data) // 16 * 16 + 16, b"\0")


class Session:
    def __init__(self, key, challenge):
        self.enc, self.mac1, self.mac2 = (
            aes(key, bytes([1, kind]) + challenge[:6] + bytes(8)) for kind in (0x82, 0x01, 0x02)
        )
        self.mac = None

    def sign(self, message):
        *first, last = blocks(pad(message) if len(message) % 16 else message)
        for block in first:
            self.mac = aes(self.mac1, xor(self.mac, block))
        self.mac = aes(self.mac2, xor(self.mac, last))
        return self.mac[:4]

    def encrypt(self, data):
        out = [xor(self.mac, b"\xff" * 16)]
        for block in blocks(pad(data)):
            out.append(aes(self.enc, xor(out[-1], block)))
        return b"".join(out[1:])

    def decrypt(self, data):
        before = [xor(self.mac, b"\xff" * 16), *blocks(data)]
        pairs = zip(before, blocks(data), strict=False)
        plain = b"".join(xor(b, aes(self.enc, one, backwards=True)) for b, one in pairs)
        assert plain.rstrip(b"\0").endswith(b"\x80"), "the padding is wrong"
        return plain.rstrip(b"\0")[:-1]


class WirePanel:
    def __init__(self, key=b"the wire's panel", *, address=0, others=0, paced=False, wait=5.0):
        """A real panel waits 0.2 s for a reply. Tests wait longer, as their machine may be busy."""
        self.key, self.address, self.others, self.wait = key, address, others, wait
        self.baud, self.paced, self.checksum = 9600, paced, False
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self.session, self.uid, self.sequence = None, None, 0
        self.reply_times = []  # from the end of each command to its reply, in seconds
        self.sent = self.received = b""  # the last command and reply, as they were on the wire
        self._random = random.Random(0)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._master)
        os.close(self._slave)

    @property
    def reader_baud(self):
        speed = termios.tcgetattr(self._slave)[5]
        return next(n for n in (9600, 19200, 38400, 115200) if getattr(termios, f"B{n}") == speed)

    def find(self, seconds=10):
        """Start afresh. Returns the reader's identity, or None if nobody answers."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.session, self.sequence = None, 0
            if reply := self.ask(ID, b"\0", wait=0.2):
                while self._read(1, time.monotonic() + 0.05):  # late answers to earlier tries
                    pass
                assert reply[0] == PDID
                return reply[1]
        return None

    def connect(self, key=None):
        assert self.find(), "no reader answers"
        assert self.ask(CAP, b"\0")[0] == PDCAP
        key, challenge = key or self.key, self._random.randbytes(8)
        session, which = Session(key, challenge), int(key != DEFAULT_KEY)
        code, data = self.ask(CHLNG, challenge, block=bytes([3, 0x11, which]))
        self.uid, answer, proof = data[:8], data[8:16], data[16:]
        assert (code, proof) == (CCRYPT, aes(session.enc, challenge + answer)), "another key"
        proof = aes(session.enc, answer + challenge)
        session.mac = aes(session.mac2, aes(session.mac1, proof))
        assert self.ask(SCRYPT, proof, block=bytes([3, 0x13, which])) == (RMAC_I, session.mac)
        self.session = session

    def set_key(self, key):
        assert self.ask(KEYSET, b"\x01\x10" + key) == (ACK, b"")
        self.key, self.session = key, None

    def set_bus(self, address, baud):
        """Returns what the reader answers, and goes on with that."""
        code, data = self.ask(COMSET, struct.pack("<BI", address, baud))
        assert code == COM
        self.address, self.baud = struct.unpack("<BI", data)
        return self.address, self.baud

    def ask(self, code, data=b"", *, block=b"", wait=None):
        """Poll the other readers, and then this one. Returns the reply's code and data, or None."""
        self.poll_others()
        self.write(self.command(code, data, block))
        return self.reply(wait)

    def command(self, code, data=b"", block=b""):
        if self.session:
            block = bytes([2, 0x17 if data else 0x15])
            data = data and self.session.encrypt(data)
        self.sent = frame(
            self.address,
            self.sequence,
            block + bytes([code]) + data,
            secure=bool(block),
            sign=self.session and self.session.sign,
            checksum=self.checksum,
        )
        return self.sent

    def poll_others(self):
        """Their data is random, as ciphertext is, and often looks like the start of a packet."""
        for other in range(self.address + 1, self.address + 1 + self.others):
            sequence, noise = self._random.randint(1, 3), self._random.randbytes
            self.write(frame(other, sequence, b"\x02\x15\x60" + noise(4), secure=True))
            decoy = bytes([0x53, self.address, 200, 0])
            card = b"\x02\x18\x50" + noise(12) + decoy + noise(4)
            reply = card if self._random.random() < 0.1 else b"\x02\x16\x40" + noise(4)
            self.write(frame(other | 0x80, sequence, reply, secure=True))

    def write(self, data):
        if not self.paced:
            os.write(self._master, data)
            return
        for at in range(0, len(data), 4):
            time.sleep(len(data[at : at + 4]) * 10 / self.baud)
            os.write(self._master, data[at : at + 4])

    def hear(self, wait=None):
        """The next packet as it is on the wire, from its start byte, or None."""
        began = time.monotonic()
        deadline = began + (wait or self.wait)
        while (first := self._read(1, deadline)) == b"\xff":
            pass
        if not first:
            return None
        self.reply_times.append(time.monotonic() - began)
        head = first + self._read(3, deadline + self.wait)
        return head + self._read(int.from_bytes(head[2:], "little") - 4, deadline + self.wait)

    def reply(self, wait=None):
        if not (packet := self.hear(wait)):
            return None
        self.received = packet
        start, address, _, control = struct.unpack("<BBHB", packet[:5])
        assert (start, address, control & 7) == (0x53, self.address | 0x80, self.sequence | 4)
        assert packet[-2:] == crc(packet[:-2])
        self.sequence = self.sequence % 3 + 1
        block = packet[5 : 5 + packet[5]] if control & 8 else b""
        code, data = packet[5 + len(block)], packet[6 + len(block) : -2]
        if self.session and (block or code != NAK):
            data, mac = data[:-4], data[-4:]
            assert block == bytes([2, 0x18 if data else 0x16]), f"security block {block.hex()}"
            data = data and self.session.decrypt(data)
            assert self.session.sign(packet[:-6]) == mac, "the reply's MAC is wrong"
        if code == NAK and data[0] in (5, 6, 9):
            self.session = None
        return code, data

    def _read(self, count, deadline):
        data = b""
        while len(data) < count:
            if not select.select([self._master], [], [], max(0, deadline - time.monotonic()))[0]:
                break
            data += os.read(self._master, count - len(data))
        return data
