"""Several runs in one launch of two ranks, since a launch is slow. The last one kills both ranks."""

import gc
import json
import os
import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path

from pred_model import PredModel
from pred_train import overriding, ranks, train, trainer
from pred_train.presets import TINY

PRESET = overriding.from_file(TINY, Path(__file__).with_name("zero.toml"))
LORA = overriding.with_stages(overriding.only(PRESET, ["signals"]), lora=2, encoders=(), shared=False)


def align(folder):
    """From a decoder in a folder, as the paper's is from the hub: untied, and with a boundary of the network's own."""
    return replace(overriding.only(PRESET, ["align"]), decoder={"pretrained": str(folder / "decoder")})


if __name__ == "__main__":
    folder, seen, step = Path(sys.argv[1]), [], trainer.StageTrainer.training_step

    def watched(self, model, inputs, *more):
        """Notes each batch's tokens of pictures, and whether the largest weight is sharded."""
        pictures = (inputs["input_ids"] == self.model.config.placeholders["siglip"]).sum().item()
        seen.append([pictures, self.model.decoder.get_input_embeddings().weight.numel()])
        place = Path(self.args.output_dir).parent.name, self.stage.name, self.state.global_step
        if place == ("lora.partial", "signals", 3) and ranks.is_first():  # as a kill would leave it
            shutil.copytree(folder / "lora.partial", folder / "resumed.partial", dirs_exist_ok=True)
        if place == ("killed.partial", "multi", 3):
            os.kill(os.getpid(), signal.SIGKILL)
        return step(self, model, inputs, *more)

    trainer.StageTrainer.training_step = watched
    train(PRESET, folder / "whole")
    gc.collect()
    alive = sum(type(each) is PredModel for each in gc.get_objects())
    (folder / f"rank{os.environ['RANK']}.json").write_text(json.dumps({"batches": seen, "alive": alive}))
    train(align(folder), folder / "align")
    train(LORA, folder / "lora", start=folder / "align")
    train(LORA, folder / "resumed", start=folder / "align")
    train(replace(LORA, precision="bfloat16"), folder / "half", start=folder / "align")
    train(PRESET, folder / "killed")
