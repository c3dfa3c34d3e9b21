from hypothesis import given, settings
from hypothesis import strategies as st

from refreshd.mpi.channel import BUFFER_BYTES, PACKET_BYTES, WINDOW_BYTES, Channel

SIZES = st.sampled_from([0, 1, 100, PACKET_BYTES - 64, PACKET_BYTES, PACKET_BYTES + 1, 700_000])


def carry(sender, receiver):
    """Move packets both ways until none is left, and return what reached the receiver."""
    arrived = []
    while (out := list(sender.packets())) + (back := list(receiver.packets())):
        for packet in out:
            assert sum(map(len, packet.pieces)) <= PACKET_BYTES
            arrived += receiver.accept(packet)
        for packet in back:
            sender.accept(packet)
    return arrived


@settings(max_examples=30, deadline=None)
@given(st.lists(SIZES, max_size=12))
def test_payloads_arrive_whole_and_in_order(sizes):
    payloads = [bytes([number]) * size for number, size in enumerate(sizes)]
    sender, receiver = Channel(1), Channel(1)
    for payload in payloads:
        sender.put(payload)
    arrived = carry(sender, receiver)
    while not sender.drained:
        receiver.mark_read()
        arrived += carry(sender, receiver)
    assert arrived == payloads


def test_payload_larger_than_the_buffer_gets_through():
    sender, receiver = Channel(1), Channel(1)
    sender.put(bytes(3 * BUFFER_BYTES))
    assert carry(sender, receiver) == [bytes(3 * BUFFER_BYTES)]


def test_flood_of_empty_payloads_is_held_back_too():
    sender, receiver = Channel(1), Channel(1)
    for _ in range(100_000):
        sender.put(b"")
    assert len(carry(sender, receiver)) * 64 <= BUFFER_BYTES + WINDOW_BYTES + PACKET_BYTES
    assert sender.full
