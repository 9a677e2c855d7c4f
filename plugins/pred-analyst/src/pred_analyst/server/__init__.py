"""The web page and the chat endpoint, as one WSGI application, and who may use it."""

import hmac
import threading
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from pred_data import Answer, Model, Request
from pred_model.gallery import Gallery, WithGallery
from pred_signals import PredError

from ..serve import MAX_UPLOAD_MB, is_loopback
from .chat import chat_routes
from .page import page_routes

_POLICY = "default-src 'self'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'; form-action 'none'"


class _InTurn:
    """A model that many threads may ask."""

    def __init__(self, model: Model) -> None:
        self._model, self._lock = model, threading.Lock()

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        with self._lock:
            return self._model.answer(requests)


def create_app(
    model: Model,
    name: str = "pred",
    gallery: Gallery | None = None,
    *,
    token: str | None = None,
    max_upload_mb: int = MAX_UPLOAD_MB,
) -> Flask:
    """Without a token, it serves only requests that are addressed to a loopback name, and come from no other site."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = max_upload_mb << 20
    shared = _InTurn(WithGallery(gallery, model) if gallery else model)
    app.register_blueprint(page_routes(shared, gallery, max_upload_mb))
    app.register_blueprint(chat_routes(shared, name, max_upload_mb))

    @app.before_request
    def admit() -> None:
        if token:
            given = request.headers.get("Authorization", "").encode()
            is_blank_page = request.endpoint in ("page.page", "page.script")
            if not is_blank_page and not hmac.compare_digest(given, f"Bearer {token}".encode()):
                abort(401, "give the server's token as the API key, or add #token=... to the page's address")
        elif not is_loopback(urlsplit(request.host_url).hostname or ""):
            abort(403, "without a token, this server answers only at localhost")
        elif request.origin not in (None, request.host_url.rstrip("/")):
            abort(403, "without a token, this server answers only its own page")

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers.update({"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff"})
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[dict[str, Any], int]:
        too_large = f"the upload is over {max_upload_mb} MB; use pred analyze, or serve with a higher --max-upload"
        return _error(too_large if error.code == 413 else error.description or error.name, error.code or 500)

    @app.errorhandler(ValidationError)
    def malformed(error: ValidationError) -> tuple[dict[str, Any], int]:
        fault = max(error.errors(), key=lambda fault: len(fault["loc"]))
        place = ".".join(str(step) for step in fault["loc"] if "[" not in str(step))
        return _error(f"{place or 'the request'}: {fault['msg']}"[:300], 400)

    app.register_error_handler(PredError, lambda error: _error(str(error), 400))
    return app


def _error(message: str, status: int) -> tuple[dict[str, Any], int]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}, status
