"""A recipe is typed data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pred_data import Corpus
from pred_data.general import Generated, Published
from pred_model.tiling import Tiling
from pred_signals import Focus

SIGNALS = "signals"  # names the corpus among a preset's general sets


@dataclass(frozen=True)
class Stage:
    name: str
    kind: str  # an `Objective`: "truth", "letters", "answers", "mixture", or one from a plugin
    encoders: tuple[str, ...]  # those that learn; in an "answers" stage the others run once, and their output is kept
    # Of each task's training signals; or by task, where "" stands for all that are not named. Past 1 lie more
    # simulated signals, but no stored ones.
    part: tuple[float, float] | Mapping[str, tuple[float, float]] = (0.0, 1.0)
    epochs: float = 1
    batch_size: int = 32
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    examples: str = ""  # a later stage, whose examples this one learns from too, so that they are made once
    only: tuple[str, ...] = ()  # the tasks that it takes of those examples, if not all
    views_alone: float = 0.0  # in an "answers" stage: the share of rows that show only views, some of them zero-filled
    accumulation: int = 1  # batches of each rank to a step
    encoder_learning_rate: float | None = None  # if it is not `learning_rate`
    beta2: float = 0.98
    warmup: float = 0.03  # share of the steps
    max_steps: int | None = None  # instead of `epochs`
    save_steps: int = 1_000
    log_steps: int = 100
    # The rest is for "mixture" stages.
    data: str = SIGNALS  # or one of the preset's general sets
    replay: Mapping[str, float] = field(default_factory=dict)  # the shares of general sets that are mixed in
    decoder: bool = True  # whether it learns
    lora: int = 0  # the rank of adapters that learn in the decoder's place, and are merged into it at the end
    tiling: Tiling = Tiling()  # noqa: RUF009 (it is frozen)
    max_tokens: int | None = None
    shared: bool = True  # all questions about a signal are one row of a batch; otherwise each is a row
    routes: float = 0.1  # questions to route that ride along with each signal
    checkpointing: bool = False  # recompute activations, to save memory
    eval_steps: int = 1_000  # between measurements of the loss on held-out rows
    eval_rows: int = 64  # of the signals, and of each general set that the model has seen

    def signals(self, corpus: Corpus) -> dict[str, range]:
        """The training signals that it takes, by task."""
        parts = self.part if isinstance(self.part, Mapping) else {"": self.part}
        taken = {}
        for task, size in corpus.sizes.items() if self.data == SIGNALS else ():
            start, stop = (round(share * size["train"]) for share in parts.get(task, parts.get("", (0, 0))))
            taken[task] = range(start, min(stop, size["train"]) if corpus.stores_of(task) else stop)
        return taken

    @property
    def general(self) -> dict[str, float]:
        """The shares of the general sets that it takes."""
        shares = {**self.replay, self.data: 1.0}
        return {name: share for name, share in shares.items() if share and name != SIGNALS}


@dataclass(frozen=True)
class Preset:
    """`pretrained`, in the decoder's or an encoder's settings, names a folder or a hub model to start from."""

    corpus: Corpus
    encoders: Mapping[str, Mapping[str, Any]]  # each one's config, by registered name
    decoder: Mapping[str, Any]  # `model_type`, and that causal LM's settings
    vocabulary: int  # tokens that a new decoder's tokenizer learns from the corpus, the 256 bytes included
    stages: tuple[Stage, ...]
    focus: Focus = Focus()  # noqa: RUF009 (it is frozen)
    seed: int = 0
    lettered: bool = True  # the decoder learns to write a choice's letter; otherwise its open answers rank the choices
    serves: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # an encoder's tasks, if it is not for all
    general: Mapping[str, Generated | Published] = field(default_factory=dict)
    # "mixed" computes in bfloat16 where the hardware has it; "bfloat16" also keeps the weights in it.
    precision: Literal["float32", "mixed", "bfloat16"] = "mixed"
    ranks: int = 1  # that its batch sizes are meant for
    zero: Mapping[str, Any] = field(default_factory=dict)  # more of DeepSpeed's `zero_optimization`
