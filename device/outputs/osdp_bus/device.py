"""libosdp's reader, given one command at a time."""

from collections.abc import Callable

import osdp
from osdp import commands
from osdp import events as reports

from device.outputs.osdp_bus.packets import START, Packet
from device.outputs.osdp_bus.repair import Repairer
from device.outputs.osdp_key import DEFAULT_KEY
from device.outputs.settings import BusSettings

POLL = 0x60
CAPABILITIES = [
    (osdp.Capability.CardDataFormat, 1, 1),
    (osdp.Capability.LEDControl, 4, 1),  # timed, and of several colours
    (osdp.Capability.AudibleControl, 2, 1),  # timed
    (osdp.Capability.Readers, 0, 1),  # with none, libosdp cannot answer for a reader's status
]

Answer = commands.Comset | reports.Status | None  # None acknowledges


class _Buffers(osdp.Channel):
    def __init__(self) -> None:
        self.command = self.reply = b""

    def read(self, max_bytes: int) -> bytes:
        taken, self.command = self.command[:max_bytes], self.command[max_bytes:]
        return taken

    def write(self, buf: bytes) -> int:
        self.reply = bytes(buf)
        return len(buf)

    def flush(self) -> None:
        pass


class Device:
    """With no key, it is in pairing and answers to the default one.

    Nothing is left waiting in libosdp's queue of reports. A card there could go out late, and
    would stand in the way of the answer to a request for status.
    """

    def __init__(
        self,
        bus: BusSettings,
        key: bytes | None,
        serial_number: int,
        obey: Callable[[commands.Command], Answer],
    ) -> None:
        self._obey, self._buffers = obey, _Buffers()
        self._repairer = Repairer([key or DEFAULT_KEY])
        self._sent: list[reports.Event] = []
        info = osdp.PDInfo(
            bus.address,
            self._buffers,
            scbk=key,
            flags=[osdp.LibFlag.EnforceSecure if key else osdp.LibFlag.InstallMode],
            id=osdp.PdId(serial_number=serial_number),
            baud_rate=bus.baud,
        )
        self._library = osdp.PeripheralDevice(
            info,
            osdp.PDCapabilities(list(CAPABILITIES)),
            osdp.LogLevel.Error,
            command_handler=self._handle,
            event_completion_handler=self._settled,
        )

    @property
    def secure(self) -> bool:
        return self._library.is_sc_active()

    def tick(self) -> None:
        """Let libosdp notice that the panel has gone silent."""
        self._library.ctx.refresh()

    def answer(self, command: Packet, report: reports.Event | None) -> tuple[Packet | None, bool]:
        """The reply, and whether it carries `report`, as the reply to a new poll does."""
        self._buffers.command = self._repairer.command(command).encode()
        self._buffers.reply, self._sent = b"", []
        if report and command.code == POLL:
            self._library.submit_event(report)
        self._library.ctx.refresh()
        self._library.flush_events()
        while self._library.get_command(timeout=-1):  # it keeps a copy of each, without limit
            pass
        written = self._buffers.reply
        reply = Packet.parse(written, written.index(START)) if written else None
        return reply and self._repairer.reply(reply), command.code == POLL and bool(self._sent)

    def _handle(self, command: commands.Command) -> commands.Command | None:
        answer = self._obey(command)
        if isinstance(answer, reports.Status):  # if it were returned, it would go out unencrypted
            self._library.submit_event(answer)
            return None
        return answer

    def _settled(self, report: reports.Event, status: osdp.CompletionStatus) -> None:
        if status == osdp.CompletionStatus.Ok:
            self._sent.append(report)
