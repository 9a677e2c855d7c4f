"""`pred serve`: its page in Chromium, its endpoint through OpenAI's client, and whom it lets in."""

import base64
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import openai
import pytest
import soundfile
from PIL import Image
from scipy.io import savemat
from selenium import webdriver
from selenium.webdriver.support.ui import WebDriverWait

from pred_analyst.server import create_app
from pred_data import Answer, Request, load_model
from pred_signals import PredError, Signal, save, simulate

TOKEN = "a-long-test-token"
QUESTION = "What modulation is this?"


@pytest.fixture(scope="module")
def address():
    command = [shutil.which("pred", path=Path(sys.executable).parent), "serve", "--port", "0", "--token", TOKEN]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture
def client(address):
    with openai.OpenAI(base_url=f"{address}/v1", api_key=TOKEN, max_retries=0) as client:
        yield client


@pytest.fixture(scope="module")
def browser(program):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    quiet = "gpu", "quic", "background-networking", "component-update", "sync", "dev-shm-usage"
    for flag in "--headless", "--no-first-run", "--window-size=1280,1100", *(f"--disable-{each}" for each in quiet):
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def local(scripted):
    """A server without a token, in this process."""
    return create_app(scripted(mr=("QPSK", 0.9)), max_upload_mb=1).test_client()


def shown(browser, selector, text=""):
    def matches(_):
        found = browser.find_elements("css selector", selector)
        return [each for each in found if each.is_displayed() and text in each.text]

    return WebDriverWait(browser, 120).until(matches)


def attached(kind):
    data = base64.b64encode(simulate(kind, 4096, snr_db=20, seed=0).samples.tobytes()).decode()
    return {"type": "file", "file": {"filename": "x_1Msps.cf32", "file_data": f"data:;base64,{data}"}}


def asking(*parts):
    return {"model": "nano", "messages": [{"role": "user", "content": [*parts, {"type": "text", "text": QUESTION}]}]}


def picture(url):
    return {"type": "image_url", "image_url": {"url": url}}


def test_choose_a_recording_pick_a_signal_and_ask(browser, address, recording, tmp_path):
    browser.get(f"{address}/#token={TOKEN}")
    shown(browser, "#files")[0].send_keys(str(shutil.copy(recording, tmp_path / "<b>bold_1000k.cu8")))
    rows = shown(browser, "tbody tr")
    assert len(rows) == len(shown(browser, "svg .boxes")) == 2
    assert not browser.find_elements("css selector", "#result b")
    rows[1].click()
    assert "symbol rate 20 kBd" in shown(browser, "article")[0].text
    assert [view.get_property("naturalWidth") for view in shown(browser, "article img")] == [288] * 4
    shown(browser, "#question")[0].send_keys(f"{QUESTION}\n")
    assert shown(browser, "dd", "confidence")[0].text.startswith("CPFSK")
    shown(browser, "#question")[0].send_keys("<i>Hello</i>\n")
    assert shown(browser, "dt", "<i>Hello</i>")
    fetched = browser.execute_script("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert all(name.startswith(address) for name in fetched)


def test_drop_a_file_that_needs_its_rate(browser, address, recording):
    browser.get("about:blank")
    browser.get(f"{address}/#token={TOKEN}")
    drop = """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(atob(arguments[0]), (c) => c.charCodeAt(0))], "plain.cu8"));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer }));"""
    browser.execute_script(drop, base64.b64encode(recording.read_bytes()).decode())
    assert "rate" in shown(browser, "#status.error")[0].text
    shown(browser, "[name=rate]")[0].send_keys("1M\n")
    assert "+200 kHz" in shown(browser, "tbody tr")[0].text


def test_eight_requests_at_once_each_get_their_own_answer(client):
    kinds = ["BPSK", "QPSK", "8PSK", "OOK", "OFDM", "CSS", "4FSK", "PAM4"]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda kind: client.chat.completions.create(**asking(attached(kind))), kinds))
    alone = [client.chat.completions.create(**asking(attached(kind))).pred["value"] for kind in kinds]
    assert [reply.pred["value"] for reply in replies] == alone
    assert len(set(alone)) == 8
    assert all(reply.pred["value"] in reply.choices[0].message.content for reply in replies)


def test_streaming_options_and_the_list_of_models(client):
    assert [each.id for each in client.models.list()] == ["nano"]
    options = {"pred": {"task": "mr", "choices": ["OOK", "QPSK"]}}
    (chunk,) = client.chat.completions.create(**asking(attached("QPSK")), stream=True, extra_body=options)
    assert (chunk.pred["value"], chunk.choices[0].finish_reason) == ("QPSK", "stop")


def test_pictures_reach_the_model(client):
    Image.new("RGB", (8, 8)).save(png := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    assert "general questions" in client.chat.completions.create(**asking(picture(url))).choices[0].message.content


def test_the_token_is_needed(client):
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="another-long-token").models.list()


def test_a_served_model_answers_as_the_local_one(address, model, monkeypatch):
    served, signal = load_model(f"served:{address}/v1"), simulate("QAM16", 2048, snr_db=15, seed=3)
    cut = Signal(signal.samples, signal.sample_rate, start_s=2.0, offset_hz=50e3)
    requests = [Request(signal, QUESTION), Request(cut, task="mr", choices=["BPSK", "QAM16"])]
    with pytest.raises(PredError, match="token"):
        served.answer(requests)
    monkeypatch.setenv("PRED_TOKEN", TOKEN)
    for remote, own in zip(served.answer(requests), model.answer(requests), strict=True):
        assert (remote.text, remote.value, remote.span) == (own.text, own.value, own.span)
        assert remote.confidence == pytest.approx(own.confidence, abs=1e-3)


def test_pred_eval_scores_a_served_model(address, pred, tmp_path):
    options = "--task", "mr", "--limit", 2, "--out", tmp_path / "run", "--json"
    result = pred("eval", "--model", f"served:{address}/v1", *options, env=os.environ | {"PRED_TOKEN": TOKEN})
    assert json.loads(result.stdout)["tasks"]["mr"]["open"]["unparsed"] == 0


def test_it_will_not_listen_abroad_without_a_good_token(refusal):
    assert "PRED_TOKEN" in refusal("serve", "--host", "0.0.0.0")
    assert "16" in refusal("serve", "--token", "short")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refusal("serve", "--port", taken.getsockname()[1])


def test_without_a_token_only_its_own_page_may_ask(local):
    assert local.get("/v1/models").status_code == 200
    assert local.get("/v1/models", headers={"Origin": "http://localhost"}).status_code == 200
    assert local.get("/v1/models", headers={"Origin": "http://site.invalid"}).status_code == 403
    assert local.get("/v1/models", headers={"Host": "site.invalid"}).status_code == 403


def test_no_path_or_url_of_a_request_is_opened(local, scene, tmp_path):
    Image.new("RGB", (8, 8)).save(path := tmp_path / "private.png")
    with socket.create_server(("127.0.0.1", 0)) as bait:
        for url in str(path), path.as_uri(), f"http://127.0.0.1:{bait.getsockname()[1]}/private.png":
            assert "opens no URL" in local.post("/v1/chat/completions", json=asking(picture(url))).text
        bait.setblocking(False)
        with pytest.raises(BlockingIOError):
            bait.accept()

    save(scene.signal, meta := tmp_path / "private.sigmf-meta")
    metadata = json.loads(meta.read_text())
    metadata["global"]["core:dataset"] = str(meta.with_suffix(".sigmf-data"))
    reply = local.post("/recordings", data={"file": (io.BytesIO(json.dumps(metadata).encode()), "x.sigmf-meta")})
    assert (reply.status_code, "dataset" in reply.text) == (400, True)
    reply = local.post("/recordings", data={"file": (io.BytesIO(bytes(range(200))), str(tmp_path / "made_1000k.cu8"))})
    assert (reply.status_code, (tmp_path / "made_1000k.cu8").exists()) == (200, False)


def test_a_sigmf_pair_is_uploaded_together(local, scene, tmp_path):
    save(scene.signal, tmp_path / "pair.sigmf-meta")
    files = [(io.BytesIO(path.read_bytes()), path.name) for path in tmp_path.iterdir()]
    assert [each["bursts"] for each in local.post("/recordings", data={"file": files}).json["groups"]] == [3, 1]


@pytest.mark.parametrize(
    ("content", "name", "status", "cause"),
    [(2 << 20, "x_1000k.cu8", 413, "--max-upload"), (100, "x.sigmf.gz", 400, "unpack"), (0, "x.wav", 400, "x.wav")],
)
def test_a_bad_upload_is_refused_with_its_cause(local, content, name, status, cause):
    reply = local.post("/recordings", data={"file": (io.BytesIO(bytes(content)), name)})
    assert reply.status_code == status
    assert cause in reply.json["error"]["message"]


def write_packed(path, length):
    """Samples that shrink to next to nothing."""
    samples = np.resize([0.5, 0.5j], length)
    if path.stem == "classic":
        savemat(path, {"fs": 1e6, "iq": samples}, do_compression=True)
    elif path.stem == "hdf5":
        with h5py.File(path, "w", userblock_size=512) as file:
            file.create_dataset("iq", data=samples, compression="gzip")
    else:
        soundfile.write(path, np.full((length, 2), 0.5), 48_000, format="FLAC")


@pytest.mark.parametrize("name", ["classic.mat", "hdf5.mat", "flac.wav"])
@pytest.mark.parametrize(("length", "status"), [(5000, 200), (600_000, 400)])
def test_the_limit_holds_for_what_an_upload_unpacks_to(local, tmp_path, name, length, status):
    write_packed(path := tmp_path / name, length)
    reply = local.post("/recordings", data={"file": (io.BytesIO(path.read_bytes()), name), "rate": "1M"})
    assert (reply.status_code, "unpacks to over 1 MB" in reply.text) == (status, status == 400)


@pytest.mark.parametrize(("kind", "status"), [("sigmf", 200), ("sigmf.gz", 400), ("sigmf.xz", 400), ("sigmf.zip", 400)])
def test_a_compressed_archive_is_known_under_any_name(local, tmp_path, kind, status):
    save(simulate("QPSK", 4096, snr_db=20, seed=0), path := tmp_path / f"x.{kind}")
    reply = local.post("/recordings", data={"file": (io.BytesIO(path.read_bytes()), "x.sigmf")})
    assert (reply.status_code, "unpack it" in reply.text) == (status, status == 400)


@pytest.mark.parametrize(
    ("task", "status", "text", "value", "said"),
    [
        ("spe", "answered", "<pulses>count 4</pulses>", {"count": 4}, "count 4. Looked at"),
        ("spe", "answered", "", {"pulse_width_s": 2e-6, "period_s": None, "count": 1}, "pulse width 2 us, count 1."),
        ("ajsd", "answered", "A tone at +5%.", {"action": "notch"}, "A tone at +5%. Looked at"),
        ("pr", "unparsed", "<protocol>", None, "Unable to answer."),
    ],
)
def test_the_page_words_each_kind_of_answer(scripted, recording, task, status, text, value, said):
    client = create_app(model := scripted()).test_client()
    key = client.post("/recordings", data={"file": (io.BytesIO(recording.read_bytes()), recording.name)}).json["id"]
    model.answer = lambda requests: [Answer(text, value, task, status, 0.5, requests[0].signal.span)]
    assert (
        client.post(f"/recordings/{key}/questions", json={"signal": 1, "question": "?"}).json["said"].startswith(said)
    )


@pytest.mark.parametrize(
    "body",
    [
        *["{", "[" * 5000, "{}", '{"messages": []}'],
        json.dumps(asking({"type": "audio"})),
        json.dumps(asking(picture("data:image/png;base64,AAAA"))),
        json.dumps(asking({"type": "file", "file": {"filename": "x.cu8", "file_data": "not base64!"}})),
        json.dumps(asking(attached("QPSK")) | {"pred": {"rate": "fast"}}),
    ],
    ids=range(8),
)
def test_a_bad_request_gets_openais_error(local, body):
    reply = local.post("/v1/chat/completions", data=body)
    assert (reply.status_code, reply.json["error"]["type"]) == (400, "invalid_request_error")
