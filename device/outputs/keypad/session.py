"""Reaches a keypad in secure channel under one key, and again whenever it is lost.

A keypad keeps what it reads while nobody polls it, and reports it later with no time. So after any
break in the polling, cards and keys are dropped until the keypad has had nothing to say for a
while.
"""

import osdp
import serial
from osdp import commands
from osdp import events as reports

HANDSHAKE_SECONDS = 4.0  # pairing takes three handshakes
SILENT_SECONDS = 2.0  # without an answer, after which the keypad counts as gone
BREAK_SECONDS = 1.0  # between two polls, as when this process was held up
QUIET_SECONDS, QUIET_POLLS = 0.5, 4  # with nothing reported, which show that its queue is empty


class _Buffers(osdp.Channel):
    """The port is used outside libosdp, whose callbacks cannot raise."""

    def __init__(self) -> None:
        self.heard = self.to_send = b""

    def read(self, max_bytes: int) -> bytes:
        taken, self.heard = self.heard[:max_bytes], self.heard[max_bytes:]
        return taken

    def write(self, buf: bytes) -> int:
        self.to_send += bytes(buf)
        return len(buf)

    def flush(self) -> None:
        self.heard = b""


class Session:
    """With `pairing`, a keypad that answers to the default key is given `key`."""

    def __init__(
        self, port: serial.Serial, address: int, key: bytes, now: float, *, pairing: bool
    ) -> None:
        self.key, self.pairing = key, pairing
        self.secure = False  # under `key`, and not the default one
        self._port, self._address, self._buffers = port, address, _Buffers()
        trust = osdp.LibFlag.InstallMode if pairing else osdp.LibFlag.EnforceSecure
        flags = [trust, osdp.LibFlag.EnableNotification]
        info = osdp.PDInfo(address, self._buffers, scbk=key, flags=flags, baud_rate=port.baudrate)
        self._panel = osdp.ControlPanel([info], osdp.LogLevel.Critical)
        self._began = self._answered_at = self._quiet_since = now
        self._last_sent, self._quiet_polls = b"", 0
        self._restarting = False
        self.live = False  # whether what the keypad reports has only just happened
        self.dropped = False  # whether the last step passed over a card or a key
        port.reset_input_buffer()

    def step(self, now: float) -> list[reports.Event]:
        """Serve the line once. Raises OSError or termios.error if the port fails."""
        self._buffers.heard += self._port.read(1 << 12)
        self._panel.ctx.refresh()
        self._restart_if_lost(now)
        if now - self._answered_at > BREAK_SECONDS:
            self._interrupt(now)
        self._send(now)
        taken: list[reports.Event] = []
        self.dropped = False
        while report := self._panel.get_event(self._address, timeout=-1):
            if isinstance(report, reports.Notification):
                self._notice(report, now)
            elif self.live or (self.secure and isinstance(report, reports.Status)):
                taken.append(report)
            else:
                self.dropped |= self.secure and not isinstance(report, reports.Status)
                self._interrupt(now)
        quiet = self._quiet_polls >= QUIET_POLLS and now - self._quiet_since >= QUIET_SECONDS
        self.live = self.secure and quiet and not self.pairing
        return taken

    def command(self, command: commands.Command) -> None:
        self._panel.submit_command(self._address, command)

    def close(self) -> None:
        self._panel.start()  # only a started panel can be torn down, and no other is ever freed
        self._panel.teardown()

    def _restart_if_lost(self, now: float) -> None:
        """libosdp would leave a lost keypad alone for five minutes, and leaks if it is replaced."""
        silent = now - self._answered_at > SILENT_SECONDS
        if not self._panel.is_pd_enabled(self._address):
            self._panel.enable_pd(self._address)
            self._began, self._restarting = now, False
        elif not self._restarting and (
            silent if self.secure else now - self._began > HANDSHAKE_SECONDS
        ):
            self._panel.disable_pd(self._address)  # once its present command has ended
            self._restarting, self.secure = True, False

    def _send(self, now: float) -> None:
        """libosdp repeats a command until it has a good answer, and only then sends another."""
        if not (packet := self._buffers.to_send):
            return
        self._buffers.to_send = b""
        self._port.write(packet)
        if packet == self._last_sent:
            self._interrupt(now)
        else:
            self._last_sent, self._answered_at = packet, now
            self._quiet_polls += 1

    def _notice(self, note: reports.Notification, now: float) -> None:
        if note.type is osdp.NotificationType.SecureChannelStatus:
            self.secure = note.active and not (note.scbk_d or self._restarting)
            self._interrupt(now)
        elif note.type is osdp.NotificationType.PeripheralDeviceStatus and not note.online:
            self.secure = False
            self._interrupt(now)

    def _interrupt(self, now: float) -> None:
        self.live, self._quiet_since, self._quiet_polls = False, now, 0
        self._panel.flush_commands(self._address)
