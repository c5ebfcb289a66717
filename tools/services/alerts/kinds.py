"""What an alert can be about, in words."""

from typing import NamedTuple


class Kind(NamedTuple):
    label: str
    begun: str
    cleared: str


KINDS = {
    "forced_open": Kind(
        "Door forced", "the door has been forced open", "the forced door's alarm is over"
    ),
    "held_open": Kind(
        "Door left open", "the door has been left open", "the open door's alarm is over"
    ),
    "tamper": Kind(
        "Reader opened",
        "the reader's housing has been opened, so it admits nobody",
        "the reader's housing is shut, and its alarm is cleared",
    ),
    "keypad_tamper": Kind(
        "Keypad opened",
        "the keypad has been opened, or taken off the wall",
        "the keypad's alarm is cleared",
    ),
    "print": Kind(
        "A print of a palm",
        "a print of a palm was shown, and refused",
        "no more prints have been shown",
    ),
    "refusals": Kind(
        "Many strangers",
        "the reader has refused many unknown palms",
        "the alarm about unknown palms is over",
    ),
    "guessing": Kind(
        "PINs or cards guessed",
        "someone is guessing PINs or card numbers",
        "the alarm about guessing is over",
    ),
    "offline": Kind("Reader offline", "the reader is offline", "the reader is online again"),
    "out_of_service": Kind(
        "Reader out of service", "the reader is out of service", "the reader is in service again"
    ),
    "revocation": Kind(
        "Revocation not in force",
        "a revocation is not yet in force",
        "every revocation is in force",
    ),
    "lockdown": Kind(
        "Lockdown not in force",
        "the lockdown is not yet in force",
        "the door is no longer waiting for a lockdown",
    ),
    "push": Kind(
        "Changes not reaching a door",
        "the door answers, but has not taken the latest changes",
        "the door has the latest changes",
    ),
    "backup": Kind("Backup failed", "the nightly backup has failed", "backups no longer fail"),
}
