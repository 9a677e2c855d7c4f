"""BLE and 802.15.4 against real recordings, and Bluetooth against libbtbb and its specification's sample data."""

import binascii
import ctypes
import ctypes.util

import numpy as np
import pytest

from pred_signals.protocols.ble import ble
from pred_signals.protocols.bluetooth import bluetooth
from pred_signals.protocols.zigbee import zigbee

RATE = 10e6  # of the recordings


def pack(bits):
    return np.packbits(np.asarray(bits, np.uint8), bitorder="little").tobytes()


def unpack(data):
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")


def turns(samples, lag):
    """The change of phase over `lag` samples; it is near zero where the carrier is off."""
    products = samples[lag:] * samples[:-lag].conj()
    return np.angle(products) * (abs(products) > 0.1 * abs(products).max())


def correlation(samples, template):
    """Normalised, at each lag."""
    energy = np.convolve(abs(samples) ** 2, np.ones(len(template)), "valid") * np.vdot(template, template).real
    return abs(np.correlate(samples, template, "valid")) / np.sqrt(energy + 1e-3 * energy.max())


def symbols_of(samples, truth, frame):
    """A frame's samples from its first symbol on."""
    return samples[
        round((frame["start_s"] + truth["lead_s"]) * RATE) : round((frame["start_s"] + frame["duration_s"]) * RATE)
    ]


def first_frame(waveform, n_samples, **params):
    samples, truth = waveform(np.random.default_rng(0), RATE, n_samples, **params)
    return symbols_of(samples, truth, truth["frames"][0])


def receive_ble(samples, sps, address, channel, crc_init, spare_bits=0):
    """The payload of the packet with this access address, or None if its CRC fails."""
    steps = turns(samples, sps)
    start = np.correlate(steps, np.kron(2.0 * unpack(address.to_bytes(4, "little")) - 1, np.eye(sps)[0])).argmax()
    register, bits = [1, *map(int, f"{channel:06b}")], []
    for step in steps[start::sps][32 + spare_bits :]:
        bits.append(int(step > 0) ^ register[6])
        register = [register[6], *register[:3], register[3] ^ register[6], *register[4:6]]
    size = pack(bits)[1]
    for bit in bits[: 8 * (2 + size + 3)]:
        crc_init = (crc_init << 1 ^ 0x65B * (crc_init >> 23 ^ bit)) & 0xFFFFFF
    return pack(bits)[2 : 2 + size] if crc_init == 0 else None


def test_ble_locks_onto_a_real_packet_and_regenerates_it(shared):
    real, link = np.fromfile(shared / "captures/c11.cf32", np.complex64), {"channel": 0, "crc_init": 0xFFFF}
    payload = receive_ble(real, 10, 0x12345678, spare_bits=8, **link)  # this radio sends a fifth byte of address
    assert len(payload) == 124
    ours = first_frame(ble, 20_000, payload=payload, phy="1M", access_address=0x12345678, **link)
    other = first_frame(ble, 20_000, payload=payload, phy="1M", access_address=0x8E89BED6, channel=1)
    for part in slice(400), slice(560, 560 + 80 * 124):  # the address, and the payload
        right, wrong = (correlation(turns(real, 2), turns(packet[part], 2)).max() for packet in (ours, other))
        assert right > 0.97 > 0.7 > wrong


@pytest.mark.parametrize("seed", range(12))
def test_the_same_receiver_decodes_our_ble(seed):
    samples, truth = ble(np.random.default_rng(seed), RATE, 100_000)
    sps, frames = round(RATE / truth["symbol_rate_hz"]), [frame for frame in truth["frames"] if frame["complete"]]
    assert frames
    assert (truth["channel"] >= 37) == (truth["access_address"] == 0x8E89BED6)
    for frame in frames:
        link = truth["access_address"], truth["channel"], truth["crc_init"]
        assert receive_ble(symbols_of(samples, truth, frame), sps, *link).hex() == frame["payload"]
        assert receive_ble(symbols_of(samples, truth, frame), sps, *link[:2], link[2] ^ 1) is None


def half_sines(symbols):
    """O-QPSK as IEEE 802.15.4 defines it, at five samples a chip."""
    first = np.array([int(chip) for chip in "11011001110000110101001000101110"])
    chips = np.concatenate([np.roll(first, 4 * symbol) ^ (symbol // 8 * np.arange(32) % 2) for symbol in symbols])
    impulses = np.kron((2 * chips - 1) * 1j ** (np.arange(len(chips)) % 2), np.eye(5)[0])
    return np.convolve(impulses, np.sin(np.pi * np.arange(10) / 10))[: len(impulses)]


def receive_zigbee(samples):
    """The MAC frame, after a check of its CRC."""
    start = correlation(samples, half_sines([0] * 8 + [7, 10])).argmax() + 1600
    rows = samples[start : start + (len(samples) - start) // 160 * 160].reshape(-1, 160)
    symbols = abs(rows @ np.array([half_sines([symbol]) for symbol in range(16)]).conj().T).argmax(1)
    size, *data = (int(low + 16 * high) for low, high in zip(symbols[::2], symbols[1::2], strict=False))
    assert binascii.crc_hqx(np.packbits(unpack(bytes(data[:size]))).tobytes(), 0) == 0
    return bytes(data[: size - 2])


def test_zigbee_locks_onto_a_real_frame_and_regenerates_it(shared):
    real = np.fromfile(shared / "captures/c10.cf32", np.complex64)
    preamble = real[abs(real) > 0.5 * abs(real).max()][200:1200]  # it repeats every 160 samples
    real = real * np.exp(-1j * np.angle(np.vdot(preamble[:-160], preamble[160:])) / 160 * np.arange(len(real)))
    payload = receive_zigbee(real)
    assert len(payload) > 80
    ours = first_frame(zigbee, 40_000, payload=payload)[:-20]
    lock, wrong = correlation(real, ours[:1600]), correlation(real, ours[:1600].conj()).max()
    theirs = real[lock.argmax() :][: len(ours) // 160 * 160].reshape(-1, 160)
    worst = min(correlation(a, b)[0] for a, b in zip(theirs, ours[: theirs.size].reshape(-1, 160), strict=True))
    assert min(lock.max(), worst) > 0.95 > 0.6 > wrong


def test_the_same_receiver_decodes_our_zigbee():
    samples, truth = zigbee(np.random.default_rng(2), RATE, 400_000)
    frames = [frame for frame in truth["frames"] if frame["complete"]]
    assert {frame["type"] for frame in frames} == {"data", "ack"}
    for frame in frames[:6]:
        assert receive_zigbee(symbols_of(samples, truth, frame)).hex() == frame["payload"]


def basic_rate_bits(samples):
    return (turns(samples, 10)[::10] > 0).astype(np.uint8)


@pytest.mark.parametrize(
    ("lap", "code"),
    [(0, "57e7041e34000000d5"), (0xFFFFFF, "ae758b5227ffffff2a"), (0x9E8B33, "5475c58cc73345e72a")],
)
def test_bluetooth_access_codes_are_the_specifications(lap, code):
    """Bluetooth Core, volume 2, part G."""
    bits = basic_rate_bits(first_frame(bluetooth, 4000, packet_type="POLL", lap=lap))
    assert np.packbits(bits[:72]).tobytes().hex() == code


@pytest.fixture(scope="module")
def btbb(program):
    """`btbb(bits, uap, clock)` is libbtbb's reading of a packet: its type and payload, or None if a check fails."""
    library = ctypes.CDLL(ctypes.util.find_library("btbb") or program("libbtbb1"))
    library.btbb_packet_new.restype = ctypes.c_void_p
    whitened, uap_valid, clock_valid, good_crc = 0, 2, 4, 10

    def decode(bits, uap, clock):
        packet, payload = ctypes.c_void_p(library.btbb_packet_new()), ctypes.create_string_buffer(400)
        library.btbb_packet_set_data(packet, bits[4:].tobytes(), len(bits) - 4, 0, clock << 1)
        library.btbb_packet_set_uap(packet, uap)
        for flag in (whitened, uap_valid, clock_valid):
            library.btbb_packet_set_flag(packet, flag, 1)
        if not library.btbb_decode_header(packet):
            return None
        kind = library.btbb_packet_get_type(packet) & 15
        if kind > 1 and library.btbb_decode_payload(packet) != good_crc:
            return None
        size = library.btbb_get_payload_packed(packet, payload) if kind > 1 else 0
        return kind, payload.raw[:size][1 if kind < 10 else 2 : -2]

    return decode


CODES = {"NULL": 0, "POLL": 1, "DM1": 3, "DH1": 4, "DM3": 10, "DH3": 11, "DM5": 14, "DH5": 15}


@pytest.mark.parametrize("name", CODES)
def test_libbtbb_decodes_our_basic_rate_packets(btbb, name):
    samples, truth = bluetooth(np.random.default_rng(CODES[name]), RATE, 150_000, packet_type=name)
    frames = [frame for frame in truth["frames"] if frame["complete"]]
    assert {frame["type"] for frame in frames} == {name, "NULL"}
    for frame in frames:
        bits = basic_rate_bits(symbols_of(samples, truth, frame))
        assert btbb(bits, truth["uap"], frame["clock"]) == (CODES[frame["type"]], bytes.fromhex(frame["payload"]))
        assert btbb(bits, truth["uap"], frame["clock"] ^ 1) is None
        slots = (frame["start_s"] - frames[0]["start_s"]) / 625e-6
        assert slots == pytest.approx(round(slots))
        assert (frames[0]["clock"] + round(slots)) % 64 == frame["clock"]


@pytest.mark.parametrize(
    ("name", "modulation", "steps", "sync"),
    [
        ("2-DH5", "QPSK", {1: "00", 3: "01", 5: "11", 7: "10"}, "01110111011111010101"),
        (
            "3-DH5",
            "8PSK",
            dict(enumerate(["000", "001", "011", "010", "110", "111", "101", "100"])),
            "010111010111010111111010010010",
        ),
    ],
)
def test_enhanced_rate_packets_carry_the_bits_of_a_basic_one(name, modulation, steps, sync):
    """Before modulation, the payload is coded as that of DH5, which libbtbb reads."""
    payload = bytes(range(100))
    samples, truth = bluetooth(np.random.default_rng(0), RATE, 8000, packet_type=name, payload=payload)
    frame = truth["frames"][0]
    packet = symbols_of(samples, truth, frame)
    frequency = abs(np.fft.fftfreq(len(packet), 0.1))
    matched = np.fft.ifft(np.fft.fft(packet) * np.cos(np.pi / 2 * np.clip((frequency - 0.3) / 0.4, 0, 1)))
    symbols = matched[10 * (126 + 5) + 5 :: 10]
    eighths = np.rint(np.angle(symbols[1:] / symbols[:-1]) / (np.pi / 4)).astype(int) % 8
    text = "".join(steps[step] for step in eighths)
    assert text.startswith(sync)
    basic = basic_rate_bits(first_frame(bluetooth, 12_000, packet_type="DH5", payload=payload))
    assert text[len(sync) :].startswith("".join(map(str, basic[126:][: 8 * 104])))
    assert np.array_equal(basic_rate_bits(packet)[:72], basic[:72])
    assert truth["modulation"] == modulation
