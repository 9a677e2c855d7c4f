"""A new plugin's package, from the templates beside this file."""

import keyword
import re
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import NamedTuple

from .atomic import atomic, check_free
from .errors import PredError
from .registry import entries

_TEMPLATES = Path(__file__).with_name("templates")


class Kind(NamedTuple):
    target: str  # what its template defines
    needs: tuple[str, ...]  # the first is PReD's
    usage: tuple[str, ...]


KINDS = {
    "task": Kind(
        "Side",
        ("pred-data", "numpy"),
        ("pred data build --preset tiny --task {} --out corpus", "pred train --preset tiny --data corpus --out model"),
    ),
    "view": Kind(
        "histogram",
        ("pred-signals", "numpy"),
        ("pred simulate QAM16 --out x.sigmf-meta", "pred render x.sigmf-meta --view {} --out views"),
    ),
    "encoder": Kind(
        "Amplitudes", ("pred-model", "numpy", "torch"), ("pred train --preset tiny --encoder {} --out model",)
    ),
    "jammer": Kind("siren", ("pred-signals", "numpy"), ("pred simulate jammer:{} --out x.sigmf-meta",)),
}


def write_plugin(name: str, kind: str) -> None:
    """Into the new folder `name`. The package and the thing that it registers both get that name."""
    module, (target, (sibling, *libraries), usage) = _module_of(name), KINDS[kind]
    if owner := entries(f"{kind}s").get(name):
        raise PredError(f"{owner.plugin} already has a {kind} named {name}; choose another name")
    check_free(Path(name))
    release = version("pred-signals")  # the sibling may not be installed yet
    values = {
        "dependencies": ", ".join(f'"{each}"' for each in (f"{sibling}~={release}", *libraries)),
        "usage": "\n".join(usage).format(name),
    }
    folders = {
        "": ("pyproject.toml", "README.md"),
        f"src/{module}": ("__init__.py", f"{kind}.py"),
        "tests": (f"test_{kind}.py",),
    }
    with atomic(name) as draft:
        for folder, files in folders.items():
            (draft / folder).mkdir(parents=True)
            for file in files:
                template = Template((_TEMPLATES / f"{file}.txt").read_text("utf-8"))
                text = template.substitute(values, name=name, module=module, kind=kind, target=target)
                (draft / folder / file).write_text(text, "utf-8")


def _module_of(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z]([-_]?[A-Za-z0-9]){0,63}", name):
        raise PredError(f"{name!r} cannot name a package; use letters, digits and hyphens, as in my-plugin")
    module = name.lower().replace("-", "_")
    if keyword.iskeyword(module) or getattr(find_spec(module), "origin", None):
        raise PredError(f"Python already has a module or a keyword named {module}; choose another name")
    return module
