"""The docs' links lead somewhere, their commands parse, and those that need no cluster, server or download run."""

import contextlib
import importlib.util
import pickle
import re
import shlex
import shutil
import socket
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
import pytest
from markdown_it import MarkdownIt

from pred_data.benchmark import Section, build_benchmark
from pred_data.presets import PRESETS
from pred_model.gallery import Gallery
from pred_signals import Signal, save, simulate
from pred_signals.cli import pred as root_command
from pred_signals.scenes import capture

ROOT = Path(__file__).parents[1]
PAGES = [
    path.relative_to(ROOT).as_posix() for glob in ("*.md", "docs/*.md", "p*/*/*.md") for path in sorted(ROOT.glob(glob))
]
# These are only parsed. The tutorial's run in tests/plugins, where its package is installed.
NOT_RUN = re.compile(
    r"^serve|^train(?!.*--(preset tiny|dry-run))|--nproc|--config|--preset bench|--model \S+:|://"
    r"|\.tsv|\.npz|\$|slope|glide"
)
SHORTER = {
    "train": "--max-steps 1",
    "eval": "--limit 1",
    "eval views": "--limit 1",
    "data audit": "--draws 20 --signals 2",
}
RECORDING = re.compile(r"[\w./-]+\.(?:cu8|cs8|cs16|cf32|wav|sigmf|sigmf-meta)")


@cache
def tokens(page):
    blocks = MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text("utf-8"))
    return [each for block in blocks for each in (block, *(block.children or ()))]


def fences(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def commands(page):
    """The words after `pred` in each line of a shell block."""
    text = "".join(fences(page, "sh", "console")).replace("\\\n", " ")
    lines = re.findall(r"^(?:\$ )?(?:\w+=\S* )*(?:uv run )?pred (.*)", text, re.M)
    return [shlex.split(re.sub(r" [>|&]+( .*|$)", "", line), comments=True) for line in lines]


def resolve(words):
    """The command that the words name, its name, and the words that are left."""
    command, depth = root_command, 0
    while isinstance(command, click.Group) and words[depth:] and re.fullmatch(r"[a-z][a-z0-9]*", words[depth]):
        command, depth = command.get_command(click.Context(command), words[depth]), depth + 1
        assert command, f"there is no pred {' '.join(words[:depth])}"
    return command, " ".join(words[:depth]), words[depth:]


def anchors(page):
    found = tokens(page)
    titles = [found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)):
        if link and "://" not in link:
            path, _, anchor = link.partition("#")
            target = ((ROOT / page).parent / path).resolve() if path else ROOT / page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
    for script in re.findall(
        r"\b(?:benchmarks|examples|tests)/[\w/-]+\.(?:py|toml|slurm)", (ROOT / page).read_text("utf-8")
    ):
        assert (ROOT / script).is_file(), script


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page for page in PAGES if page.startswith("docs/") and f"({page}" not in readme] == []


@pytest.mark.parametrize("page", PAGES)
def test_commands_parse(page):
    for words in commands(page):
        command, name, rest = resolve(words)
        with contextlib.suppress(click.exceptions.Exit):  # --help
            command.make_context(name, rest)
    mentions = [token.content for token in tokens(page) if token.type == "code_inline"]
    for mention in filter(re.compile("pred ").match, mentions):
        command, _, rest = resolve(mention.replace("import KIND", "import folder").split()[1:])
        known = {flag for option in command.get_params(click.Context(command)) for flag in option.opts}
        assert {word for word in rest if re.fullmatch(r"--[a-z-]+", word)} <= known | {"--help"}, mention
    for module in re.findall(r"python -m ([\w.]+)", "".join(fences(page, "sh"))):
        assert importlib.util.find_spec(module), module


def recording(path, seed=0, kind="GFSK"):
    """One annotated burst in noise. It is long enough for the cuts that the docs make."""
    burst = simulate(kind, 8192, sample_rate=50e3, seed=seed).samples
    samples = simulate("noise", 100_000, seed=seed).samples / 30
    samples[76_000 : 76_000 + len(burst)] += burst
    samples = np.tile(samples, 37 if Path(path).name in ("capture.cu8", "capture.sigmf-meta") else 1) / 4
    notes = [
        {"core:sample_start": 76_000 + 4096 * half, "core:sample_count": 4096, "core:label": "ble", "my:device": "lamp"}
        for half in range(2)
    ]
    save(Signal(samples, 50e3), path, annotations=notes if "sigmf" in Path(path).suffix else ())


def labelled(path):
    for seed in range(4):
        recording(Path(path, ["doorbell", "meter"][seed % 2], f"{seed}.sigmf-meta"), seed, ["OOK", "GFSK"][seed % 2])


def radioml(path):
    rng = np.random.default_rng(0)
    arrays = {(name, 10): rng.normal(size=(20, 2, 128)).astype("f4") for name in ("BPSK", "QPSK")}
    Path(path).write_bytes(pickle.dumps(arrays))


STAND_INS = {
    "bench": lambda path: build_benchmark(path, [Section("ssd", 2, 2), Section("ajsd", 2, 0)], workers=1),
    "corpus": PRESETS["tiny"].save,
    "DIR": PRESETS["tiny"].save,
    "captures": labelled,
    "captures/": labelled,
    "recordings": labelled,
    "mine.json": lambda path: Gallery(path).enroll("lamp", [capture("zigbee", device=1).signal]),
    "RML2016.10a_dict.pkl": radioml,
}


def provide(names):
    """Make the files that a reader would bring."""
    for seed, name in enumerate(names):
        if name in STAND_INS and not Path(name).exists():
            STAND_INS[name](name)
        elif RECORDING.fullmatch(name) and not name.startswith("examples/"):
            recording(name, seed)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: pytest.fail(f"it connects to {address}"))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
@pytest.mark.usefixtures("folder")
def test_commands_run(page):
    """In the page's order. One that needs the output of a command that is only parsed is only parsed too."""
    unmade = []
    for words in commands(page):
        outs = [word for flag, word in pairwise(words) if flag in ("--out", "--html", "--sigmf")]
        inputs = [word for word in words if word not in outs]
        if NOT_RUN.search(" ".join(words)) or any(word.startswith(tuple(unmade)) for word in inputs[1:]):
            unmade += [out for out in outs if out not in STAND_INS]
            continue
        provide(inputs)
        for out in outs:
            shutil.rmtree(out, ignore_errors=True)
        shorter = [] if "--dry-run" in words else SHORTER.get(resolve(words)[1], "").split()
        print("pred", *words, file=sys.stderr)
        assert not root_command([*words, *shorter], standalone_mode=False)


@pytest.mark.parametrize("page", [page for page in PAGES if fences(page, "python")])
@pytest.mark.usefixtures("folder")
def test_python_runs(page):
    """A block that opens with its imports is whole. The rest, and what needs a trained model or a server, compile."""
    names = {"signal": simulate("QPSK")}
    for block in fences(page, "python"):
        code = compile(block, page, "exec")
        if block.startswith(("import", "from")) and not re.search(r"runs/|https?://", block):
            provide(re.findall(r'load\("([^"]+)"', block))
            exec(code, names)


def test_the_tutorial_shows_the_examples_own_code():
    source = (ROOT / "plugins/pred-example/src/pred_example/task.py").read_text("utf-8")
    assert source.endswith(fences("docs/plugins.md", "python")[0])
