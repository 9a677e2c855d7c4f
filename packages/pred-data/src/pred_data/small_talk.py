"""Everyday words, from which a model that has read nothing else learns what to pass over and what to decline."""

import numpy as np

from .phrasing import made_up_word, pick

# They change no question's meaning.
FILLERS = """
a about actually again all also am an and any anyway apparently are as at be been being best but by can closest could
curious currently data device did do does each else even exactly first for from give given go going good guess had has
have he help here hold how i idea if in inside into just kindly know like likely look looks main may maybe me might more
most much must my need new next no not now of off on one only or other our out over own perhaps picked plot probably
quick quickly radio really receiver recorded remote report roughly samples say see seems seen sensor she should show
shown so some somehow state station still strongest sure than that the their them then there these they think those to
too transmitter trying under unknown up us use used using very want was we well were whether which will with wonder
would yet you your
""".split()  # noqa: SIM905
# None of them is anything that a recording is asked about.
TOPICS = """
air animal answer apple art baby ball bank beach bed beer bird birthday boat body book boy bread breakfast bridge bus
business cake camera chair cheese child city class cloud coffee cold computer cook country cow dance danger day death
doctor door dream drink drive earth eat egg election exam eye family farm film fire fish flight flower food forest
friend fun game garden ghost girl gold government grass hair happy hat health heart holiday home hope horse hot hotel
house ice island job keyboard keys king kitchen lake law learn letter library life light lunch man map market Mars milk
model modern money mood morning mother mountain movie night ocean office oil paint paper park party peace people person
phone planet plant play police problem queen rain read restaurant river road room run salt school science sea shoe shop
sing sleep snow soup space speech sport spring star stone store street sugar summer sun swim table tax tea teacher team
ticket tomorrow town traffic tree trip video village voice walk war water wedding week wind window wine winter woman
work world write year
""".split()  # noqa: SIM905
_SCRIPTS = ((0xC0, 0x17F), (0x370, 0x4FF), (0x5D0, 0x64A), (0x900, 0xE5B), (0x3040, 0x9FFF), (0x1F300, 0x1F64F))


def padded(rng: np.random.Generator, question: str) -> str:
    """With a few words that change nothing, anywhere in it."""
    words = question.split()
    for _ in range(rng.integers(1, 7)):
        words.insert(rng.integers(len(words) + 1), pick(rng, FILLERS))
    return " ".join(words)


def other_word(rng: np.random.Generator) -> str:
    """An everyday word, a made-up one, or one in another script."""
    style = rng.random()
    if style < 0.92:
        return pick(rng, TOPICS) if style < 0.55 else made_up_word(rng)
    return "".join(map(chr, rng.integers(*pick(rng, _SCRIPTS), size=rng.integers(1, 7))))
