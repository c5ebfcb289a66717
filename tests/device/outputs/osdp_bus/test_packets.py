from hypothesis import given, settings
from hypothesis import strategies as st

from device.outputs.osdp_bus.packets import last_command
from tests.support.wire_panel import frame

noise = st.lists(st.sampled_from([0x53, 0xFF, 0, 5, 7, 8, 12, 0x60]), max_size=40).map(bytes)


def test_a_poll_as_libosdp_sends_it():
    packet, rest = last_command(bytes.fromhex("ff 53 18 08 00 07 60 cf f9"), 0x18)
    assert (packet.code, packet.sequence, packet.data, rest) == (0x60, 3, b"", b"")


@settings(derandomize=True, deadline=None)
@given(noise, st.binary(min_size=1, max_size=200), st.booleans(), st.booleans())
def test_a_command_is_found_after_any_noise_and_only_when_whole(before, body, checksum, marked):
    sent = frame(5, 2, body, checksum=checksum)[not marked :]
    others = frame(6, 1, b"\x60") + frame(0x85, 1, b"\x40")
    packet, rest = last_command(before + sent + others, 5)
    assert (bytes([packet.code]) + packet.data, rest) == (body, others)
    assert packet.encode().endswith(sent)
    assert last_command(others + sent[:-1], 5) == (None, others + sent[:-1])


@settings(derandomize=True, deadline=None)
@given(noise)
def test_noise_is_no_command(stream):
    assert last_command(stream, 5) == (None, stream)
