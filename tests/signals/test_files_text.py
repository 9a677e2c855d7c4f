"""What people type: tables, file names and numbers."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pred_signals import PredError, load
from pred_signals.files.names import scale_in_name
from pred_signals.files.quantities import parse_quantity, spell

EXPECTED = [0.5 - 0.25j, -1.5 + 2j, 3]


def table(folder, text, encoding="utf-8"):
    (folder / "x.csv").write_bytes(text.encode(encoding))
    return folder / "x.csv"


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-0.25\n-1.5,2\n3,0",
        "Q,I\r\n-0.25,0.5\r\n2,-1.5\r\n0,3\r\n,\r\n",
        "sep=;\nMessung I Q\n\nNr;Real;Imag;\n1;0,5;-0,25;\n2;-1,5;2;\n;;;\n3;3;0;\n",
        '"I","Q"\n"0,5","-0,25"\n"-1,5","2"\n"3","0"\n',
        "# I Q\n 5e-1  -2.5E-01\n# a remark\n-1.5 2\n3 0\n",
        "time,In-phase,Quadrature,note\ns,V,V,\n0,0.5,-0.25,a\n1,-1.5,2\n2,3,0,c\n",
        "ch1\tch2\n0.5\t\N{MINUS SIGN}0.25\n\N{MINUS SIGN}1.5\t2\n3\t0\n",
        ",0,1\n0,0.5,-0.25\n1,-1.5,2\n2,3,0\n",
        ",0\n0,(0.5-0.25j)\n1,(-1.5+2j)\n2,(3+0j)\n",
        "0.5 - 0.25i\n-1.5 + 2i\n3\n",
        " (5e-01+-2.5e-01j)\n (-1.5e+00+2e+00j)\n (3e+00+0e+00j)\n",
        "0.5-0.25i,-1.5+2i,3+0i\n",
        "0.5,-1.5,3\n-0.25,2,0\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_tables(tmp_path, text, encoding):
    assert load(table(tmp_path, text, encoding), 1).samples.tolist() == EXPECTED


@pytest.mark.parametrize(
    ("text", "rate", "frequency"),
    [
        ("# sample_rate: 2.4 MHz\n# fc = 433.92M\nI,Q\n1,2\n", 2.4e6, 433.92e6),
        ("Center Frequency (MHz),915\nSample rate (kS/s),250,\n1,2\n", 250e3, 915e6),
        ("Time (ms),I,Q\n10,1,2\n10.5,3,4\n11,5,6\n", 2000, None),
    ],
)
def test_a_table_may_state_its_scale(tmp_path, text, rate, frequency):
    signal = load(table(tmp_path, text))
    assert (signal.sample_rate, signal.center_frequency, signal.samples[0]) == (rate, frequency, 1 + 2j)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I,Q\n1,2\n#N/A,3\n", "line 3 has '#N/A'"),
        ("I,Q\nn/a,n/a\n1,3\n", "line 2 has 'n/a'"),
        ("n/a,2\n1,3\n", "line 1 is neither"),
        ("I,Q\n(1.5),2\n", r"line 2 has '\(1.5\)'"),
        ("I,Q\n1,2\n3\n", "line 3 has 1 cells"),
        ("I,Q\n0,5,0,25\n", "line 2 has 4 cells"),
        ("I,Q\n1,2\nI,Q\n3,4\n", "line 3 is a header"),
        ("I;Q\n1.250;980\n", "thousands"),
        ("I;Q\n0.25;0,5\n", "thousands"),
        ("Fs,1\nI,Q\n1,nan\n", "sample 0 is NaN"),
        ("magnitude,phase\n1,2\n", "which are I and Q"),
        ("time,volts\n1,2\n", "which are I and Q"),
        ("1,2,3\n4,5,6\n7,8,9\n", "which are I and Q"),
        ("".join(f"{n},{n % 3}\n" for n in range(20)), "like time"),
        ("I,Q\n", "row of numbers"),
        ("time,I,Q\n0,1,2\n1,3,4\n", "--rate"),
        ("time_s,I,Q\n0,1,2\n1,3,4\n5,3,4\n", "--rate"),
    ],
)
def test_unclear_tables_are_refused(tmp_path, text, cause):
    with pytest.raises(PredError, match=cause):
        load(table(tmp_path, text))


@given(
    st.lists(st.tuples(*[st.floats(-1e6, 1e6, width=32)] * 2), max_size=6),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", ","), (" ", "."), ("|", ".")]),
    st.sampled_from(["", "I{}Q\n", "A title\n\nre{}im\n"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_table_gives_its_numbers(tmp_path_factory, pairs, marks, header, newline):
    pairs = [(0.5, 0.25), *pairs]
    text = header.format(marks[0]) + "".join(f"{i!r}{marks[0]}{q!r}\n".replace(".", marks[1]) for i, q in pairs)
    signal = load(table(tmp_path_factory.getbasetemp(), text.replace("\n", newline)), 1)
    assert np.array_equal(signal.samples, [complex(*pair) for pair in pairs])


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'IQ,,;\t "#.-ej()\n\n\n0', "1", "2.5", "1,2\n", "I,Q\n", "t_s,", "fs=", "inf"])))
def test_any_text_gives_samples_or_a_message_of_ours(tmp_path_factory, pieces):
    try:
        assert len(load(table(tmp_path_factory.getbasetemp(), "".join(pieces)), 1))
    except PredError as error:
        assert "damaged" not in str(error)


@pytest.mark.parametrize(
    ("name", "rate", "frequency"),
    [
        ("g001_433.92M_250k.cu8", 250e3, 433.92e6),
        ("g002_868M_1024k.cs16", 1024e3, 868e6),
        ("door_250k.cu8", 250e3, None),
        ("gqrx_20170218_023225_131832200_1800000_fc.raw", 1.8e6, 131832200),
        ("SDRSharp_20170821_180000Z_7086000Hz_IQ.wav", None, 7086e3),
        ("SDRSharp_20140728_132746Z_227360kHz_IQ.wav", None, 227360e3),
        ("14-30-05_433920000Hz.wav", None, 433.92e6),
        ("2026-01-01_12-00-00_2048000SPS_137100000Hz.cs16", 2.048e6, 137.1e6),
        ("baseband_145800000Hz_12-00-00_01-02-2024.wav", None, 145.8e6),
        ("HackRF-20250411_183354-433_92MHz-2MSps-2MHz.complex16s", 2e6, 433.92e6),
        ("RTL-SDR-20250411_183354-868MHz-1_024MSps-1MHz.complex16s", 1.024e6, 868e6),
        ("fm_100.1MHz_2.4Msps.cs8", 2.4e6, 100.1e6),
        ("fsk_50k.cf32", None, None),
        ("antenna_10m.cu8", None, None),
        ("key_433_92MHz.cs8", None, None),
        ("key_2,4Msps.cs8", None, None),
        ("lora_868MHz_125kHz.cf32", None, None),
        ("wifi_fs_20MHz.cf32", None, None),
        ("a_250k_1024k.cu8", None, None),
    ],
)
def test_file_names(name, rate, frequency):
    assert scale_in_name(name) == (rate, frequency)


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"_-.,kKMmG", "433", "2.4", "Hz", "sps", "Sps", "_fc.raw", ".cu8", "٣", "\u212a"])))
def test_any_file_name_is_understood_or_ignored(pieces):
    assert all(value is None or value >= 0 for value in scale_in_name("".join(pieces)))


@pytest.mark.parametrize(
    ("texts", "value"),
    [
        ("2.4e6|2.4M|2.4MHz|2.4 MS/s|2.4Msps|2.4mhz|2400k|2,400,000|2 400 000|2_400_000|0.0024G", 2.4e6),
        ("433.92M", 433920000),
        ("-120k|\N{MINUS SIGN}120 kHz|-1.2e5", -120e3),
        ("10ms|0.01|.01 s|10000us|10000µs|1e7ns", 0.01),
    ],
)
def test_quantities(texts, value):
    assert {parse_quantity(text) for text in texts.split("|")} == {value}


@pytest.mark.parametrize("text", ["2.4m", "2,400", "2,4M", "10MS", "", "fast", "nan", "inf", "1e999", "2.4MB", "5ms"])
def test_unclear_frequencies_are_refused(text):
    with pytest.raises(PredError, match=re.escape(repr(text))):
        parse_quantity(text, "Hz")


@given(st.floats(-1e12, 1e12), st.sampled_from(["Hz", "s"]))
def test_what_we_print_can_be_typed_back(value, unit):
    assert parse_quantity(spell(value, unit), unit) == pytest.approx(value, rel=1e-5)


@settings(max_examples=200)
@given(st.text("0123456789.,eE+- _kMmGHzs/µ٣", max_size=10))
def test_any_quantity_is_finite_or_refused(text):
    try:
        assert np.isfinite(parse_quantity(text))
    except PredError as error:
        assert repr(text) in str(error)
