"""Other people's decoders must recover what we send, at their own sample rate and after resampling from odd ones."""

import json
import re
import subprocess
import wave

import numpy as np
import pytest
import softlora
from scipy import fft
from scipy.signal import resample

from pred_signals.hooks import waveforms


def receive(name, seed, made_at, wanted_rate, duration_s, snr_db=30, resample=resample, **params):
    """The whole frames of a window, and the window with quiet ends, in noise, at the decoder's rate."""
    rng = np.random.default_rng(seed)
    samples, truth = waveforms[name](rng, made_at, round(duration_s * made_at), **params)
    quiet = round(0.15 * len(samples))
    length = fft.next_fast_len(len(samples) + 2 * quiet)
    samples = np.pad(samples, (quiet, length - len(samples) - quiet))
    samples = resample(samples, round(length * wanted_rate / made_at))
    noise = rng.standard_normal(2 * len(samples), np.float32).view(np.complex64) * 10 ** (-snr_db / 20) / 2**0.5
    frames = [frame for frame in truth["frames"] if frame["complete"]]
    assert frames
    return samples + noise, truth, frames


def averaged(samples, length):
    """Resampling by the mean over each new sample, which does not ring."""
    total = np.append(0, np.cumsum(samples, dtype=complex))
    edges = np.linspace(0, len(samples), length + 1)
    return np.diff(np.interp(edges, np.arange(len(total)), total)) * length / len(samples)


def run(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), capture_output=True, check=True, timeout=60, cwd=cwd)
    return result.stdout.decode("latin1")


def cu8(path, samples):
    np.clip(samples.astype(np.complex64).view(np.float32) * 70 + 128, 0, 255).astype(np.uint8).tofile(path)
    return path


def discriminator(samples, rate):
    """FM audio with 10 kHz at half scale, squelched."""
    hz = np.angle(samples[1:] * samples[:-1].conj()) * rate / (2 * np.pi)
    return np.clip(hz * 1.6 * (np.abs(samples[1:]) > 0.3), -32000, 32000).astype("<i2")


def dump1090(program, tmp_path, samples, *options):
    # It reads in blocks of 131,072 samples, drops the last one, and may read a reply near a seam twice.
    path = cu8(tmp_path / "replies.cu8", np.concatenate([samples, np.resize(samples[:1000], 400_000)]))
    text = run(program("dump1090-mutability"), "--ifile", path, "--raw", "--no-fix", *options)
    return re.findall(r"\*(\w+);", text)


@pytest.mark.parametrize("rate", [2.4e6, 3.217e6, 7.77e6, 20e6])
def test_dump1090_reads_mode_s(program, tmp_path, rate):
    samples, _, frames = receive("mode-s", int(rate), rate, 2.4e6, 0.04)
    known, wanted = set(), []
    for frame in frames:  # it can check an overlaid address only after that aircraft has spelt its address out
        if int(frame["payload"][:2], 16) >> 3 in (11, 17):
            known.add(frame["address"])
        if frame["address"] in known:
            wanted.append(frame["payload"])
    assert {int(payload[:2], 16) >> 3 for payload in wanted} >= {4, 11, 17, 20}
    assert [message[:-6] for message in dump1090(program, tmp_path, samples)][: len(wanted)] == wanted


@pytest.mark.parametrize(("rate", "share"), [(2.4e6, 0.85), (3.217e6, 0.25), (7.77e6, 0.85), (20e6, 0.85)])
def test_dump1090_reads_mode_ac(program, tmp_path, rate, share):
    """With no checksum to trust, it drops a reply if one sample between pulses is not quiet, and must misread none.

    Resampling from a rate near its own smears the 0.45 µs pulses twice, so that it drops most.
    """
    samples, truth, _ = receive("mode-ac", int(rate), rate, 2.4e6, 0.04, resample=averaged, ident=False)
    heard, sent = dump1090(program, tmp_path, samples, "--modeac"), [frame["payload"] for frame in truth["frames"]]
    unheard = iter(sent)
    assert all(code in unheard for code in heard)
    assert set(heard) == set(sent)
    assert len(heard) >= share * len(sent)


@pytest.mark.parametrize("rate", [19_200, 48_000, 77_777, 251_003])
def test_direwolf_reads_ais(program, tmp_path, rate):
    samples, _, frames = receive("ais", rate, rate, 48e3, 1.5, snr_db=40)
    with wave.open(str(tmp_path / "ais.wav"), "wb") as file:
        file.setparams((1, 2, 48_000, 0, "NONE", ""))
        file.writeframes(discriminator(samples, 48e3).tobytes())
    heard = []
    for armoured, spare in re.findall(
        r"!AIVDM,1,1,,A,([^,]+),(\d)", run(program("atest"), "-B", "AIS", tmp_path / "ais.wav")
    ):
        bits = "".join(f"{ord(sign) - (48 if sign < 'X' else 56):06b}" for sign in armoured)
        bits = bits[: len(bits) - int(spare)]
        heard.append(int(bits, 2).to_bytes(len(bits) // 8).hex())
    assert heard == [frame["payload"] for frame in frames]


@pytest.mark.parametrize("baud", [512, 1200, 2400])
@pytest.mark.parametrize("rate", [16_000, 22_050, 41_113])
def test_multimon_reads_pocsag(program, tmp_path, rate, baud):
    samples, _, frames = receive("pocsag", rate + baud, rate, 22_050, 8, symbol_rate_hz=baud)
    discriminator(samples, 22_050).tofile(tmp_path / "pager.raw")
    text = run(program("multimon-ng"), "-q", "-b", 0, "-t", "raw", "-a", f"POCSAG{baud}", tmp_path / "pager.raw")
    pages = re.findall(r"Address: +(\d+) +Function: \d +(?:Alpha|Numeric): +(.*)", text)
    heard = [(int(address), message.replace("<NUL>", "").rstrip()) for address, message in pages]
    assert heard[: len(frames)] == [(frame["address"], frame["payload"]) for frame in frames]


@pytest.mark.parametrize(
    ("spreading", "coding", "width", "rate"),
    [
        (7, 1, 125e3, 125e3),
        (7, 4, 125e3, 333_333),
        (8, 2, 250e3, 1e6),
        (9, 3, 125e3, 187_001),
        (10, 1, 250e3, 612_345),
        (11, 2, 500e3, 700_001),
        (12, 4, 500e3, 500e3),
    ],
)
def test_softlora_reads_lora(spreading, coding, width, rate):
    link = {"spreading_factor": spreading, "coding_rate": coding, "bandwidth_hz": width, "sync_word": 0x12}
    duration_s = 320 * 2**spreading / width * 7 / spreading
    samples, _, frames = receive("lora", int(rate), rate, width, duration_s, **link, preamble=8, inverted=False)
    packets = softlora.LoRaDecoder(spreading, width, width, 868e6).decode_iq(samples)
    heard = [bytes(packet.payload_bytes).hex() for packet in packets if packet.crc_valid]
    assert heard == [frame["payload"] for frame in frames]


def test_softlora_reads_the_low_data_rate_form():
    """Its receiver lacks this form, so the test takes the chirps apart and hands the values to its decoding steps."""
    payload, chips = np.random.default_rng(0).bytes(17), 2**11
    link = {"spreading_factor": 11, "coding_rate": 2, "preamble": 8, "inverted": False, "payload": payload}
    samples, truth = waveforms["lora"](np.random.default_rng(0), 125e3, 100_000, **link)
    count = softlora.coding.calc_payload_sym_num(17, True, 11, 2, ldro=True)
    assert truth["frames"][0]["duration_s"] == pytest.approx((12.25 + count) * chips / 125e3)
    start = truth["frames"][0]["start_s"] * 125e3
    late, first = np.ceil(start) - start, int(np.ceil(start) + 12.25 * chips)
    time = np.arange(chips) + late
    down = np.exp(-2j * np.pi * (time**2 / (2 * chips) - time / 2))
    spectra = np.abs(np.fft.fft(samples[first : first + count * chips].reshape(count, chips) * down))
    values = spectra.argmax(1)
    nibbles = list(softlora.coding.decode_header(values[:8], 11)[3][5:])
    for block in values[8:].reshape(-1, 6):
        nibbles.extend(softlora.coding.decode_symbols(block, 11, 2, False, ldro=True))
    data, crc = softlora.coding.dewhiten(nibbles, 17, True)
    assert bytes(data) == payload
    assert list(crc) == list(softlora.coding.calc_lora_crc16(data))


def rtl_433_text(program, tmp_path, samples, rate, *options):
    path = cu8(tmp_path / "sensor.cu8", samples)  # it takes words anywhere in a path for formats, so it gets the name
    return run(program("rtl_433"), "-c", 0, "-s", int(rate), *options, "-F", "json", "-r", path.name, cwd=tmp_path)


def rtl_433(*arguments):
    return [json.loads(line) for line in rtl_433_text(*arguments).splitlines()]


def flex_rows(program, tmp_path, samples, rate, spec):
    """Each row that a flex decoder slices, as a string of bits."""
    text = rtl_433_text(program, tmp_path, samples, rate, "-Y", "minmax", "-R", 0, "-X", f"n=test,{spec}")
    rows = re.findall(r'"\{(\d+)\}(\w+)"', text)  # an empty row breaks its JSON
    return [f"{int(digits, 16):0{4 * len(digits)}b}"[: int(length)] for length, digits in rows]


def bit_string(data):
    return "".join(f"{byte:08b}" for byte in data)


def with_crc(data, width, polynomial, register=0):
    """The textbook shift register, a bit at a time."""
    for bit in bit_string(data):
        register = (register << 1 ^ polynomial * (register >> width - 1 ^ int(bit))) % 2**width
    return data + register.to_bytes(width // 8)


OOK_RATES = [250_000, 37_123, 611_111]


@pytest.mark.parametrize("rate", OOK_RATES)
def test_rtl_433_reads_a_nexus_thermometer(program, tmp_path, rate):
    identity, tenths, humidity = map(int, np.random.default_rng(rate).integers((1, 0, 1), (255, 500, 100)))
    payload = bytes([identity, 0x90 | tenths >> 8, tenths & 255, humidity])
    samples, _, _ = receive("ism-ook", rate, rate, 250e3, 0.7, framing="nexus", payload=payload)
    event = rtl_433(program, tmp_path, samples, 250e3, "-R", 19)[0]
    assert (event["model"], event["id"], event["channel"], event["humidity"]) == ("Nexus-TH", identity, 2, humidity)
    assert event["temperature_C"] == pytest.approx(tenths / 10)


@pytest.mark.parametrize("rate", OOK_RATES)
def test_rtl_433_reads_an_ev1527_remote(program, tmp_path, rate):
    samples, _, frames = receive("ism-ook", rate, rate, 250e3, 0.3, framing="ev1527", symbol_rate_hz=2150)
    event = rtl_433(program, tmp_path, samples, 250e3, "-R", 30)[0]
    assert f"{event['id']:04x}{event['cmd']:02x}" == frames[0]["payload"]


@pytest.mark.parametrize("rate", OOK_RATES)
def test_rtl_433_reads_an_x10_remote(program, tmp_path, rate):
    payload = bytes([np.random.default_rng(rate).integers(16) << 4, 0x20])
    samples, _, _ = receive("ism-ook", rate, rate, 250e3, 0.3, framing="x10", payload=payload)
    event = rtl_433(program, tmp_path, samples, 250e3, "-R", 22)[0]
    assert event["data"].to_bytes(4, signed=event["data"] < 0)[::2] == payload


@pytest.mark.parametrize("rate", OOK_RATES)
def test_rtl_433_reads_radiohead(program, tmp_path, rate):
    samples, _, frames = receive("ism-ook", rate, rate, 250e3, 0.6, framing="radiohead")
    events = rtl_433(program, tmp_path, samples, 250e3, "-R", 67)
    assert [bytes(event["payload"]).hex() for event in events] == [frame["payload"] for frame in frames]


@pytest.mark.parametrize("rate", OOK_RATES)
@pytest.mark.parametrize(
    ("framing", "specs"),
    [
        ("pulse-width", ["m=OOK_PWM,s=300,l=700,r=4000,invert"]),
        ("pulse-distance", [f"m=OOK_PPM,s={zero},l={2 * zero},g={3.5 * zero},r=40000" for zero in (300, 600, 1200)]),
        ("manchester", ["m=OOK_MC_ZEROBIT,s=300,l=300,r=2000"]),
        ("nrz", ["m=OOK_PCM,s=300,l=300,r=20000"]),
    ],
)
def test_rtl_433_slices_the_ook_line_codes(program, tmp_path, framing, specs, rate):
    payload = np.random.default_rng(rate).bytes(6)
    samples, _, _ = receive(
        "ism-ook", rate, rate, 250e3, 0.3, framing=framing, payload=payload, symbol_rate_hz=1e6 / 300
    )
    rows = [row for spec in specs for row in flex_rows(program, tmp_path, samples, 250e3, spec)]
    assert any(bit_string(with_crc(payload, 8, 0x31)) in row for row in rows)


FSK_RATES = [1_000_000, 431_777, 2_345_678]


@pytest.mark.parametrize("rate", FSK_RATES)
def test_rtl_433_reads_a_lacrosse_thermometer(program, tmp_path, rate):
    identity, tenths, humidity = map(int, np.random.default_rng(rate).integers((0, 100, 1), (64, 999, 100)))
    payload = f"9{identity << 2:02x}{tenths}{humidity:02x}"
    samples, _, _ = receive("ism-fsk", rate, rate, 1e6, 0.1, framing="lacrosse", payload=payload)
    event = rtl_433(program, tmp_path, samples, 1e6, "-Y", "classic", "-R", 76)[0]
    assert (event["id"], event["humidity"]) == (identity, humidity)
    assert event["temperature_C"] == pytest.approx(tenths / 10 - 40)


@pytest.mark.parametrize("rate", FSK_RATES)
@pytest.mark.parametrize(("mode", "decoder"), [("t", 104), ("c", 104), ("s", 105)])
def test_rtl_433_reads_wireless_m_bus(program, tmp_path, mode, decoder, rate):
    rng = np.random.default_rng(rate)
    payload = b"\x44\x2d\x2c" + rng.bytes(6) + b"\xa0" + rng.bytes(rng.integers(40))  # A0: in its maker's own format
    samples, _, _ = receive("ism-fsk", rate, rate, 1e6, 0.1, framing=f"wmbus-{mode}", payload=payload)
    event = rtl_433(program, tmp_path, samples, 1e6, "-Y", "minmax", "-R", decoder)[0]
    assert (event["mode"], event["mic"]) == (mode.upper(), "CRC")
    assert event["data"][2:].startswith(payload.hex())


def cc1101_whitened(data):
    """PN9 as Texas Instruments' design note 509 gives it: FF E1 1D 9A and so on."""
    state, out = 0x1FF, []
    for byte in data:
        out.append(byte ^ state & 255)
        for _ in range(8):
            state = state >> 1 | ((state ^ state >> 5) & 1) << 8
    return bytes(out)


def packet(payload):
    return with_crc(bytes([len(payload)]) + payload, 16, 0x8005, 0xFFFF)


def zwave_r2(payload):
    data = payload[:7] + bytes([len(payload) + 2]) + payload[7:]
    return b"\x55\xf0" + data + bytes([np.bitwise_xor.reduce([255, *data])])


@pytest.mark.parametrize("rate", FSK_RATES)
@pytest.mark.parametrize(
    ("framing", "baud", "spec", "on_air"),
    [
        ("nrz", 10e3, "m=FSK_PCM,s=100,l=100,r=5000", packet),
        ("whitened", 50e3, "m=FSK_PCM,s=20,l=20,r=1000", lambda payload: cc1101_whitened(packet(payload))),
        ("manchester", 20e3, "m=FSK_MC_ZEROBIT,s=50,l=50,r=500", lambda payload: with_crc(payload, 8, 0x31)),
        ("pulse-width", 5e3, "m=FSK_PWM,s=200,l=400,r=3000,invert", lambda payload: with_crc(payload, 8, 0x31)),
        ("zwave-r2", 40e3, "m=FSK_PCM,s=25,l=25,r=1000,invert", zwave_r2),
    ],
)
def test_rtl_433_slices_the_fsk_line_codes(program, tmp_path, framing, baud, spec, on_air, rate):
    payload = np.random.default_rng(rate).bytes(10)
    link = {
        "framing": framing,
        "payload": payload,
        "symbol_rate_hz": baud,
        "deviation_hz": 40e3 if baud != 40e3 else None,
    }
    heard_at = 1e6 if baud > 10e3 else 250e3  # its slicer forgets the other tone during a chip of many samples
    samples, _, _ = receive("ism-fsk", rate, rate, heard_at, 0.2, **link)
    assert any(bit_string(on_air(payload)) in row for row in flex_rows(program, tmp_path, samples, heard_at, spec))
