"""Any server that speaks OpenAI's chat completions, as `openai:NAME@URL,setting=value,...`."""

import base64
import io
import json
import os
import random
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import httpx2
from PIL.Image import Image

from pred_data import Answer, Request
from pred_data.outsiders import Prompt, present, split_settings
from pred_signals import PredError

MAX_WAIT_S = 300  # a server that asks for more has run out of quota
MAX_REPLY = 1 << 22  # bytes

_CLIENT = {"concurrency": 4, "timeout_s": 120, "retries": 5, "backoff_s": 1}
_SENT = ("temperature", "top_p", "seed", "max_tokens", "max_completion_tokens", "reasoning_effort")
_FATAL = {401: "check the key", 403: "check the key", 404: "check the model's name, and that the URL ends in /v1"}


class _Failure(Exception):
    """One try came to nothing."""

    def __init__(self, cause: str, may_pass: bool = True) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


class Endpoint:
    def __init__(self, place: str) -> None:
        address, settings = split_settings(place, [*_CLIENT, *_SENT, "key_env"])
        name, _, url = address.partition("@http")
        self.url = (f"http{url}" if url else os.environ.get("OPENAI_BASE_URL", "")).rstrip("/")
        _check_url(self.url)
        self.settings = {key: settings.get(key, default) for key, default in _CLIENT.items()}
        for key, value in self.settings.items():
            if not isinstance(value, int | float) or not (0 if key == "retries" else 1e-3) <= value <= 1e5:
                raise PredError(f"the endpoint's {key} must be a positive number, not {value!r}")
        sent = {"temperature": 0} | {key: settings[key] for key in _SENT if key in settings}
        self._body = {"model": name} | {key: value for key, value in sent.items() if value is not None}
        self.identity = ",".join([f"openai:{name}@{self.url}", *(f"{key}={json.dumps(sent[key])}" for key in sent)])
        self._workers = max(1, int(self.settings["concurrency"]))
        self.batch_size = 4 * self._workers
        self._key = os.environ.get(str(settings.get("key_env", "OPENAI_API_KEY")), "").strip()
        if not (self._key.isascii() and self._key.isprintable()) or ("key_env" in settings and not self._key):
            raise PredError("the endpoint's key is unset, or is not plain text; check its environment variable")
        self._has_answered, self._not_before = False, 0.0  # a rate limit holds every thread back

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        limits, stopped = httpx2.Limits(max_connections=self._workers), threading.Event()
        with httpx2.Client(headers=headers, timeout=self.settings["timeout_s"], limits=limits) as client:
            pool = ThreadPoolExecutor(self._workers)
            try:
                futures = [pool.submit(self._ask, client, present(request), stopped) for request in requests]
                return [future.result() for future in futures]
            finally:
                stopped.set()
                pool.shutdown(wait=False, cancel_futures=True)

    def _ask(self, client: httpx2.Client, prompt: Prompt, stopped: threading.Event) -> Answer:
        content = [*map(_picture, prompt.images), {"type": "text", "text": prompt.text}]
        body = json.dumps(self._body | {"messages": [{"role": "user", "content": content}]}).encode()
        cause, earliest = "", 0.0
        for attempt in range(int(self.settings["retries"]) + 1):
            while (wait_s := max(earliest, self._not_before) - time.monotonic()) > 0 and not stopped.wait(wait_s):
                pass
            if stopped.is_set():
                break
            try:
                return prompt.reply(self._hidden(self._post(client, body)))
            except _Failure as failure:
                cause = str(failure)
                if not failure.may_pass:
                    break
            earliest = time.monotonic() + min(60, self.settings["backoff_s"] * 2 ** min(attempt, 20)) * random.uniform(
                1, 1.25
            )
        return prompt.failure(cause)

    def _post(self, client: httpx2.Client, body: bytes) -> str:
        """The reply's text. The time-out covers the whole reply, so a server that trickles is given up too."""
        deadline, received = time.monotonic() + self.settings["timeout_s"], bytearray()
        url, headers = f"{self.url}/chat/completions", {"Content-Type": "application/json"}
        try:
            with client.stream("POST", url, content=body, headers=headers) as response:
                self._has_answered = True
                for chunk in response.iter_bytes():
                    received += chunk
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("")
                    if len(received) > MAX_REPLY:
                        raise _Failure(f"a reply of over {MAX_REPLY:,} bytes", may_pass=False)
        except httpx2.TimeoutException as error:
            raise _Failure(f"no reply in {self.settings['timeout_s']:g} s") from error
        except httpx2.HTTPError as error:
            if isinstance(error, httpx2.ConnectError) and not self._has_answered:
                raise PredError(
                    f"{self.url} cannot be reached ({error}); start the server, or correct the URL"
                ) from None
            raise _Failure(self._hidden(repr(error))) from error
        if response.status_code != 200:
            self._refused(response, " ".join(self._hidden(received.decode(errors="replace")).split())[:200])
        return _text(bytes(received))

    def _refused(self, response: httpx2.Response, said: str) -> None:
        status, wait_s = response.status_code, _retry_after(response.headers)
        cause = f"HTTP {status} {said.encode('unicode_escape').decode()}".strip()
        if status in _FATAL or response.is_redirect:
            raise PredError(
                f"{self.url} refused with {cause}; {_FATAL.get(status, 'give the URL that it redirects to')}"
            )
        if wait_s > MAX_WAIT_S:
            raise PredError(f"{self.url} asks to wait {wait_s:,.0f} s ({cause}); the same command goes on from here")
        self._not_before = max(self._not_before, time.monotonic() + wait_s)
        raise _Failure(cause, may_pass=status in (408, 409, 429) or status >= 500)

    def _hidden(self, text: str) -> str:
        """Servers echo a key that they refuse. One under eight characters is a placeholder, and may be a word."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _check_url(url: str) -> None:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.username or parts.password or parts.query:
            raise PredError("an endpoint's URL is kept in the results; take the key out, and set OPENAI_API_KEY")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return
    raise PredError("name the endpoint's model and URL, as in openai:NAME@http://127.0.0.1:8000/v1")


def _picture(image: Image) -> dict[str, Any]:
    image.save(png := io.BytesIO(), "PNG", compress_level=3)
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"},
    }


def _text(reply: bytes) -> str:
    try:
        choice = json.loads(reply)["choices"][0]
        content = choice["message"].get("content") or choice["message"].get("refusal") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise _Failure("a reply that is not a chat completion" if reply.strip() else "an empty reply") from error
    if not text.strip():
        is_cut = choice.get("finish_reason") == "length"
        raise _Failure("the token limit was reached before any text" if is_cut else "an empty reply", not is_cut)
    return text


def _retry_after(headers: httpx2.Headers) -> float:
    """Seconds; the header holds those, or a date."""
    with suppress(ValueError, KeyError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(ValueError, KeyError):
        return float(headers["retry-after"])
    with suppress(ValueError, KeyError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0
