import json

import pytest
from pred_data import Corpus
from pred_data.corpus import PRESETS
from pred_signals import PredError


def test_build_and_stats(tmp_path, pred, refusal):
    pred("data", "build", "--preset", "tiny", "--task", "mr", "--seed", 3, "--out", tmp_path)
    assert json.loads(pred("data", "stats", tmp_path, "--json").stdout)["signals"] == {"mr": {"train": 32, "test": 8}}
    assert Corpus.load(tmp_path).seed == 3
    assert "already" in refusal("data", "build", "--preset", "tiny", "--out", tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"versions": {"mr": 0, "ssd": 0}}, "version 0 of the task mr"),
        ({"format": 99}, "format 99"),
        ({"sizes": 1}, "damaged"),
    ],
)
def test_a_mismatch_is_reported(tmp_path, change, cause):
    PRESETS["tiny"].save(tmp_path)
    path = tmp_path / "corpus.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(PredError, match=cause):
        Corpus.load(tmp_path)
