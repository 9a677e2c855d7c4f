import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whatever source is imported, so that any edit would change every test's cases.
providers._get_local_constants = lambda: providers._local_constants

ROOT = Path(__file__).parents[1]
MAX_WORKERS = 4  # each may start torch in several processes

if "PYTEST_XDIST_WORKER" in os.environ:  # torch's threads would wait for the other workers' cores
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_xdist_auto_num_workers():
    from pred_data.parallel import cores

    return min(cores(), MAX_WORKERS) if cores() > 1 else 0


def pytest_collection_modifyitems(items):
    """The slowest files come first, so that the workers end together."""
    items.sort(key=lambda item: {"train": 0, "plugins": 1}.get(item.path.parent.name, 2))


def missing(reason):
    """Skip on a user's machine; in CI nothing may be missing."""
    (pytest.fail if os.environ.get("PRED_CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's recordings, beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "captures").is_dir():
        missing("needs the recordings in ../shared")
    return folder


@pytest.fixture(scope="session")
def program():
    """`program(name)` is the path of an outside program."""
    return lambda name: shutil.which(name) or missing(f"needs {name} on the path")


@pytest.fixture(scope="session")
def pred():
    """`pred(*arguments)` runs the installed command, and checks that it succeeds."""

    def run(*arguments, check=True, **options):
        command = [shutil.which("pred", path=Path(sys.executable).parent), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def refusal(pred):
    """`refusal(*arguments)` is the one line with which the command fails."""

    def run(*arguments, **options):
        result = pred(*arguments, check=False, **options)
        assert result.returncode != 0
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr

    return run


@pytest.fixture(scope="session")
def install(program, tmp_path_factory):
    """`install(*projects)` builds plugins, and gives the environment variables under which they are installed."""

    def run(*projects):
        site = tmp_path_factory.mktemp("site")
        options = ["--quiet", "--no-deps", "--no-sources", "--python", sys.executable, "--target", site]
        subprocess.run([program("uv"), "pip", "install", *options, *projects], check=True)
        return os.environ | {"PYTHONPATH": str(site)}

    return run
