"""pred-example is built and installed apart from the workspace, and used only through the `pred` command."""

import json
import os
import subprocess
import sys

import numpy as np

from pred_signals import Signal, save


def test_a_strangers_view_task_and_encoder_go_all_the_way(tmp_path, root, pred, program):
    assert "slope" not in json.loads(pred("plugins", "--json").stdout)["tasks"]
    install = ["pip", "install", "--quiet", "--no-deps", "--no-sources", "--python", sys.executable]
    subprocess.run([program("uv"), *install, "--target", tmp_path / "site", root / "plugins/pred-example"], check=True)

    def run(*arguments):
        return pred(*arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}).stdout

    time = np.arange(-1000, 1000)
    for name, sweep in {"up": 0.5, "down": -0.5}.items():
        save(Signal(np.exp(1j * np.pi * sweep * time**2 / len(time)), 1e6), tmp_path / f"{name}.sigmf-meta")
    run("render", "up.sigmf-meta", "--view", "pitch", "--out", "views")
    assert len(list((tmp_path / "views").glob("*pitch*.png"))) == 1

    run("data", "build", "--preset", "tiny", "--task", "slope", "--out", "corpus")
    run("train", "--preset", "tiny", "--data", "corpus", "--encoder", "pitch-curve", "--out", "model")
    assert "pitch-curve" in json.loads((tmp_path / "model/config.json").read_text())["encoders"]

    answers = json.loads(
        run("ask", "up.sigmf-meta", "down.sigmf-meta", "--task", "slope", "--model", "model", "--json")
    )
    assert [answer["value"] for answer in answers] == ["rising", "falling"]
    results = json.loads(run("eval", "--model", "model", "--data", "corpus", "--out", "results", "--json"))
    assert results["tasks"]["slope"]["open"]["metrics"]["accuracy"] == 1
