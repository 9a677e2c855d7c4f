"""Parquet shards with a row for each signal, which Hugging Face `datasets` loads with the pictures decoded."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pred_signals.atomic import atomic

from ..store import json_line
from .rows import Row

ROW_GROUP = 50

_TEXT = pa.string()
_QUESTION = pa.struct({"text": _TEXT, "choices": pa.list_(_TEXT), "prompt": _TEXT, "answer": _TEXT})
_FEATURES = {"images": {"_type": "List", "feature": {"_type": "Image"}}}  # `datasets` infers the other columns
_SCHEMA = pa.schema(
    {
        "id": _TEXT,
        "task": _TEXT,
        "views": pa.list_(_TEXT),
        "images": pa.list_(pa.struct({"bytes": pa.binary(), "path": _TEXT})),
        "questions": pa.list_(_QUESTION),
        "truth": _TEXT,
        "sample_rate": pa.float64(),
        "i": pa.list_(pa.float32()),
        "q": pa.list_(pa.float32()),
    },
    metadata={"huggingface": json.dumps({"info": {"features": _FEATURES}})},
)


def place(split: str, part: str) -> Path:
    return Path("data", split, f"{part}.parquet")


def write(rows: Iterable[Row], draft: Path, place: Path) -> None:
    records = map(_record, rows)
    with pq.ParquetWriter(draft, _SCHEMA, use_dictionary=False, write_statistics=False) as writer:
        while group := list(islice(records, ROW_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, _SCHEMA))


def finish(out: Path, places: Mapping[str, Sequence[Path]]) -> None:
    """The card tells `datasets` which files make each split."""
    files = "".join(f'  - split: "{split}"\n    path: "data/{split}/*.parquet"\n' for split in places)
    with atomic(out / "README.md") as draft:
        draft.write_text(
            f"---\nconfigs:\n- config_name: default\n  data_files:\n{files}---\n\n"
            "Radio signals with views, questions and answers, exported by PReD. `export.json` says from which corpus.\n"
        )


def _record(row: Row) -> dict[str, Any]:
    signal = row.example.signal
    return {
        "id": row.id,
        "task": row.task,
        "views": list(row.pictures),
        "images": [{"bytes": png, "path": f"{row.id}-{view}.png"} for view, png in row.pictures.items()],
        "questions": [
            {"text": each.text, "choices": each.choices, "prompt": prompt, "answer": each.answer}
            for each, prompt in zip(row.example.questions, row.prompts, strict=True)
        ],
        "truth": json_line(row.example.truth).decode().strip(),
        "sample_rate": signal.sample_rate,
        "i": signal.samples.real,
        "q": signal.samples.imag,
    }
