"""The exams that a run sets, and what identifies them."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from pred_data import Corpus
from pred_signals import PredError

from .exam import Exam
from .general import GeneralExam
from .signals import TaskExam

Data: TypeAlias = Corpus | str | PathLike[str]


@dataclass(frozen=True)
class Syllabus:
    corpus: Corpus | None
    general: Sequence[GeneralExam]

    @classmethod
    def of(cls, data: Data | Sequence[Data], scratch: Path) -> "Syllabus":
        """At most one corpus, folder or `.npz` set, and any TSV files. An `.npz` set is unpacked under `scratch`."""
        corpora, general = [], []
        for each in [data] if isinstance(data, Corpus | str | PathLike) else data:
            if isinstance(each, Corpus):
                corpora.append(each)
            elif (path := Path(each)).suffix.lower() == ".tsv":
                general.append(GeneralExam(path))
            elif path.suffix.lower() == ".npz":
                from .arrays import import_arrays

                corpora.append(import_arrays(path, scratch / str(len(corpora))))
            elif path.is_file():
                raise PredError(
                    f"{path} is not a corpus's folder, a .tsv benchmark or an .npz set; see `pred data import`"
                )
            else:
                corpora.append(Corpus.load(path))
        names = [*(exam.name for exam in general), *(task for corpus in corpora for task in corpus.sizes)]
        if len(corpora) > 1 or len(set(names)) < len(names):
            raise PredError(
                "a run takes one corpus, and TSV files of different names; give the others a run of their own"
            )
        return cls(corpora[0] if corpora else None, general)

    @property
    def identity(self) -> dict[str, Any]:
        """The fingerprints of all that is stored."""
        corpus, files = self.corpus, {exam.name: exam.fingerprint for exam in self.general}
        is_stored = corpus and (corpus.stores or corpus.pairs)
        stored = {"corpus": corpus.fingerprint, "benchmark": corpus.benchmark} if corpus and is_stored else {}
        return stored | ({"files": files} if files else {})

    @property
    def generators(self) -> dict[str, Any]:
        """What decides simulated examples."""
        return {"seed": self.corpus.seed, "versions": self.corpus.versions} if self.corpus else {}

    def exams(self, tasks: Sequence[str], splits: Sequence[str], views: Sequence[str] | None = None) -> list[Exam]:
        """All tests, or those of the named tasks and splits. A TSV file is a task in the split `general`."""
        corpus = self.corpus
        tests = [(task, split) for task, split, _ in corpus.select() if split != "train"] if corpus else []
        chosen: list[Exam] = [*(TaskExam(corpus, *test, views) for test in tests if corpus), *self.general]
        if not chosen:
            raise PredError("there are no test signals to score; `pred data build --preset bench` makes the benchmark")
        for what, field, names in (("task", "name", tasks), ("split", "split", splits)):
            there = list(dict.fromkeys(getattr(exam, field) for exam in chosen))
            if absent := [name for name in names if name not in there]:
                raise PredError(
                    f"the tests have no {what} {absent[0]!r} to choose; they have {', '.join(there)}. "
                    "For others, give a corpus that has them with --data"
                )
            chosen = [exam for exam in chosen if not names or getattr(exam, field) in names]
        return chosen
