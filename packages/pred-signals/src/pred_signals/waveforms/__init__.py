"""The built-in waveforms: one for each modulation class, radar and noise."""

from ..registry import hookimpl

_MODULATIONS = {
    "BPSK": "linear:bpsk",
    "QPSK": "linear:qpsk",
    "8PSK": "linear:psk8",
    "PAM4": "linear:pam4",
    "QAM16": "linear:qam16",
    "QAM64": "linear:qam64",
    "GFSK": "fsk:gfsk",
    "CPFSK": "fsk:cpfsk",
    "WBFM": "analog:wbfm",
    "AM-DSB": "analog:am_dsb",
    "AM-SSB": "analog:am_ssb",
    "OOK": "keyed:ook",
    "PPM": "keyed:ppm",
    "4FSK": "fsk:fsk4",
    "OQPSK": "linear:oqpsk",
    "DSSS": "spread:dsss",
    "OFDM": "ofdm:ofdm",
    "CSS": "spread:css",
    "CW": "analog:cw",
}
MODULATIONS = tuple(_MODULATIONS)


@hookimpl
def register_waveforms() -> dict[str, str]:
    others = {"radar": "radar:radar", "noise": "analog:noise"}
    return {name: f"{__name__}.{target}" for name, target in (_MODULATIONS | others).items()}
