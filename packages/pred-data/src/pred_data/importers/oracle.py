"""ORACLE: 16 radios of one model, each recorded twice at several distances."""

import json
import re
from pathlib import Path

from pred_signals import PredError, Signal, load

from .cutting import PER_FILE, Cutter
from .labelled import Labelled
from .reporting import Findings, LeftOut, check_choice, importer, naming

_NAME = re.compile(r"WiFi_air_X310_(?P<device>[0-9A-Z]+)_(?P<distance>\d+)ft_run(?P<run>\d+)\.sigmf-(?:data|meta)")
_LAYOUT = "<d>ft/WiFi_air_X310_<serial>_<d>ft_run<k>.sigmf-data"


@importer("ORACLE's folder")
def oracle(path: Path, *, split_by: str | None = None, length: int = 4096, per_file: int = PER_FILE) -> Findings:
    """ORACLE's raw I/Q set: the folder KRI-16Devices-RawData, or one distance's."""
    check_choice("--split-by", split_by, "distance", "run")
    cut = Cutter(length, per_file)
    files = [file for file in sorted(path.rglob("*")) if file.is_file()]
    named = {file: found for file in files if (found := _NAME.fullmatch(file.name))}
    if not named:
        raise PredError(f"it is not a folder with files named like {_LAYOUT}")
    yield LeftOut("files with other names", len(files) - len(named))
    # A distance's two runs lie minutes apart and share their channel, which would name the device.
    split_by = split_by or ("distance" if len({name["distance"] for name in named.values()}) > 1 else "run")
    for data, name in {file.with_suffix(".sigmf-data"): name for file, name in named.items()}.items():
        truth = {"device": name["device"], "distance_ft": int(name["distance"]), "run": int(name["run"])}
        for window in cut(_open(data)):
            recording = f"{split_by} {name[split_by]}"
            yield window if isinstance(window, LeftOut) else Labelled(window, "ei", dict(truth), recording)


def _open(data: Path) -> Signal:
    """The samples are complex128, though the metadata says cf32."""
    meta = data.with_suffix(".sigmf-meta")
    with naming(meta, "ORACLE's SigMF metadata"):
        metadata = json.loads(meta.read_bytes())
        metadata = metadata.get("_metadata", metadata)
        rate, capture = float(metadata["global"]["core:sample_rate"]), (metadata.get("captures") or [{}])[0]
        frequency = capture.get("frequency", capture.get("core:frequency"))
        count = int((metadata.get("annotations") or [{}])[0].get("core:sample_count", 0))
    with naming(data, "ORACLE's samples"):
        size = data.stat().st_size
        if count and size != 16 * count:
            raise PredError(
                f"it has {size:,} bytes, where its metadata's {count:,} complex128 samples take {16 * count:,}; "
                "it is truncated or converted, so copy it again"
            )
    return load(data, rate, frequency, "cf64")
