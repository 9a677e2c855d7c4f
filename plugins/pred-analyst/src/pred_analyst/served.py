"""The model behind a `pred serve`, as `served:URL`. It is sent the samples, where other endpoints get pictures."""

import base64
import io
import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import httpx2

from pred_data import Answer, Request
from pred_signals import PredError, Span

_TIMEOUT_S = 300


class Served:
    """The token, if the server has one, is in `PRED_TOKEN`."""

    def __init__(self, url: str) -> None:
        if not url.startswith(("http://", "https://")) or "@" in url or "?" in url or not urlsplit(url).hostname:
            raise PredError("name the server as in served:http://127.0.0.1:8000/v1, and put any token in PRED_TOKEN")
        self.url = url.rstrip("/")

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        token = os.environ.get("PRED_TOKEN", "").strip()
        with httpx2.Client(headers={"Authorization": f"Bearer {token}"} if token else {}, timeout=_TIMEOUT_S) as client:
            return [self._ask(client, request) for request in requests]

    def _ask(self, client: httpx2.Client, request: Request) -> Answer:
        try:
            reply = client.post(f"{self.url}/chat/completions", json=_body(request)).json()
            if "error" in reply:
                raise PredError(f"{self.url}: {reply['error']['message']}")
            said = reply["pred"]
            return Answer(**said | {"span": said["span"] and Span(**said["span"])})
        except (httpx2.HTTPError, ValueError, LookupError, TypeError) as error:
            cause = type(error).__name__
            raise PredError(f"{self.url} does not answer as pred serve does ({cause}); check the address") from None


def _body(request: Request) -> dict[str, Any]:
    parts: list[dict[str, Any]] = [{"type": "text", "text": request.question or ""}]
    options = {name: getattr(request, name) for name in ("task", "choices", "classes", "views")}
    if (signal := request.signal) is not None:
        samples = base64.b64encode(signal.samples.astype("<c8").tobytes()).decode()
        parts.append({"type": "file", "file": {"filename": "signal.cf32", "file_data": samples}})
        options |= {"rate": signal.sample_rate, "freq": signal.center_frequency, "bandwidth_hz": request.bandwidth_hz}
        options |= {"offset_hz": request.offset_hz, "origin": (float(signal.start_s), float(signal.offset_hz))}
    for image in request.images:
        image.save(png := io.BytesIO(), "PNG")
        address = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        parts.append({"type": "image_url", "image_url": {"url": address}})
    return {"messages": [{"role": "user", "content": parts}], "pred": options}
