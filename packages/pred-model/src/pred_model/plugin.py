"""What pred-model registers."""

from pred_signals import hookimpl


@hookimpl
def register_encoders() -> dict[str, str]:
    return {"siglip": "pred_model.vision:SiglipEncoder"}


@hookimpl
def register_model_loaders() -> dict[str, str]:
    return {
        "checkpoint": "pred_model.checkpoint:load_checkpoint",
        "transformers": "pred_model.image_text:ImageTextModel",
    }


@hookimpl
def register_commands() -> dict[str, str]:
    return {"ask": "pred_model.command:ask"}
