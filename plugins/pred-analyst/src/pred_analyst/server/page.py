"""The web page: analyse an upload, then answer questions about its signals."""

import re
import secrets
import threading
from dataclasses import asdict
from importlib.resources import files
from typing import Any

from flask import Blueprint, Response, abort, request
from pydantic import BaseModel

from pred_data import Answer, Model, Request
from pred_data.formats import UNABLE
from pred_model.gallery import Gallery
from pred_signals import Signal
from pred_signals.commands.failures import printable
from pred_signals.files.quantities import rounded

from ..analysis import analyze
from ..report import section, templates
from ..wording import stretch
from .uploads import uploaded

KEPT = 16  # recordings, of which only the signals' specimens stay in memory


class _Question(BaseModel):
    signal: int
    question: str


def page_routes(model: Model, gallery: Gallery | None, limit_mb: int) -> Blueprint:
    routes = Blueprint("page", __name__)
    specimens: dict[str, dict[int, Signal | None]] = {}
    one_at_a_time = threading.Lock()  # which bounds the memory

    @routes.get("/")
    def page() -> str:
        return templates.get_template("page.html").render(limit_mb=limit_mb)

    @routes.get("/page.js")
    def script() -> Response:
        return Response((files("pred_analyst") / "pages/page.js").read_bytes(), mimetype="text/javascript")

    @routes.post("/recordings")
    def upload() -> dict[str, Any]:
        given = [(file.filename or "", file.stream) for file in request.files.getlist("file")]
        key = secrets.token_urlsafe()
        with one_at_a_time, uploaded(given, request.form, limit_mb) as signal:
            analysis = analyze(signal, model, gallery)
            specimens[key] = {number: group.specimen for number, group in enumerate(analysis.groups, 1)}
            if len(specimens) > KEPT:
                del specimens[next(iter(specimens))]
        name = printable(max(name for name, _ in given))
        return {"id": key, "html": section(name, analysis), "groups": analysis.summaries()}

    @routes.post("/recordings/<key>/questions")
    def ask(key: str) -> dict[str, Any]:
        asked = _Question.model_validate_json(request.get_data())
        if (specimen := specimens.get(key, {}).get(asked.signal)) is None:
            abort(404, "the server no longer holds this signal; analyse the recording again")
        answer = model.answer([Request(specimen, asked.question)])[0]
        return asdict(answer) | {"said": _said(answer)}

    return routes


def _said(answer: Answer) -> str:
    words = re.sub(r"</?\w+>", "", answer.text).strip()
    if answer.status != "answered":
        return words if words.startswith(UNABLE) else f"{UNABLE}."
    if isinstance(answer.value, dict) and any(name.endswith("_s") for name in answer.value):  # its text gives shares
        words = ", ".join(
            f"{name[:-2].replace('_', ' ')} {rounded(value, 's')}" if name.endswith("_s") else f"{name} {value}"
            for name, value in answer.value.items()
            if value is not None
        )
    if answer.span and answer.task in ("ssd", "spe", "ajsd"):
        words = f"{words.removesuffix('.')}. Looked at {stretch(answer.span)}"
    return f"{words} (confidence {min(answer.confidence, 0.99):.0%})"
