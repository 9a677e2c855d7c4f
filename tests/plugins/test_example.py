"""pred-example is built and installed apart from the workspace, and used only through the `pred` command."""

import json
import subprocess
import sys

import numpy as np
import pytest

from pred_signals import Signal, save


@pytest.fixture(scope="module")
def env(root, install):
    return install(root / "plugins/pred-example")


def test_it_is_a_stranger_until_it_is_installed(pred, env):
    assert "pred-example" not in pred("plugins").stdout
    listing = json.loads(pred("plugins", "--json", env=env).stdout)
    own = {(things, name) for things, owners in listing.items() for name in owners if "pred-example" in owners[name]}
    assert own == {("jammers", "glide"), ("views", "pitch"), ("tasks", "slope"), ("encoders", "pitch-curve")}


def test_its_own_tests_pass(root, env):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", root / "plugins/pred-example/tests"]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert "4 passed" in result.stdout, result.stdout


def test_its_jammer_view_task_and_encoder_go_all_the_way(tmp_path, pred, env):
    def run(*arguments):
        return pred(*arguments, cwd=tmp_path, env=env).stdout

    time = np.arange(-1000, 1000)
    for name, sweep in {"up": 0.5, "down": -0.5}.items():
        save(Signal(np.exp(1j * np.pi * sweep * time**2 / len(time)), 1e6), tmp_path / f"{name}.sigmf-meta")
    run("simulate", "jammer:glide", "-p", "rising=false", "-p", "bandwidth_hz=600k", "--out", "glide.sigmf-meta")
    run("render", "up.sigmf-meta", "--view", "pitch", "--out", "views")
    assert len(list((tmp_path / "views").glob("*pitch*.png"))) == 1

    run("data", "build", "--preset", "tiny", "--task", "slope", "--out", "corpus")
    run("train", "--preset", "tiny", "--data", "corpus", "--encoder", "pitch-curve", "--out", "model")
    config = json.loads((tmp_path / "model/config.json").read_text())
    assert "pitch-curve" in config["encoders"]
    assert config["tasks"]["slope"]["views"] == ["pitch"]

    files = [f"{name}.sigmf-meta" for name in ("up", "down", "glide")]
    answers = json.loads(run("ask", *files, "--task", "slope", "--model", "model", "--json"))
    assert [answer["value"] for answer in answers] == ["rising", "falling", "falling"]
    results = json.loads(run("eval", "--model", "model", "--data", "corpus", "--out", "results", "--json"))
    assert results["tasks"]["slope"]["open"]["metrics"]["accuracy"] == 1
