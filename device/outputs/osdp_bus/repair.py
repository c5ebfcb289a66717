"""Repairs the light and buzzer commands that some panels send with times of zero.

libosdp refuses these before it calls us, as the standard says, and has no setting to take them.
Such a panel may then end the secure session, and do so again at every connection.

Each message of a session is signed with the signature of the one before it. So once a command has
been changed, the panel and libosdp each have a chain of their own, and every later message is
checked against one chain and signed again for the other. Until then, no byte changes. The
handshake and the choice of key stay libosdp's, and only a message that passed its check is signed.
"""

import hmac
from collections.abc import Iterable
from dataclasses import replace

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from device.outputs.osdp_bus.packets import Packet

AES_BLOCK, MAC_BYTES = 16, 4
CHALLENGE, CRYPTOGRAM, FIRST_MAC = 0x11, 0x12, 0x14  # types of security block
SIGNED, ENCRYPTED = (0x15, 0x16), (0x17, 0x18)  # each for a command and a reply
LED, BUZZER, KEYSET = 0x69, 0x6A, 0x75


def repaired(code: int, data: bytes) -> bytes:
    """A light with no times is steady, and a tone with no length is silence."""
    if code == LED and len(data) % 14 == 0:
        return b"".join(_repaired_led(data[at : at + 14]) for at in range(0, len(data), 14))
    if code == BUZZER and len(data) % 5 == 0:
        return b"".join(_repaired_tone(data[at : at + 5]) for at in range(0, len(data), 5))
    return data


def _repaired_led(record: bytes) -> bytes:
    temporary, permanent = 2, 9  # where each part has its control code, on time and off time
    if not record[temporary] and not record[permanent]:
        return b""  # it asks for nothing, which libosdp refuses too
    mended = bytearray(record)
    for part, set_code in ((temporary, 2), (permanent, 1)):
        if record[part : part + 3] == bytes([set_code, 0, 0]):
            mended[part + 1] = 1
    return bytes(mended)


def _repaired_tone(record: bytes) -> bytes:
    reader, _, on_time, *_ = record
    return record if on_time else bytes([reader, 1, 0, 0, 0])


class _Chain:
    """A secure session, as one of its ends sees it."""

    def __init__(self, key: bytes, challenge: bytes, first_mac: bytes) -> None:
        self._cipher_key, self._mac_key, self._last_mac_key = _session_keys(key, challenge)
        self._mac = first_mac  # of the last message

    def open(self, packet: Packet) -> Packet | None:
        """The packet in plain text with no MAC, or None if it is not the next in this chain."""
        data, mac = packet.data[:-MAC_BYTES], self._signature(packet)
        if not hmac.compare_digest(mac[:MAC_BYTES], packet.data[-MAC_BYTES:]):
            return None
        if packet.block_type in ENCRYPTED:
            if len(data) % AES_BLOCK:
                return None
            padded = self._cipher().decryptor().update(data)
            data = padded.rstrip(b"\0").removesuffix(b"\x80")
        self._mac = mac
        return replace(packet, data=data)

    def seal(self, packet: Packet) -> Packet:
        data = packet.data
        if packet.block_type in ENCRYPTED:
            data = self._cipher().encryptor().update(_padded(data))
        self._mac = self._signature(replace(packet, data=data + bytes(MAC_BYTES)))
        return replace(packet, data=data + self._mac[:MAC_BYTES])

    def _cipher(self) -> Cipher[modes.CBC]:
        return Cipher(
            algorithms.AES(self._cipher_key), modes.CBC(bytes(~b & 255 for b in self._mac))
        )

    def _signature(self, packet: Packet) -> bytes:
        message = packet.message()[:-MAC_BYTES]
        if len(message) % AES_BLOCK:
            message = _padded(message)
        chained = self._mac + _encrypt(self._mac_key, message[:-AES_BLOCK], self._mac)
        return _encrypt(self._last_mac_key, message[-AES_BLOCK:], chained[-AES_BLOCK:])


class Repairer:
    """Every command goes through `command`, and its reply through `reply`, in turn."""

    def __init__(self, keys: Iterable[bytes]) -> None:
        self._keys = list(keys)  # those that libosdp may choose from
        self._key: bytes | None = None
        self._challenge = b""
        self._chains: tuple[_Chain, _Chain] | None = None  # the panel's, and libosdp's
        self._last_reply: tuple[Packet, Packet] | None = None

    def command(self, packet: Packet) -> Packet:
        """What libosdp is to get. A repeated or forged command is left for it to judge."""
        if packet.block_type == CHALLENGE:
            self._challenge = packet.data
        elif self._chains and packet.block_type in SIGNED + ENCRYPTED:
            panel, library = self._chains
            if plain := panel.open(packet):
                if plain.code == KEYSET and len(plain.data) == 2 + AES_BLOCK:
                    self._keys.append(plain.data[2:])
                return library.seal(replace(plain, data=repaired(plain.code, plain.data)))
        return packet

    def reply(self, packet: Packet) -> Packet:
        """What the panel is to get."""
        if not self._last_reply or packet != self._last_reply[0]:
            self._last_reply = packet, self._new_reply(packet)
        return self._last_reply[1]

    def _new_reply(self, packet: Packet) -> Packet:
        if packet.block_type == CRYPTOGRAM:
            self._chains = None
            self._key = next((key for key in self._keys if self._made(packet, key)), None)
        elif packet.block_type == FIRST_MAC and self._key:
            start = self._key, self._challenge, packet.data
            self._chains = _Chain(*start), _Chain(*start)
        elif self._chains and packet.block_type in SIGNED + ENCRYPTED:
            panel, library = self._chains
            if plain := library.open(packet):
                return panel.seal(plain)
        return packet

    def _made(self, cryptogram: Packet, key: bytes) -> bool:
        """Whether libosdp answered the challenge under this key."""
        cipher_key, *_ = _session_keys(key, self._challenge)
        random, proof = cryptogram.data[8:16], cryptogram.data[16:]
        return hmac.compare_digest(_encrypt(cipher_key, self._challenge + random), proof)


def _session_keys(key: bytes, challenge: bytes) -> list[bytes]:
    seeds = (bytes([1, use]) + challenge[:6] for use in (0x82, 1, 2))
    return [_encrypt(key, seed.ljust(AES_BLOCK, b"\0")) for seed in seeds]


def _encrypt(key: bytes, blocks: bytes, vector: bytes = bytes(AES_BLOCK)) -> bytes:
    return Cipher(algorithms.AES(key), modes.CBC(vector)).encryptor().update(blocks)


def _padded(data: bytes) -> bytes:
    return data + b"\x80" + bytes(-(len(data) + 1) % AES_BLOCK)
