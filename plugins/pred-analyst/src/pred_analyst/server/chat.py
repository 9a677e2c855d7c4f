"""OpenAI's chat completions. A message holds text, and pictures or a recording as data, never as an address."""

import base64
import io
import json
import threading
import time
import uuid
from dataclasses import asdict
from typing import Annotated, Any, Literal

from flask import Blueprint, Response, jsonify, request
from PIL import Image
from pydantic import BaseModel, Field, FiniteFloat

from pred_data import Answer, Model, Request
from pred_signals import PredError

from .uploads import uploaded

MAX_PIXELS = 50_000_000  # in all the pictures of a request
MAX_PARTS = 64  # of a message


class _Text(BaseModel):
    type: Literal["text"]
    text: str


class _Picture(BaseModel):
    class Address(BaseModel):
        url: str

    type: Literal["image_url"]
    image_url: Address


class _File(BaseModel):
    class Content(BaseModel):
        filename: str
        file_data: str

    type: Literal["file"]
    file: Content


_Part = Annotated[_Text | _Picture | _File, Field(discriminator="type")]


class _Message(BaseModel):
    role: str
    content: Annotated[list[_Part], Field(max_length=MAX_PARTS)] | str | None = None

    @property
    def parts(self) -> list[_Part]:
        return [_Text(type="text", text=self.content)] if isinstance(self.content, str) else self.content or []

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if isinstance(part, _Text))


class _Options(BaseModel, extra="forbid"):
    """A `Request`'s fields, and how to read the recording."""

    task: str | None = None
    choices: list[str] = []
    classes: list[str] = []
    views: list[str] | None = None
    offset_hz: FiniteFloat | None = None
    bandwidth_hz: FiniteFloat | None = None
    rate: float | str | None = None
    freq: float | str | None = None
    format: str | None = None
    origin: tuple[FiniteFloat, FiniteFloat] = (0, 0)  # a cut's `start_s` and `offset_hz` in its recording


class _Chat(BaseModel):
    """Sampling settings are let through and unused: a model gives its likeliest answer."""

    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = False
    n: Literal[1] | None = 1
    pred: _Options = _Options()


def chat_routes(model: Model, name: str, limit_mb: int) -> Blueprint:
    routes = Blueprint("chat", __name__, url_prefix="/v1")
    one_at_a_time = threading.Lock()  # which bounds the memory; a large body waits on disk

    @routes.get("/models")
    def models() -> dict[str, Any]:
        return {"object": "list", "data": [{"id": name, "object": "model", "created": 0, "owned_by": "pred"}]}

    @routes.post("/chat/completions")
    def completions() -> Response:
        with one_at_a_time:
            chat = _Chat.model_validate_json(request.get_data(cache=False))
            answer = _answer(chat, model, limit_mb)
        message = {"role": "assistant", "content": answer.text}
        reply = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": name,
            "pred": asdict(answer),
        }
        choice = {"index": 0, "finish_reason": "stop"}
        if not chat.stream:
            return jsonify(reply | {"object": "chat.completion", "choices": [choice | {"message": message}]})
        chunk = reply | {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
        return Response(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", mimetype="text/event-stream")

    return routes


def _answer(chat: _Chat, model: Model, limit_mb: int) -> Answer:
    """The last message asks about the latest recording. Without one, all the messages make one general question."""
    pictures = [part.image_url.url for each in chat.messages for part in each.parts if isinstance(part, _Picture)]
    attached = [[part.file for part in each.parts if isinstance(part, _File)] for each in chat.messages]
    reading = chat.pred.model_dump(include={"rate", "freq", "format"})
    options = chat.pred.model_dump(exclude={*reading, "origin"})
    options["images"] = _images(pictures)
    if not (files := next(filter(None, reversed(attached)), None)):
        question = "\n".join(filter(None, (message.text for message in chat.messages)))
        return model.answer([Request(None, question, **options)])[0]
    with uploaded([(each.filename, _decoded(each.file_data)) for each in files], reading, limit_mb) as signal:
        signal.start_s, signal.offset_hz = chat.pred.origin
        return model.answer([Request(signal, chat.messages[-1].text or None, **options)])[0]


def _images(addresses: list[str]) -> list[Image.Image]:
    images, pixels = [], 0
    for address in addresses:
        if not address.startswith("data:"):
            raise PredError("this server opens no URL or path; send the picture as a base64 data URL")
        try:
            image = Image.open(_decoded(address), formats=["PNG", "JPEG", "WEBP", "GIF"])
            if (pixels := pixels + image.width * image.height) > MAX_PIXELS:
                raise Image.DecompressionBombError
            images.append(image.convert("RGB"))
        except Image.DecompressionBombError:
            raise PredError(f"the pictures have over {MAX_PIXELS:,} pixels in all; reduce them") from None
        except (OSError, ValueError, SyntaxError):
            raise PredError("a picture is damaged, or is not PNG, JPEG, WebP or GIF") from None
    return images


def _decoded(data: str) -> io.BytesIO:
    try:
        return io.BytesIO(base64.b64decode("".join(data.rpartition(",")[2].split()), validate=True))
    except ValueError:
        raise PredError("a picture or file is not base64; send its bytes, encoded so") from None
