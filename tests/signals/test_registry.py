import json
import os
import subprocess
import sys

import pytest

from pred_data import load_model
from pred_signals import PredError, registry
from pred_signals.registry import SIBLINGS, entries


def stranger(folder, source):
    """The environment in which a package with this source is installed."""
    (folder / "stranger.py").write_text("from pred_signals import hookimpl\n" + source)
    (info := folder / "stranger-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: stranger\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[pred]\nstranger = stranger\n")
    return os.environ | {"PYTHONPATH": str(folder)}


def test_two_claims_to_one_name_name_both(tmp_path, refusal):
    env = stranger(tmp_path, "@hookimpl\ndef register_views(): return {'fft': print}")
    line = refusal("plugins", env=env)
    assert all(word in line for word in ("stranger", "pred-signals", "'fft'"))


@pytest.mark.parametrize(
    "source",
    [
        "import absent_module",
        "@hookimpl\ndef register_commands(): import absent_module",
        "@hookimpl\ndef register_commands(): return {'odd': 'absent_module:odd'}",
    ],
)
def test_a_plugin_that_fails_is_named_with_its_cause(tmp_path, refusal, source):
    line = refusal("--help", env=stranger(tmp_path, source))
    assert "stranger" in line
    assert "absent_module" in line


def test_built_ins_are_plugins(pred):
    listing = json.loads(pred("plugins", "--json").stdout)
    assert listing["views"]["stft"].startswith("pred-signals")
    assert listing["encoders"]["iq"].startswith("pred-iq-encoder")
    assert listing["models"]["nano"].startswith("pred-nano")


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy"),
        ("plugins", "numpy"),
        ("simulate QPSK --out x.cf32", "torch"),
        ("data build --preset tiny --out corpus", "torch"),
    ],
)
def test_commands_import_only_what_they_need(tmp_path, command, unwanted):
    script = f"""
import sys
from pred_signals.cli import pred
pred({command.split()}, standalone_mode=False)
sys.exit({unwanted!r} in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True).returncode == 0


def test_the_packages_that_messages_name_are_the_right_ones():
    for package, offered in SIBLINGS.items():
        for things, names in offered.items():
            assert set(names) == {name for name, each in entries(things).items() if each.plugin.split()[0] == package}
    foreign = {name for name, each in entries("commands").items() if not each.plugin.startswith("pred-signals")}
    assert foreign == {name for offered in SIBLINGS.values() for name in offered.get("commands", ())}


@pytest.mark.parametrize(
    ("name", "package"),
    [("nano", "pred-nano"), ("mine", "pred-model"), ("predictions:a.jsonl", "pred-eval"), ("served:x", "pred-analyst")],
)
def test_a_model_whose_package_is_missing_names_it(monkeypatch, name, package):
    monkeypatch.setattr(registry, "entries", lambda things: {})
    with pytest.raises(PredError, match=f"install {package} "):
        load_model(name)
