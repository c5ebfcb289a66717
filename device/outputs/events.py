"""What the wiring tells the daemon, and what the daemon tells the person at the door."""

from collections import deque
from enum import StrEnum


class Signal(StrEnum):
    READY = "ready"
    CLOSER = "closer"
    FURTHER = "further"
    HOLD_STILL = "hold_still"
    TURN_OVER = "turn_over"
    SECOND_FACTOR = "second_factor"  # now the PIN, the card or the palm
    GRANTED = "granted"
    REFUSED = "refused"
    OUT_OF_SERVICE = "out_of_service"


class Event(StrEnum):
    DOOR_OPENED = "door_opened"
    DOOR_CLOSED = "door_closed"
    FORCED_OPEN = "forced_open"  # in place of DOOR_OPENED, when nothing had released the lock
    HELD_OPEN = "held_open"
    EXIT_BUTTON = "exit_button"
    KEYPAD = "keypad"  # the separate keypad or card reader accepted someone
    TAMPER = "tamper"
    TAMPER_CLEARED = "tamper_cleared"
    PANEL_ONLINE = "panel_online"
    PANEL_OFFLINE = "panel_offline"
    PANEL_PAIRED = "panel_paired"
    KEYPAD_ONLINE = "keypad_online"
    KEYPAD_OFFLINE = "keypad_offline"
    KEYPAD_PAIRED = "keypad_paired"
    ENTRY_DROPPED = "entry_dropped"  # a card or a key reached the door too late to be trusted
    PAIRING_EXPIRED = "pairing_expired"


class Mailbox:
    """Events on their way from one thread to another. If nobody collects, the oldest go."""

    def __init__(self) -> None:
        self._events: deque[Event] = deque(maxlen=1000)

    def post(self, *events: Event) -> None:
        self._events.extend(events)

    def collect(self) -> list[Event]:
        return [self._events.popleft() for _ in range(len(self._events))]
