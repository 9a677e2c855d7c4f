import subprocess
import sys

from pred_data.presets import PRESETS

ELSEWHERE = """
import multiprocessing, os
from pred_signals.cli import main

multiprocessing.set_start_method("spawn")
for name in "fork", "sched_getaffinity":
    vars(os).pop(name, None)
main()
"""


def test_workers_need_no_fork(tmp_path, pred):
    """As on macOS and Windows."""
    PRESETS["tiny"].save(tmp_path / "corpus")
    export = ["data", "export", "corpus", "--split", "test", "--size", "32"]
    pred(*export, "--out", "alone", "--workers", 1, cwd=tmp_path)
    subprocess.run(
        [sys.executable, "-c", ELSEWHERE, *export, "--out", "spawned", "--workers=2"], cwd=tmp_path, check=True
    )
    alone, spawned = (
        {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
        for folder in (tmp_path / "alone", tmp_path / "spawned")
    )
    assert len(alone) > 16
    assert spawned == alone
