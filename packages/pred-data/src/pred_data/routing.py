"""Questions that teach a model which task is being asked for, and when none of its own is."""

from collections.abc import Sequence

import numpy as np

from .formats import UNABLE
from .phrasing import THING, expand, pick, roughen
from .small_talk import other_word, padded
from .task import Task

ROUTE_INSTRUCTION = "\nWhich task is this?"

_WHAT = "{What is|What's|Measure|Estimate|Give me|Tell me|Find|Identify|Name|Report|Determine|Classify}"

# Further questions about a recording, by their task. A model that lacks the task learns to decline them.
_NEIGHBOURS = {
    "mr": (
        "How {are|is} the {bits|data|symbols|information} {encoded|carried|put|modulated} {on the carrier|here|}?",
        "{Is|Does} {this|it} {look like|use|} {frequency|phase|amplitude} {shift keying|modulation}?",
    ),
    "ssd": (
        "{Is|Was} {the band|the channel|this frequency} {empty|quiet|occupied|busy|in use}?",
        "{Is|Was} {anyone|anybody|someone|something} {transmitting|on the air}?",
        "Did {I|we} {catch|capture|record|pick up} {anything|a signal|only noise|only static}?",
    ),
    "spe": (
        f"{_WHAT} the {{radar|radar's||}} {{pulse width|pulse period|PRI|PRF|delay|pulse count|duty cycle}} "
        f"{{of {THING}|}}?",
        "How {many pulses are there|long is each pulse|wide are the {radar|} pulses|often do the pulses repeat}?",
        "{Read|Get|Work out|Time|I need|I want} the {pulse {width|length|timing|rate}|repetition {interval|rate}|PRI}.",
    ),
    "pr": (
        f"{{What|Which}} {{protocol|standard|technology|wireless standard|system}} "
        f"{{is|does}} {THING} {{use|using||}}?",
        f"{_WHAT} the {{communication|radio||}} {{protocol|standard}} {{of {THING}|}}.",
        f"Is {THING} {{Wi-Fi|wifi|Bluetooth|BLE|LTE|Zigbee|ADS-B|LoRa|AIS|POCSAG|GSM|5G}} {{or Bluetooth||}}?",
        "{What|Which} {protocol|standard} {do|did} {these|the} {frames|packets|bursts} {follow|use|speak}?",
    ),
    "ei": (
        f"{{Who|Which device|Which radio|What emitter|Which transmitter}} "
        f"{{sent|made|transmitted|is sending}} {THING}?",
        f"{_WHAT} the {{emitter|device|transmitter|sender|fingerprint|manufacturer}} {{of {THING}|}}.",
        "{Who {is|was} {transmitting|sending}|Is this {my|our|a known} {transmitter|device|radio|remote}}?",
    ),
    "ajsd": (
        "{How {do|can|should} I|What is the best way to} {stop|avoid|counter|remove|mitigate} {the|this} "
        "{jamming|jammer|interference|noise|radar}?",
        f"Is {{{THING}|my link}} {{being jammed|jammed|interfered with}}?",
        "{What|Which} {anti-jamming strategy|countermeasure|action|filter} {should I use|do you recommend|helps}?",
        "{What should I do about {the|this}|Is there any} {jamming|interference|jammer}?",
        "{My|Our} {link|connection} {keeps dropping|is bad|loses packets}. {What now|What should I do|Any advice}?",
    ),
}
_PROPERTY = (
    "{bandwidth|frequency|centre frequency|carrier frequency|SNR|signal to noise ratio|noise floor|power|symbol rate|"
    "baud rate|bit rate|sample rate|message|content|payload|password|location|direction|range|speed|size|colour|price|"
    "language|source|owner|date|modulation index|modulation depth|deviation|error rate|meaning|name|WORD|WORD|WORD}"
)
_SUBJECT = (
    "{the weather|the capital of France|the time|your name|love|a cat|dogs|the moon|pizza|football|the news|Python|"
    "music|history|the stock market|a good book|dinner|my homework|the meaning of life|the president|2 + 2|a car|"
    "the sky|Paris|the world cup|this picture|this song|a joke|a poem|a story|an email|a recipe|WORD|WORD|the WORD}"
)
_OTHERS = (
    f"{_WHAT} the {_PROPERTY} {{of {THING}|in {THING}|here|}}?",
    f"{{What|Which}} {_PROPERTY} {{is {THING}|does {THING} {{use|have}}|is used|is there}}?",
    f"{{Decode|Demodulate|Decrypt|Translate|Play|Delete|Plot|Save|Transmit|Jam|Transcribe|Convert|WORD}} {THING}.",
    f"{{What does {THING} {{say|mean|sound like|cost}}|Where {{did|does}} {THING} come from|How far away is {THING}}}?",
    f"Is {THING} {{encrypted|legal|safe|dangerous|from aliens|good|yours|a cat|WORD|a WORD}}?",
    "{Who invented|Explain|Define|Write a poem about|Tell me the history of|How do I build|Why do we use|Teach me} "
    "{radar|modulation|frequency modulation|radio|noise|QAM|OFDM|an antenna|a signal|communication}.",
    f"{{What is|What's|Who is|Where is|When is|Why is|How is|Tell me about|Write|Explain|Do you like}} {_SUBJECT}?",
    "{What|Which} {kind|type|sort} of {animal|food|car|music|tree|person|antenna|cable|WORD} is {this|best}?",
    f"{{Is there|Find|Detect|Give me|Tell me|Show me|I want|Can you make|Recommend}} {_SUBJECT} "
    "{today|here|for me||}.",
    "{How {do I|to|can I} {cook|fix|learn|make|get to|WORD}|How {old|big|far|much|many} is|Who {won|wrote|WORD}} "
    + _SUBJECT,
    "When does {the shop|the train|the film|summer|school|the WORD} {start|end|open|begin|leave}?",
    "{Is there|Are there|Is it|Is this|Was it|Is it going to|Do you see|Can you {find|detect}|Did I|Will it|Any} "
    "{a|any|the|just|||} WORD {WORD|{in|on|at|or} WORD|here|present|||}?",
    f"{{Does {THING} {{contain|hold|have}}|Is there|Is {THING}}} {{a|any||}} WORD {{or WORD|in {THING}||}}?",
    "{When|Where|At what time|How long|Why} {does|did|is|will} {the|my|} WORD {start|begin|end|occur|last|WORD|}?",
    "{What|Which} {time|day|year|WORD|WORD|{kind|type|sort} of WORD} {is it|is this|was that|do you WORD|is the WORD}?",
    "{Identify|Classify|Name|Find|Detect|Locate|Mark|WORD} {the|any|my} WORD {WORD|of the WORD||}.",
    "{What|Which} {model|version|language|program|WORD} {are you|do you use|made you}?",
    "{WORD|WORD WORD|WORD WORD WORD}{?|!|}",
    "{Hello|Hi|Thanks|Help|Yes|No|Why|What|How are you|Who are you|What can you do|Good morning|Test|?|...|123}",
    "{WORD|WORD WORD|WORD WORD WORD|WORD the WORD|What WORD WORD|WORD is WORD WORD|WORD WORD of WORD WORD}{?|.|}",
)


def route_prompt(question: str) -> str:
    """What the decoder reads to name the task; it has seen no signal yet."""
    return " ".join(question.lower().split()) + ROUTE_INSTRUCTION


def route_example(rng: np.random.Generator, tasks: Sequence[Task]) -> tuple[str, str]:
    """A prompt and its answer: one of the tasks' names, or the refusal."""
    if rng.random() < 0.55:
        task = pick(rng, tasks)
        question, answer = task.phrase(rng, "train"), task.name
        if task.name in _NEIGHBOURS and rng.random() < 0.2:
            question = roughen(rng, expand(rng, pick(rng, _NEIGHBOURS[task.name])))
    else:
        own = {task.name for task in tasks}
        templates = [*_OTHERS, *(each for name, some in _NEIGHBOURS.items() if name not in own for each in some)]
        first, *rest = expand(rng, pick(rng, templates)).split("WORD")
        question, answer = roughen(rng, first + "".join(other_word(rng) + part for part in rest)), UNABLE
    return route_prompt(padded(rng, question) if rng.random() < 0.45 else question), answer
