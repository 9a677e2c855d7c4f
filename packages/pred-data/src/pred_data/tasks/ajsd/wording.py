"""What a question states, and the reference answer. Places and times are shares, so they hold at any sample rate."""

import numpy as np

from pred_signals.jammers.scenarios import FRAME, Interferer
from pred_signals.link.actions import Action
from pred_signals.mitigations import MITIGATIONS

from ...phrasing import expand
from .cases import Case

_NOUNS = {name: name.replace("-", " ") for name in MITIGATIONS} | {
    "time-frequency-excision": "time-frequency excision",
    "retune": "retuning",
    "hopping": "adaptive hopping",
}

# For each jammer: what the views show, and what that is. Capitals stand for its figures.
_JAMMERS = {
    "tone": ("the spectrum shows {one|a} sharp line", "a tone jammer at PLACE"),
    "multi-tone": (
        "the spectrum shows {evenly|equally} spaced lines",
        "a multi-tone jammer with COUNT tones over WIDTH, centred at PLACE",
    ),
    "narrowband": (
        "the spectrum shows a narrow {hump|peak} with sidebands",
        "a narrowband modulated jammer at PLACE, WIDTH wide",
    ),
    "partial-band": (
        "the spectrum shows a flat {block|shelf} with steep edges",
        "partial-band noise at PLACE, WIDTH wide",
    ),
    "barrage": ("the floor is {raised|lifted} across the whole spectrum", "barrage noise"),
    "pulsed": (
        "the spectrogram shows {regular|repeated} stripes across all frequencies",
        "a pulsed jammer with a duty of DUTY and a period of PERIOD",
    ),
    "sweep": (
        "the spectrogram shows {unbroken|continuous} slanted lines",
        "a sweep jammer over WIDTH, centred at PLACE, with a period of PERIOD",
    ),
    "hopping": (
        "the spectrogram shows short {lines|dashes} that jump in frequency",
        "a hopping jammer over WIDTH, centred at PLACE, with a dwell of DWELL",
    ),
    "lfm-radar": (
        "the spectrogram shows {short|brief} slanted strokes with gaps between them",
        "an LFM radar at PLACE, WIDTH wide, with a duty of DUTY and a period of PERIOD",
    ),
    "coded-radar": (
        "the waveform shows {regular|repeated} pulses with phase reversals",
        "a phase-coded radar at PLACE, with a duty of DUTY and a period of PERIOD",
    ),
    "co-channel": (
        "the spectrum shows the {broad|wide} hump of another transmitter",
        "a co-channel signal at PLACE, WIDTH wide",
    ),
    "repeater": (
        "the spectrum shows {ripple|ripples} on our own band, at a higher level",
        "a repeater jammer with a delay of DELAY",
    ),
}

# For each mitigation: what to apply, and why.
_STEPS = {
    "notch": ("a notch filter", "the notch {removes|takes out} the lines and spares the rest of the band"),
    "frequency-excision": ("frequency excision", "excision {removes|cuts out} the frequencies that are jammed"),
    "time-frequency-excision": (
        "time-frequency excision",
        "excision {removes|cuts out} only the moments and frequencies that are jammed",
    ),
    "pulse-blanking": ("pulse blanking", "blanking {removes|cuts out} the strong samples and keeps those between"),
    "retune": ("retuning to the spare channel", "that channel is free and moving costs less than staying"),
    "hopping": ("adaptive hopping", "hopping keeps the link on the {quiet|quietest} parts of the band"),
    "spreading": ("spreading by a factor of FACTOR", "a lower rate {gives|leaves} each bit more energy"),
    "coding": ("rate RATE coding with interleaving", "the code {repairs|corrects} the bits that are hit"),
}


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _percent(share: float) -> str:
    return f"{100 * share:.1f}%" if share < 0.0095 else f"{100 * share:.0f}%"


def _place(share: float) -> str:
    return f"{round(100 * share):+d}%"


def context(rng: np.random.Generator, case: Case) -> str:
    """All that the choice depends on and that the recording cannot show."""
    link = case.link
    width, place = _percent(link.bandwidth_hz / link.sample_rate), _place(link.offset_hz / link.sample_rate)
    band = f"{{Our|My|The}} link {{takes|occupies|uses}} {width} of the sampled band, centred at {place},"
    level = f"{{with an SNR of|and its SNR is}} {link.snr_db:.0f} dB."
    spare = "{A spare|Another} channel is free." if link.spare_channel else "No {spare|other} channel is free."
    allowed = _listed([_NOUNS[name] for name in case.allowed if name != "none"]) or "none"
    return expand(rng, f"{band} {level} {spare} {{Allowed actions:|We can use:|The options are:}} {allowed}.")


def _diagnosis(interferer: Interferer, sample_rate: float, first: bool) -> str:
    sign, name = _JAMMERS[interferer.jammer]
    params, frame_s = interferer.params, FRAME / sample_rate
    figures = {
        "PLACE": _place(interferer.offset_hz / sample_rate),
        "COUNT": str(params.get("count")),
        "WIDTH": _percent(params.get("bandwidth_hz", 0) / sample_rate) + " of the band",
        "DUTY": _percent(params.get("pulse_width_s", 0) / params.get("period_s", 1)),
    }
    for time in ("period", "dwell", "delay"):
        figures[time.upper()] = _percent(params.get(f"{time}_s", 0) / frame_s) + " of the recording"
    for mark, figure in figures.items():
        name = name.replace(mark, figure)
    level = round(interferer.jsr_db)
    start, stop = (f"{100 * share:.0f}%" for share in interferer.active)
    when = "" if interferer.active == (0, 1) else f", from {start} to {stop} of the time"
    opening = sign.capitalize() if first else f"{{Also|In addition}}, {sign}"
    return f"{opening}. {{This is|That is}} {name}, {abs(level)} dB {'below' if level < 0 else 'above'} our link{when}."


def _advice(case: Case, action: Action, untreated: float) -> str:
    if action.name == "none":
        if not case.scenario:
            why = "any measure would only cost goodput"
        elif untreated >= 0.5:
            why = "most packets still get through and each allowed measure costs more than it saves"
        else:
            why = "the allowed measures win nothing back against it"
        return f"{{Take no action|Do nothing}}, because {why}."
    things, reasons = zip(*(_STEPS[step] for step in action.steps), strict=True)
    rate = "{}/{}".format(*action.params.get("rate", 1.0).as_integer_ratio())
    advised = " followed by ".join(things).replace("RATE", rate).replace("FACTOR", str(action.params.get("factor")))
    harm = "most" if untreated < 0.5 else "some"
    return f"We {{lose|drop}} {harm} of our packets. {{Use|Apply}} {advised}, because {', and '.join(reasons)}."


def reference(rng: np.random.Generator, case: Case, action: Action, untreated: float, wanted: str | None) -> str:
    """What the views show, which interference that is, and which action follows and why."""
    rate = case.link.sample_rate
    sentences = [_diagnosis(each, rate, first=index == 0) for index, each in enumerate(case.scenario)]
    if not sentences:
        seen = "our own signal over a flat floor" if wanted else "a flat noise floor"
        sentences = [f"The {{views show|spectrum shows}} only {seen}. There is no {{interference|jamming}}."]
    return expand(rng, " ".join([*sentences, _advice(case, action, untreated)]))
