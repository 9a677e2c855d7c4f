"""PReD's workbench for whole recordings and a user's own transmitters."""

import lazy_loader

from pred_signals import hookimpl

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)  # its __dir__ would hide the hook from pluggy


@hookimpl
def register_model_loaders() -> dict[str, str]:
    return {"served": "pred_analyst.served:Served"}


@hookimpl
def register_commands() -> dict[str, str]:
    return {
        "analyze": "pred_analyst.command:analyze",
        "enroll": "pred_analyst.enroll:enroll",
        "serve": "pred_analyst.serve:serve",
    }
