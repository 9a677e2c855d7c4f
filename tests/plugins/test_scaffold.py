"""What `pred plugins new` writes is installed and used as its README says."""

import json
import re
import shlex
import subprocess
import sys

import pytest

KINDS = ("task", "view", "encoder", "jammer")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, pred):
    folder = tmp_path_factory.mktemp("new")
    for kind in KINDS:
        pred("plugins", "new", f"my-{kind}", "--kind", kind, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def env(folder, install):
    return install(*folder.glob("my-*"))


def test_each_is_listed_with_its_package(pred, env):
    listing = json.loads(pred("plugins", "--json", env=env).stdout)
    assert [listing[f"{kind}s"][f"my-{kind}"] for kind in KINDS] == [f"my-{kind} (my_{kind})" for kind in KINDS]


def test_their_tests_pass(folder, env):
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=folder, env=env, capture_output=True, text=True)
    assert "8 passed" in result.stdout, result.stdout


def test_their_code_is_tidy(folder, root):
    options = ["--no-cache", "--config", root / "pyproject.toml", "--ignore", "I"]
    subprocess.run([sys.executable, "-m", "ruff", "check", *options, folder], check=True)


def test_their_readmes_commands_run(folder, env, pred, tmp_path):
    """The task's corpus and the encoder share one short training."""
    readmes = {kind: (folder / f"my-{kind}/README.md").read_text() for kind in KINDS}
    commands = {kind: [shlex.split(line) for line in re.findall("^pred (.*)", readmes[kind], re.M)] for kind in KINDS}
    [build, train], [with_encoder] = commands.pop("task"), commands.pop("encoder")
    for kind, some in {**commands, "both": [build, [*train, *with_encoder[1:], "--stage=4", "--max-steps=2"]]}.items():
        (tmp_path / kind).mkdir()
        for command in some:
            pred(*command, cwd=tmp_path / kind, env=env)
    assert len(list(tmp_path.glob("view/views/*my-view*.png"))) == 1
    assert (tmp_path / "jammer/x.sigmf-data").stat().st_size
    config = json.loads((tmp_path / "both/model/config.json").read_text())
    assert (list(config["tasks"]), "my-encoder" in config["encoders"]) == (["my-task"], True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("fft", "pred-signals"),
        ("json", "already has a module"),
        ("class", "keyword"),
        ("two words", "letters, digits and hyphens"),
        ("../up", "letters, digits and hyphens"),
        ("3d", "letters, digits and hyphens"),
        ("mine", "already holds something"),
    ],
)
def test_a_name_that_would_break_something_is_refused(tmp_path, refusal, name, cause):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_text("keep")
    assert cause in refusal("plugins", "new", name, "--kind", "view", cwd=tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["mine", "notes.txt"]
