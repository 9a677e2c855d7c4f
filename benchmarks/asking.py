"""How a model takes phrasings that it never trained on, and how quickly it answers."""

import re
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from timeit import timeit

import click
import numpy as np

import pred_signals
from pred_data import Request, load_model
from pred_data.corpus import get_task, seeded
from pred_data.phrasing import expand
from pred_data.tasks.ajsd.scoring import recoverable
from pred_model import assistant

EXAMPLE = Path(__file__).parents[1] / "examples/qpsk.sigmf-meta"
PEER = "transformers:HuggingFaceTB/SmolVLM-256M-Instruct,dtype=bfloat16,max_new_tokens=16"
# Written after the model's training text was fixed, and with no regard to its words.
FREE = {
    "ssd": (
        "Can you spot any transmissions in here?",
        "At what point does the activity start and stop?",
        "Is this just static, or is something on?",
        "Radar or comms?",
        "Show me where the signal sits in time.",
    ),
    "spe": (
        "Give me the timing parameters of the radar pulses.",
        "Could you characterise this pulse train for me?",
        "I need the PW, PRI, number of pulses and delay.",
        "Measure everything about these pulses.",
        "Pulse parameters, please.",
    ),
    "mr": (
        "Any idea how this thing is modulated?",
        "Looks like some kind of PSK to me, which one?",
        "What's the keying scheme on this capture?",
        "I can't work out the modulation, help.",
        "Digital or analogue modulation, and which?",
    ),
    "pr": (
        "Which wireless standard am I looking at?",
        "Could this be ADS-B traffic?",
        "Any idea what protocol these packets are?",
        "Name the radio technology in use.",
        "I want to decode this, which protocol is it?",
    ),
    "ei": (
        "Which of our radios did this come out of?",
        "Can you fingerprint the transmitter?",
        "Whose transmitter is this?",
        "Tell me which unit was on the air.",
        "Do you recognise the sender?",
    ),
    "ajsd": (
        "Something is stepping on us, what do we do?",
        "How do we get our throughput back?",
        "Are we being jammed, and how do we fight it?",
        "Suggest a way around this interference.",
        "What is the best countermeasure here?",
    ),
}
model_option = click.option("--model", "name", default="nano", show_default=True)


@click.group(help=__doc__)
def main():
    pass


@main.command()
@model_option
@click.option("--signals", default=240, show_default=True, help="Of each task.")
def phrasings(name, signals):
    """The same test signals, with the task named and its own question, and then with words alone."""
    model = load_model(name)
    assistant.DRAWS = 1  # they only refine the confidence
    print("| Task | Task named | Held-out phrasings | Free phrasings |\n| --- | ---: | ---: | ---: |")
    lost = []
    for task in map(get_task, model.tasks):
        rng = seeded("phrasings", task.name)
        examples = [task.example(rng, "test") for _ in range(signals)]
        held_out = [each for each in task.test_phrasings if task.name != "spe" or re.search("all|,", each)]
        scores = []
        for words, named in ([task.question], task.name), (held_out, None), (FREE[task.name], None):
            asked = [_with_link(task, each, expand(rng, words[n % len(words)])) for n, each in enumerate(examples)]
            pairs = zip(examples, asked, strict=True)
            answers = model.answer([Request(each.signal, text, named, classes=task.labels) for each, text in pairs])
            scores.append(mean_score(task, answers, examples))
            lost += [words[n % len(words)] for n, answer in enumerate(answers) if answer.task != task.name]
        print(f"| `{task.name}` | {' | '.join(f'{score:.1%}' for score in scores)} |", flush=True)
    print("\nTaken for another task, or declined:", dict(Counter(lost)))


def _with_link(task, example, words):
    """A question about jamming keeps its description of the link."""
    stated = example.questions[0].text
    return f"{stated[: stated.index('. ', stated.rindex(':')) + 1]} {words}" if task.name == "ajsd" else words


def mean_score(task, answers, examples):
    """Of answers to the task's own question. For `ajsd` it is the share of the goodput that was won back."""
    values = [answer.value if answer.task == task.name else None for answer in answers]
    values = [None if task.name == "spe" and len(value or ()) < 4 else value for value in values]
    total = sum(task.score(value, each.truth) for value, each in zip(values, examples, strict=True))
    return total / (sum(recoverable(each.truth) for each in examples) if task.name == "ajsd" else len(examples))


def ask(model, question, task, signal):
    return model.answer([Request(signal, question, task)])


def report(title, work, cases):
    """The first of several runs warms it up."""
    times = [timeit(partial(work, case), number=1) for case in cases]
    print(f"| {title} | {1e3 * np.median(times[1:] or times):,.0f} |", flush=True)


@main.command()
@model_option
@click.option("--peer", default=PEER, show_default=True)
@click.option(
    "--tiles/--no-tiles", default=True, help="Also time the peer with its default tiling, which takes a minute."
)
def speed(name, peer, tiles):
    """One warm question at a time about 4,096 samples, from the samples to the answer; and a cold `pred ask`."""
    model = load_model(name)
    modulated = [pred_signals.simulate("QPSK", 4096, snr_db=10, seed=seed) for seed in range(21)]
    print("| Question | Median, ms |\n| --- | ---: |")
    for task in map(get_task, model.tasks):
        rng = seeded("speed", task.name)
        own = (task.example(rng, "test").signal for _ in modulated)
        signals = modulated if task.focused else [pred_signals.Signal(each.samples[:4096], 1e6) for each in own]
        report(f"`{task.name}`", partial(ask, model, task.question, None), signals)
    report("`mr`, in other words", partial(ask, model, "Tell me how this is modulated", None), modulated)
    command = [Path(sys.executable).with_name("pred"), "ask", EXAMPLE, "--task", "mr", "--model", name]
    report("`pred ask`, cold", partial(subprocess.run, check=True, capture_output=True), [command] * 4)
    whole = load_model(f"{peer},do_image_splitting=false")
    report("The peer on `mr`, without tiles", partial(ask, whole, None, "mr"), modulated[:3])
    if tiles:
        report("The peer on `mr`, as it comes; once", partial(ask, load_model(peer), None, "mr"), modulated[:1])


if __name__ == "__main__":
    main()
