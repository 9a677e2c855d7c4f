"""What pred-train registers."""

from pred_signals import hookimpl


@hookimpl
def register_presets() -> dict[str, str]:
    return {name: f"pred_train.presets:{name.upper()}" for name in ("paper", "small", "tiny")}


@hookimpl
def register_stages() -> dict[str, str]:
    return {
        "truth": "pred_train.truth:LearnTruth",
        "letters": "pred_train.lettering:LearnLetters",
        "answers": "pred_train.answers:LearnAnswers",
    }


@hookimpl
def register_commands() -> dict[str, str]:
    return {"train": "pred_train.command:train"}
