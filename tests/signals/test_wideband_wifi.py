"""Wi-Fi against real recordings: one receiver, which shares no code with the simulator, decodes theirs and ours."""

import math
import zlib

import numpy as np
import pytest
from scipy import signal

from pred_signals.protocols.wifi_b import wifi_b
from pred_signals.protocols.wifi_ofdm import wifi_ag, wifi_n
from pred_signals.protocols.wifi_ppdu import HIGH_THROUGHPUT, HT_TRAINING, LEGACY, LEGACY_TRAINING, Ppdu

RECORDINGS = {"c02": 6, "c03": 12, "c04": 24, "c05": 48, "c06": 6.5, "c07": 26, "c08": 52, "c09": 65}
LONG = [1 - 2 * int(bit) for bit in "0011001010000001100101000001100101011111001101010000"]
HALF, TWO_THIRDS, THREE_QUARTERS = [1, 1], [1, 1, 1, 0], [1, 1, 1, 0, 0, 1]
RATES = {11: (1, HALF), 15: (1, THREE_QUARTERS), 10: (2, HALF), 14: (2, THREE_QUARTERS), 9: (4, HALF)}
RATES |= {13: (4, THREE_QUARTERS), 8: (6, TWO_THIRDS), 12: (6, THREE_QUARTERS)}
SCHEMES = [RATES[code] for code in (11, 10, 14, 9, 13, 8, 12)] + [(6, [1, 1, 1, 0, 0, 1, 1, 0, 0, 1])]
PILOTS = [-21, -7, 7, 21]


def number(bits):
    return sum(int(bit) << place for place, bit in enumerate(bits))


def pack(bits):
    return np.packbits(np.asarray(bits, np.uint8), bitorder="little").tobytes()


def checks_out(frame):
    return len(frame) > 4 and zlib.crc32(frame[:-4]) == int.from_bytes(frame[-4:], "little")


def crc(bits, width, polynomial):
    register = (1 << width) - 1
    for bit in bits:
        register = (register << 1 ^ polynomial * (register >> width - 1 ^ int(bit))) % (1 << width)
    return [1 ^ register >> place & 1 for place in reversed(range(width))]


def sequence(first, count):
    bits = list(first)
    while len(bits) < count:
        bits.append(bits[-4] ^ bits[-7])
    return np.array(bits)


def correlation(samples, template):
    """Normalised, at each lag."""
    energy = np.convolve(abs(samples) ** 2, np.ones(len(template)), "valid") * np.vdot(template, template).real
    return abs(np.correlate(samples, template, "valid")) / np.sqrt(energy + 1e-9)


def lock(samples, template):
    """The correlation at each lag, for the best carrier offset within 20 ppm of 2.4 GHz."""
    time_s = np.arange(len(template)) / 20e6
    return np.max(
        [correlation(samples, template * np.exp(2j * np.pi * hz * time_s)) for hz in range(-48000, 48001, 12000)], 0
    )


def viterbi(soft):
    register = np.arange(128)  # the newest bit is the highest
    signs = np.stack([2.0 * (np.bitwise_count(register & generator) & 1) - 1 for generator in (0o133, 0o171)])
    score, choices = np.where(np.arange(64), -1e9, 0), []
    for gains in soft.reshape(-1, 2) @ signs:
        options = (score[register & 63] + gains).reshape(64, 2)
        choices.append(options.argmax(1))
        score = options.max(1)
    state, bits = int(score.argmax()), []
    for choice in reversed(choices):
        bits.append(state >> 5)
        state = (2 * state + int(choice[state])) & 63
    return np.array(bits[::-1])


def decode(points, depth, kept):
    """Rows of equalised data subcarriers to bits."""
    axes = [points.real] if depth == 1 else [points.real, points.imag]
    soft = []
    for axis in axes:
        soft.append(axis * {1: 1, 2: 2, 4: 10, 6: 42}[depth] ** 0.5)
        for threshold in {4: [2], 6: [4, 2]}.get(depth, []):
            soft.append(threshold - abs(soft[-1]))
    soft = np.stack(soft, -1).reshape(len(points), -1)
    size, columns, s = soft.shape[1], 16 if points.shape[1] == 48 else 13, max(depth // 2, 1)
    j = np.arange(size)
    i = s * (j // s) + (j + columns * j // size) % s
    ordered = np.empty_like(soft)
    ordered[:, columns * i - (size - 1) * (columns * i // size)] = soft
    full = np.zeros(ordered.size // sum(kept) * len(kept))
    full[np.resize(kept, len(full)) == 1] = ordered.ravel()
    return viterbi(full)


def starts(samples):
    """Where our legacy training fields lock."""
    return signal.find_peaks(lock(samples, LEGACY_TRAINING), height=0.7, distance=400)[0]


def receive(samples):
    """The frame that starts at the first sample, and the samples without their frequency offset."""
    turn = np.angle(np.vdot(samples[180:244], samples[244:308])) / 64
    samples = samples * np.exp(-1j * turn * np.arange(len(samples)))
    polarity = 1 - 2 * sequence([0, 0, 0, 0, 1, 1, 1], 127)

    def spectrum(body):
        return np.fft.fft(samples[body - 3 : body + 61], 64)

    def equalised(bodies, first, training, known):
        used = np.array([k for k in range(-len(known) // 2, len(known) // 2 + 1) if k])
        is_pilot, rows = np.isin(used, PILOTS), []
        for n, body in enumerate(bodies):
            row = spectrum(body)[used] / (training[used] * known)
            pilots = np.roll([1, 1, 1, -1], -n if len(known) == 56 else 0) * polarity[(first + n) % 127]
            rows.append(row[~is_pilot] * np.exp(-1j * np.angle(row[is_pilot] @ pilots)))
        return np.array(rows)

    legacy = (spectrum(192) + spectrum(256)) / 2, LONG
    head = equalised([336, 416, 496], 0, *legacy)
    bits = decode(head[:1], 1, HALF)
    assert bits[:18].sum() % 2 == 0
    (depth, kept), size = RATES[number(bits[:4])], number(bits[5:17])
    frame = {"mcs": None, "short_guard": False, "aggregated": False}
    training, body, first = legacy, 416, 1
    if abs(head[1:].imag).mean() > 3 * abs(head[1:].real).mean():
        bits, quiet = decode(head[1:] / 1j, 1, HALF), size
        assert list(bits[34:42]) == crc(bits[:34], 8, 0x07)
        frame = {"mcs": number(bits[:7]), "short_guard": bool(bits[31]), "aggregated": bool(bits[27]), "quiet": quiet}
        (depth, kept), size = SCHEMES[frame["mcs"]], number(bits[8:24])
        training, body, first = (spectrum(656), [1, 1, *LONG, -1, -1]), 736 - 8 * bits[31], 3
    step, per_symbol = 72 if frame["short_guard"] else 80, (len(training[1]) - 4) * depth * len(kept) // 2 // sum(kept)
    count = math.ceil((22 + 8 * size) / per_symbol)
    bits = decode(equalised(body + step * np.arange(count), first, *training), depth, kept)
    frame |= {
        "seed": number(bits[6::-1]),
        "rate_mbps": per_symbol * 20 / step,
        "length": body + step * count + 64 - step,
    }
    return frame | {"psdu": pack((bits ^ sequence(bits[:7], len(bits)))[16 : 16 + 8 * size])}, samples


def subframes(frame):
    """The MAC frames of a PSDU, after a check of each delimiter."""
    rest, found = frame["psdu"], []
    while frame["aggregated"] and rest:
        size = int.from_bytes(rest[:2], "little") >> 4
        assert rest[2:4] == pack(crc(np.unpackbits(np.frombuffer(rest[:2], "u1"), bitorder="little"), 8, 7)) + b"N"
        found.append(rest[4 : 4 + size])
        rest = rest[4 + size + -size % 4 :]
    return found or [rest]


def symbol_fits(theirs, ours, mixed):
    """The correlation of each 4 µs, after the channel that the long training fields show."""
    theirs, ours = (np.fft.fft(samples.reshape(-1, 80)[:, 13:77]) for samples in (theirs, ours))
    # These recordings shift the 802.11n part cyclically against the legacy one, as senders with several antennas do.
    training = np.where(mixed & (np.arange(len(ours)) >= 7), 8, 3)
    ours = ours * (theirs * ours.conj())[training]
    return abs((theirs * ours.conj()).sum(1)) / np.linalg.norm(theirs, axis=1) / np.linalg.norm(ours, axis=1)


def real_frames(shared, name):
    samples = np.fromfile(shared / f"captures/{name}.cs16", np.int16).astype(float).view(complex)[:16_000]
    return samples, [receive(samples[start : start + 6000]) for start in starts(samples)[:4]]


@pytest.mark.parametrize("name", RECORDINGS)
def test_real_frames_are_regenerated_from_their_bytes(shared, name):
    _, frames = real_frames(shared, name)
    assert RECORDINGS[name] in [frame["rate_mbps"] for frame, _ in frames]
    for frame, samples in frames:
        assert all(map(checks_out, subframes(frame)))
        mode = LEGACY[frame["rate_mbps"]] if frame["mcs"] is None else HIGH_THROUGHPUT[frame["mcs"]]
        fits = []
        for seed in (frame["seed"], frame["seed"] % 127 + 1):
            ppdu = Ppdu(frame["psdu"], mode, seed, frame["short_guard"], frame["aggregated"])
            assert ppdu.length == frame["length"]
            fits.append(symbol_fits(samples[: ppdu.length], ppdu.samples(0, ppdu.length), mode.high_throughput))
        right, wrong = fits[0].min(), fits[1][ppdu.header_length // 80 :].mean()
        assert right > 0.97 > 0.4 > wrong
        if mode.high_throughput:
            assert frame["quiet"] == 3 * (ppdu.length - 400) // 80 - 3


@pytest.mark.parametrize("name", RECORDINGS)
def test_training_fields_lock_onto_real_ones(shared, name):
    samples, frames = real_frames(shared, name)
    right, wrong = (lock(samples, field).max() for field in (LEGACY_TRAINING, LEGACY_TRAINING.conj()))
    assert right > 0.75 > 0.55 > wrong
    for frame, samples in frames:
        fit = correlation(samples[555:725], HT_TRAINING).max()
        assert fit < 0.4 if frame["mcs"] is None else fit > 0.7


OURS = [(wifi_ag, {"rate_mbps": rate}) for rate in (6, 9, 12, 18, 24, 36, 48, 54)]
OURS += [(wifi_n, {"mcs": mcs, "short_guard": short}) for mcs in range(8) for short in (False, True)]


@pytest.mark.parametrize(("seed", "waveform", "params"), [(seed, *case) for seed, case in enumerate(OURS)])
def test_the_same_receiver_decodes_ours(seed, waveform, params):
    rng, up = np.random.default_rng(seed), (20, 23, 25, 40)[seed % 4]
    payload = b"\x08\x00\x00\x00\x02" + rng.bytes(120)
    samples, truth = waveform(rng, up * 1e6, up * 600, payload=payload, **params)
    samples = signal.resample(samples, 12_000)
    (data, _), (ack, _) = (receive(samples[start:]) for start in starts(samples)[:2])
    assert [data["psdu"][:-4].hex(), ack["psdu"][:-4].hex()] == [frame["payload"] for frame in truth["frames"][:2]]
    assert data["psdu"][:-4] == payload
    assert checks_out(data["psdu"]) and checks_out(ack["psdu"])
    assert data["rate_mbps"] == pytest.approx(truth["rate_mbps"])
    assert starts(samples)[0] == pytest.approx(truth["frames"][0]["start_s"] * 20e6, abs=1)
    assert starts(samples)[1] - starts(samples)[0] - data["length"] == pytest.approx(320, abs=1)  # SIFS


def test_aggregates_hold_checked_frames():
    samples, truth = wifi_n(np.random.default_rng(1), 20e6, 400_000, mcs=7)
    sent = min((frame for frame in truth["frames"] if frame["type"] == "aggregate"), key=lambda f: f["duration_s"])
    frame, _ = receive(samples[round(sent["start_s"] * 20e6) :][:40_000])
    assert frame["psdu"].hex() == sent["payload"]
    assert len(subframes(frame)) > 1
    assert all(map(checks_out, subframes(frame)))


def test_the_dsss_header_check_is_the_standards():
    """The worked example of IEEE 802.11's DSSS clause, which holds the receiver below to the standard."""
    assert "".join(map(str, crc("01010000000000000000001100000000", 16, 0x1021))) == "0101101101010111"


def dibits(symbols):
    quarters = np.rint(np.angle(symbols[1:] / symbols[:-1]) / (np.pi / 2)).astype(int) % 4
    return np.array([[0, 0], [0, 1], [1, 1], [1, 0]])[quarters]


def receive_dsss(chips, short):
    """The scrambled bits of the frame that starts at the first chip, and its bytes."""
    symbols = chips[: len(chips) // 11 * 11].reshape(-1, 11) @ [1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1]
    pairs = np.concatenate([[[0, 0]], dibits(symbols[: 96 if short else 192])])
    bits = np.concatenate([pairs[:72, 0], pairs[72:].ravel()]) if short else pairs[:, 0]

    def descrambled(bits):
        return bits[7:] ^ bits[3:-4] ^ bits[:-7]

    header, body = descrambled(bits)[-48:], len(pairs)
    assert list(header[32:]) == crc(header[:32], 16, 0x1021)
    rate, length_us = number(header[:8]) / 10, number(header[16:32])
    size = int(length_us * rate / 8) - header[15]
    if rate <= 2:
        data = dibits(symbols[body - 1 : body + length_us])[:, : int(rate)]
    else:
        options = np.unpackbits(np.arange(4 if rate == 5.5 else 64, dtype="u1")[:, None], 1)[
            :, 6 if rate == 5.5 else 2 :
        ]
        if rate == 5.5:  # the standard's table
            words = [[1j, 1, 1j, -1, 1j, 1, -1j, 1], [-1j, -1, -1j, 1, 1j, 1, -1j, 1]]
            words += [[-1j, 1, -1j, -1, -1j, 1, 1j, 1], [1j, -1, 1j, 1, -1j, 1, 1j, 1]]
        else:
            phases = 1j ** (options.reshape(64, 3, 2) @ [2, 1])
            words = [[a * b * c, b * c, a * c, -c, a * b, b, -a, 1] for a, b, c in phases]
        fits = chips[11 * body :][: 8 * size * round(11 / rate)].reshape(-1, 8) @ np.conj(words).T
        best = abs(fits).argmax(1)
        odd_turns = (-1) ** np.cumsum(np.arange(len(best)) % 2)
        data = np.hstack(
            [dibits(np.r_[symbols[body - 1], fits[np.arange(len(best)), best] * odd_turns]), options[best]]
        )
    return bits, pack(descrambled(np.concatenate([bits[-7:], data.ravel()])))


@pytest.mark.parametrize(("rate", "short"), [(1, 0), (2, 0), (2, 1), (5.5, 0), (5.5, 1), (11, 0), (11, 1)])
def test_dsss_and_cck_frames_decode(rate, short):
    rng = np.random.default_rng(int(10 * rate) + short)
    payload = rng.bytes(199 + short)
    samples, truth = wifi_b(rng, 88e6, 250_000, payload=payload, rate_mbps=rate, short_preamble=bool(short))
    bits, frame = receive_dsss(samples[round(truth["frames"][0]["start_s"] * 88e6) + 4 :: 8], short)
    assert checks_out(frame)
    assert frame[:-4] == payload
    # The scrambled delimiters, as Microsoft's Sora radio lists them, fix the scrambler and its seeds.
    assert number(bits[-64:-48][::-1]) == (0x8C7F if short else 0x0949)


@pytest.mark.parametrize("rate", [1, 11])
def test_only_a_repeating_code_is_labelled_dsss(rate):
    for seed in range(12):
        samples, truth = wifi_b(np.random.default_rng(seed), 22e6, 1024, payload=bytes(1000), rate_mbps=rate)
        rows = samples[-990:].reshape(-1, 22)
        strengths = np.linalg.svd(rows, compute_uv=False) ** 2
        assert (strengths[:2].sum() > 0.55 * strengths.sum()) == (truth["modulation"] == "DSSS")
