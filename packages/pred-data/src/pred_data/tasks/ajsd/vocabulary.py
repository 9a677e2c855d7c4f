"""The words for each jammer and each action, and for their parameters."""

import re
from typing import Any

_FOE = r"(?:jam\w*|interfer\w*|noise|signals?|tones?|carriers?|emitters?|source|transmi\w+)"
_LINE = r"(?:tones?|carriers?|cw|sinusoids?)"
_RADAR = r"(?:radars?|pulses?|waveforms?|jam\w*|interfer\w*)"
# A space also stands for a hyphen, or for nothing. Where two names begin at one place, the earlier one counts.
_JAMMERS = {
    "lfm-radar": rf"(?:pulsed )?(?:(?:lfm|linear fm|linear frequency modulat\w+)(?: pulsed?)?(?: {_RADAR})?|"
    r"chirp(?:ed)? (?:radars?|pulses))",
    "coded-radar": rf"(?:pulsed )?(?:(?:phase|barker) coded?(?: pulsed?)?(?: {_RADAR})?|coded radar)",
    "multi-tone": rf"multi tone(?: {_FOE})?|comb {_FOE}|"
    rf"(?:multiple|several|two|three|four|five|six|seven|[2-9]) (?:\w+ )?(?:tones|carriers|sinusoids)",
    "sweep": rf"(?:sweep(?:ing)?|swept|chirp)(?: frequency)?(?: {_FOE})?",
    "hopping": rf"(?:frequency )?hopping (?:narrow band )?{_FOE}|hopper|"
    r"(?:jammer|interferer|tone)(?: that| is)? hop(?:s|ping)",
    "partial-band": rf"(?:partial band|band limited|spot noise)(?: {_FOE})?|narrow band noise",
    "pulsed": rf"(?:pulsed?|impulsive|bursty?) (?:wide band |broad band )?{_FOE}|pulsed(?! radar)|"
    r"noise (?:bursts|pulses)|(?:bursts|pulses) of (?:wide band |broad band )?noise",
    "barrage": rf"barrage(?: {_FOE})?|(?:wide|broad|full) band (?:noise|jam\w*)",
    "tone": rf"(?:narrow band |single )?(?:tone|cw|continuous wave|unmodulated carrier|sinusoid(?:al)?)(?: {_LINE})?"
    rf"(?: {_FOE})?",
    "narrowband": rf"narrow band(?: modulated)? {_FOE}|narrowband(?! notch| filter)",
    "co-channel": rf"co channel(?: {_FOE})?",
    "repeater": r"repeater|repeat back|drfm|replay (?:jam\w*|attack)|delayed (?:cop(?:y|ies)|repeats?|replicas?)",
}
_NAMED_FILTER = r"(?:excis\w+|filter\w*|mask\w*|blank\w+|notch\w*)"
_ACTIONS = {
    "none": r"(?:tak(?:e|ing) )?no (?:further |anti jamming )?(?:action|mitigation|(?:counter)?measures?)"
    r"(?! (?:can|will|would))|no changes?(?= (?:is |are )?(?:need|requir))|"
    r"(?:do not|don't) need to (?:act|do anything)|(?:keep|maintain) \w+ current (?:configuration|settings)|"
    r"(?:there(?:'s| is) )?no need (?:for (?:any )?(?:action|mitigation|countermeasures?)|to (?:act|do anything))|"
    r"do(?:ing)? nothing(?! (?:against|for|to|about|here))|nothing (?:needs|has) to be done|"
    r"leave (?:it|the link|things|everything) (?:alone|as (?:it is|is|they are)|unchanged)|none(?= ?(?:[.,;]|$))",
    "time-frequency-excision": rf"(?:time frequency|tf|stft)(?: domain)? {_NAMED_FILTER}|"
    r"excis\w+(?: \w+){0,3} in (?:the )?time (?:and )?frequency",
    "frequency-excision": r"(?:frequency|spectral|fft)(?: domain| based)? excis\w+|"
    r"excis\w+ (?:the |those |these )?(?:\w+ )?(?:frequenc\w+|bins|band)|excis\w+(?: \w+){0,3} in (?:the )?frequency",
    "notch": r"notch(?:es|ing)?|band (?:stop|reject) filter\w*",
    "pulse-blanking": r"(?:pulse )?blank(?:ing|er)?",
    "retune": r"re tun(?:e|ing)|(?:chang|switch)(?:e|ing)? (?:the |our |your )?(?:channels?|frequency)|"
    r"(?:mov|switch|shift|chang|relocat)(?:e|ing)? (?:\w+ ){0,2}to (?:a|an|the|another) (?:\w+ )?(?:channel|frequency)",
    "hopping": r"hopping(?: spread spectrum)?|hop(?! (?:rate|time|interval|pattern))|fhss|afh",
    "spreading": r"spread(?:ing| spectrum)|spread (?=the|by|our|your|each|it)|dsss|direct sequence|"
    r"(?:lower|reduc|drop)(?:e|ing)? (?:the |our |your )?(?:data |bit |symbol )?rate(?! cod)",
    "coding": r"coding|fec|(?:forward )?error correct\w+|interleav\w+|"
    r"(?:convolutional|ldpc|turbo|stronger|rate \S+) codes?|code rate",
}


def _any_of(names: dict[str, str]) -> re.Pattern[str]:
    spaced = (re.sub(r" (?!\?)", "[ -]?", pattern) for pattern in names.values())
    return re.compile(rf"\b(?:{'|'.join(f'({pattern})' for pattern in spaced)})\b")


JAMMER_WORDS, ACTION_WORDS = _any_of(_JAMMERS), _any_of(_ACTIONS)


def name_of(match: re.Match[str]) -> str:
    return list(_JAMMERS if match.re is JAMMER_WORDS else _ACTIONS)[(match.lastindex or 0) - 1]


_SPELT = {"half": 1 / 2, "third": 1 / 3, "two thirds": 2 / 3, "three quarter": 3 / 4}
_SPELT |= {"two": 2, "four": 4, "eight": 8, "sixteen": 16}
_FRACTION = r"(half|third|two[ -]thirds|three[ -]quarter)"
_RATE = re.compile(
    r"\b([1-9] ?/ ?[1-9]\d?)\b|\b(?:rate|r)(?: of| to| ?[:=])?[ -]?(0?\.\d{1,20})|"
    rf"\b{_FRACTION}s?[ -]rate|rate[ -](?:of )?(?:one[ -])?{_FRACTION}"
)
_FACTOR = re.compile(
    r"\b(?:factor|sf|by|length)(?: of| to| ?[:=])? ?(\d{1,9}|two|four|eight|sixteen)\b(?![.,]\d| ?(?:db|%|/))|"
    r"\b(\d{1,9})(?: ?[x×](?!\w)|[ -](?:chips?|fold|times))"
)
_QUANTITY = r"([-+]?\d{1,12}(?:\.\d{1,20})?) ?(%|[kmg]?hz)"
_PLACES = re.compile(
    rf"(?:\bat|\bon|\btuned to|\bfrequenc\w+ ?[:=])(?: about| around| roughly)?((?:,? ?(?:and )?{_QUANTITY})+)"
)
_HERTZ = {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}


def _number(said: str) -> float:
    above, _, below = said.partition("/")
    return _SPELT.get(said.replace("-", " ")) or float(above) / float(below or 1)


def parameters(action: str, text: str) -> list[dict[str, Any]]:
    """Each setting that the text gives for the action. A notch's `frequencies` are shares of the sampled band."""
    if action == "coding":
        return [{"rate": _number("".join(found))} for found in _RATE.findall(text)]
    if action == "spreading":
        return [{"factor": int(_number("".join(found)))} for found in _FACTOR.findall(text)]
    places = [each for found in _PLACES.findall(text) for each in re.findall(_QUANTITY, found[0])]
    shares = [float(number) / 100 for number, unit in places if unit == "%"]
    hertz = [float(number) * _HERTZ[unit] for number, unit in places if unit != "%"]
    if action != "notch" or not places:
        return []
    return [{"frequencies_hz": hertz} if hertz else {"frequencies": shares}]
