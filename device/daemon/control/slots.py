"""Shares a socket's limited connections between its clients, so that none can shut another out."""

import socket
import struct
from typing import Generic, TypeVar

CREDENTIALS = struct.Struct("iII")  # SO_PEERCRED's process, user and group
SHARE = 16  # a process that holds over one slot in this many is greedy

Held = TypeVar("Held")


class Slots(Generic[Held]):
    """A newcomer always gets a slot, if need be from the user and process that hold the most."""

    def __init__(self, most: int) -> None:
        self.held: dict[socket.socket, Held] = {}  # oldest first
        self._most = most
        self._peers: dict[socket.socket, tuple[int, int]] = {}
        self._by_user: dict[int, dict[int, list[socket.socket]]] = {}

    def is_greedy(self, connection: socket.socket) -> bool:
        """Whether the slots are all taken, and its process already holds more than its share."""
        user, process = peer_of(connection)
        own = self._by_user.get(user, {}).get(process, ())
        return len(self.held) >= self._most and len(own) > self._most // SHARE

    def add(self, connection: socket.socket, held: Held) -> socket.socket | None:
        """Returns the connection that has lost its slot, if one has."""
        evicted = None
        if len(self.held) >= self._most:
            greediest = max(self._by_user.values(), key=lambda user: sum(map(len, user.values())))
            self.remove(evicted := max(greediest.values(), key=len)[0])
        user, process = self._peers[connection] = peer_of(connection)
        self._by_user.setdefault(user, {}).setdefault(process, []).append(connection)
        self.held[connection] = held
        return evicted

    def remove(self, connection: socket.socket) -> None:
        if connection not in self.held:
            return
        del self.held[connection]
        user, process = self._peers.pop(connection)
        processes = self._by_user[user]
        processes[process].remove(connection)
        if not processes[process]:
            del processes[process]
        if not processes:
            del self._by_user[user]


def peer_of(connection: socket.socket) -> tuple[int, int]:
    """The user and the process at the other end, as the kernel names them."""
    packed = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size)
    process, user, _ = CREDENTIALS.unpack(packed)
    return user, process
