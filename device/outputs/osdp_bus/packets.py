"""OSDP's packets, and picking one reader's commands out of a shared bus."""

import binascii
import struct
from dataclasses import dataclass
from typing import Self

MARK, START = b"\xff", b"\x53"
BROADCAST = 0x7F
LONGEST = 255  # bytes: with its mark, what libosdp has room for
_HEADER = struct.Struct("<cBHB")  # start, address, length, control
_SEQUENCE, _HAS_CRC, _HAS_BLOCK = 0b11, 0b100, 0b1000  # bits of the control byte


@dataclass(frozen=True)
class Packet:
    address: int  # with the top bit set in a reply
    control: int
    block: bytes  # the security block: its length, its type and its data; empty in plain text
    code: int  # which command or reply this is. It is never encrypted
    data: bytes  # in a secure session, this ends with the MAC
    marked: bool = True  # whether a marking byte comes before it

    @classmethod
    def parse(cls, stream: bytes, at: int) -> Self | None:
        """The packet whose start byte is at `at`, or None unless it is whole and undamaged."""
        if len(stream) < at + _HEADER.size:
            return None
        _, address, length, control = _HEADER.unpack_from(stream, at)
        body = stream[at + _HEADER.size : at + length - _check_size(control)]
        block = body[: body[0]] if body and control & _HAS_BLOCK else b""
        if length > LONGEST or len(body) <= len(block):
            return None
        code, data = body[len(block)], body[len(block) + 1 :]
        packet = cls(address, control, block, code, data, stream[:at].endswith(MARK))
        return packet if stream.startswith(packet.encode(), at - packet.marked) else None

    @property
    def sequence(self) -> int:
        return self.control & _SEQUENCE

    @property
    def block_type(self) -> int | None:
        return self.block[1] if len(self.block) > 1 else None

    def message(self) -> bytes:
        """All from the start byte to the end of the data."""
        body = self.block + bytes([self.code]) + self.data
        length = _HEADER.size + len(body) + _check_size(self.control)
        return _HEADER.pack(START, self.address, length, self.control) + body

    def encode(self) -> bytes:
        message = self.message()
        if self.control & _HAS_CRC:
            check = binascii.crc_hqx(message, 0x1D0F).to_bytes(2, "little")
        else:
            check = bytes([-sum(message) & 0xFF])
        return MARK * self.marked + message + check


def last_command(stream: bytes, address: int) -> tuple[Packet | None, bytes]:
    """The last command in `stream` for this reader, if there is one, and the bytes after it.

    Other readers' packets and damaged ones are passed over. libosdp would take one of them at
    each turn, and end its secure session at any that is damaged.
    """
    at = len(stream) - 1
    while (at := stream.rfind(START, 0, at)) >= 0:
        if stream[at + 1] in (address, BROADCAST) and (packet := Packet.parse(stream, at)):
            return packet, stream[at - packet.marked + len(packet.encode()) :]
    return None, stream


def _check_size(control: int) -> int:
    return 2 if control & _HAS_CRC else 1
