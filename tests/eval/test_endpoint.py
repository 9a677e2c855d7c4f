"""The client of OpenAI-compatible endpoints, against a local server that misbehaves to order."""

import base64
import io
import json
import threading
import time
from contextlib import suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from pred_data import Corpus, Request, load_model
from pred_eval import evaluate
from pred_signals import PredError

pytestmark = pytest.mark.usefixtures("no_charts")

KEY = "sk-made-up-for-this-test"
HELLO = Request(None, "Hello?")


def completion(text, finish_reason="stop"):
    return json.dumps({"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]})


def reply(status=200, body=None, **headers):
    def act(handler):
        data = (completion("B") if body is None else body).encode()
        handler.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()
        handler.wfile.write(data)

    return act


def stall(handler):
    handler.server.closing.wait(20)


def trickle(handler):
    handler.send_response(200)
    handler.end_headers()
    while not handler.server.closing.wait(0.02):
        handler.wfile.write(b" ")


def hang_up(handler):
    pass


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append((time.monotonic(), self.path, self.headers["Authorization"], self.body))
        with suppress(OSError):
            (self.server.script.pop(0) if self.server.script else reply())(self)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """It follows its `script`, and then answers "B"."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.heard, server.closing = [], [], threading.Event()
        server.model = f"openai:vendor/seer@http://127.0.0.1:{server.server_port}/v1,backoff_s=0.005"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def test_a_run_sends_views_keeps_no_key_and_asks_again_what_failed(server, tmp_path, command):
    Corpus({"mr": {"train": 0, "test": 3}}).save(tmp_path / "corpus")
    server.script = [
        reply(400, f"bad {KEY}"),
        reply(body=completion(f"I was sent {KEY}")),
        reply(body=completion("Unable to answer")),
    ]
    arguments = ("--data", tmp_path / "corpus", "--out", tmp_path / "run", "--json")
    with pytest.raises(PredError, match="1 requests failed"):
        command("--model", server.model + ",concurrency=1", *arguments)
    figures = json.loads((tmp_path / "run/results.json").read_text())["tasks"]["mr"]
    assert [[each[key] for key in ("failed", "unable", "unparsed")] for each in figures.values()] == [
        [0, 0, 1],
        [1, 1, 1],
    ]

    _, path, authorisation, body = server.heard[0]
    *pictures, text = body["messages"][0]["content"]
    assert (path, authorisation, body["model"], body["temperature"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        "vendor/seer",
        0,
    )
    assert [
        Image.open(io.BytesIO(base64.b64decode(each["image_url"]["url"].split(",")[1]))).size for each in pictures
    ] == [(384, 384)] * 4
    assert json.dumps(text["text"]) in (tmp_path / "run/answers.jsonl").read_text()
    assert not any(KEY.encode() in file.read_bytes() for file in (tmp_path / "run").rglob("*.*"))

    results = json.loads(command("--model", server.model + ",concurrency=2", *arguments))
    assert (results["tasks"]["mr"]["open"]["failed"], len(server.heard)) == (0, 6 + 1)
    assert "I was sent" in (tmp_path / "run/answers.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (stall, "no reply in 0.3 s"),
        (trickle, "no reply in 0.3 s"),
        (hang_up, "RemoteProtocolError"),
        (reply(429, "slow down"), "HTTP 429 slow down"),
        (reply(503, ""), "HTTP 503"),
        (reply(body=""), "an empty reply"),
        (reply(body=completion("")), "an empty reply"),
        (reply(body=completion(None)), "an empty reply"),
        (reply(body='{"choices": []}'), "not a chat completion"),
        (reply(body="<html>"), "not a chat completion"),
    ],
)
def test_a_fault_is_tried_again_and_then_counted(server, fault, cause):
    server.script = [fault]
    [failed] = load_model(server.model + ",timeout_s=0.3,retries=0").answer([HELLO])
    assert cause in failed.error and failed.value is None
    server.script = [fault]
    [answered] = load_model(server.model + ",timeout_s=0.3").answer([HELLO])
    assert (answered.text, answered.error) == ("B", None)


def test_a_rate_limit_holds_back_every_request(server):
    def slowly(handler):
        time.sleep(0.3)
        reply()(handler)

    server.script = [reply(429, Retry_After="0.8"), slowly]
    assert [each.text for each in load_model(server.model + ",concurrency=2").answer([HELLO] * 4)] == ["B"] * 4
    times = [moment - server.heard[0][0] for moment, *_ in server.heard]
    assert len(times) == 5 and min(times[2:]) >= 0.8


def test_requests_overlap_and_answers_keep_their_order(server):
    meeting = threading.Barrier(3, timeout=10)

    def together(handler):
        meeting.wait()
        reply(body=completion(handler.body["messages"][0]["content"][0]["text"]))(handler)

    server.script = [together] * 6
    answers = load_model(server.model + ",concurrency=3,retries=0").answer([Request(None, each) for each in "abcdef"])
    assert "".join(each.text for each in answers) == "abcdef"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (reply(401, f"wrong key {KEY}"), r"wrong key \[key\]; check the key"),
        (reply(404, ""), "check the model's name"),
        (reply(307, "", Location="/elsewhere"), "redirects"),
        (reply(429, "", Retry_After=formatdate(time.time() + 1e5, usegmt=True)), "asks to wait"),
    ],
)
def test_what_will_not_pass_stops_the_run_at_once(server, fault, cause):
    server.script = [fault]
    with pytest.raises(PredError, match=cause):
        load_model(server.model).answer([HELLO])
    assert len(server.heard) == 1


def test_a_run_stops_when_everything_fails(server, tmp_path):
    server.script = [reply(400, "no pictures here")] * 100
    with pytest.raises(PredError, match=r"8 requests in a row failed \(HTTP 400 no pictures here"):
        evaluate(server.model + ",concurrency=1", Corpus({"spe": {"train": 0, "test": 50}}), tmp_path)


def test_a_server_that_is_gone_and_names_that_are_wrong(server):
    for name, cause in {
        "openai:seer": "name the endpoint's model and URL",
        server.model.replace("//", "//me:secret@"): "take the key out",
        server.model.replace("/v1", "/v1?key=secret"): "take the key out",
        server.model + ",temprature=1": "not a setting",
        server.model + ",concurrency=0": "positive number",
        server.model + ",key_env=PRED_NO_SUCH_KEY": "unset",
    }.items():
        with pytest.raises(PredError, match=cause) as caught:
            load_model(name)
        assert "secret" not in str(caught.value)
    server.shutdown()
    server.server_close()
    with pytest.raises(PredError, match="cannot be reached"):
        load_model(server.model).answer([HELLO])
