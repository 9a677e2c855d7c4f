"""LLaVA's layout: a JSON array of conversations for each split, and a folder of pictures."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pred_signals.atomic import atomic

from .rows import Row

_RECORDS = "records.jsonl"


def place(split: str, part: str) -> Path:
    return Path("images", split, part)


def write(rows: Iterable[Row], draft: Path, place: Path) -> None:
    """Each pair is a conversation of its own, since one answer about a signal would give away the next."""
    draft.mkdir()
    with (draft / _RECORDS).open("w") as file:
        for row in rows:
            names = {f"{row.id}-{view}.png": png for view, png in row.pictures.items()}
            for name, png in names.items():
                (draft / name).write_bytes(png)
            images = [(place / name).as_posix() for name in names]
            for number, (prompt, question) in enumerate(zip(row.prompts, row.example.questions, strict=True)):
                turns = {"human": "<image>\n" * len(images) + prompt, "gpt": question.answer}
                conversation = [{"from": speaker, "value": words} for speaker, words in turns.items()]
                record = {"id": f"{row.id}-{number}", "task": row.task, "image": images, "conversations": conversation}
                file.write(json.dumps(record) + "\n")


def finish(out: Path, places: Mapping[str, Sequence[Path]]) -> None:
    for split, parts in places.items():
        with atomic(out / f"{split}.json") as draft, draft.open("w") as file:
            lines = (line for part in parts for line in (out / part / _RECORDS).read_text().splitlines())
            file.write("[")
            file.writelines(("," if number else "") + "\n" + line for number, line in enumerate(lines))
            file.write("\n]\n")
