const byId = (id) => document.getElementById(id);
let files = [], recording = null, picked = null, latest = 0;

async function post(path, body, headers = {}) {
  const token = location.hash.startsWith("#token=") ? decodeURIComponent(location.hash.slice(7)) : "";
  const response = await fetch(path, { method: "POST", body, headers: { ...headers, Authorization: `Bearer ${token}` } });
  const reply = await response.json().catch(() => ({ error: { message: response.statusText } }));
  if (!response.ok) throw new Error(reply.error.message);
  return reply;
}

function say(text, isError = false) {
  byId("status").textContent = text;
  byId("status").className = isError ? "error" : "quiet";
}

async function analyse() {
  if (!files.length) return say("Choose a recording first.", true);
  const form = new FormData(byId("upload")), turn = ++latest;
  files.forEach((file) => form.append("file", file));
  byId("result").replaceChildren();
  byId("answers").replaceChildren();
  byId("ask").hidden = true;
  say("Analysing…");
  try {
    const reply = await post("recordings", form);
    if (turn !== latest) return;
    recording = reply.id;
    byId("result").innerHTML = reply.html; // the server has escaped every name in it
    pick("1");
    say("");
  } catch (error) {
    if (turn === latest) say(error.message, true);
  }
}

function pick(number) {
  picked = number;
  document.querySelectorAll("[data-signal]").forEach((each) => each.classList.toggle("picked", each.dataset.signal === number));
  byId("ask").hidden = !document.querySelector("article.picked img");
}

function choose(chosen) {
  files = [...chosen];
  analyse();
}

function onPick(event) {
  const signal = event.target.closest("[data-signal]");
  if (signal && (event.type === "click" || event.key === "Enter")) pick(signal.dataset.signal);
}

async function ask() {
  const question = byId("question").value, [asked, answer] = ["dt", "dd"].map((tag) => document.createElement(tag));
  asked.textContent = `Signal ${picked}: ${question}`;
  byId("answers").prepend(asked, answer);
  byId("question").value = "";
  try {
    const body = JSON.stringify({ signal: Number(picked), question });
    answer.textContent = (await post(`recordings/${recording}/questions`, body, { "Content-Type": "application/json" })).said;
  } catch (error) {
    answer.textContent = error.message;
    answer.className = "error";
  }
}

const instead = (action) => (event) => {
  event.preventDefault();
  action(event);
};
const highlight = (isOn) => document.body.classList.toggle("dragging", isOn);

byId("files").onchange = (event) => choose(event.target.files);
byId("upload").onsubmit = instead(analyse);
byId("ask").onsubmit = instead(ask);
byId("result").onclick = byId("result").onkeydown = onPick;
document.ondragover = instead(() => highlight(true));
document.ondragleave = () => highlight(false);
document.ondrop = instead((event) => {
  highlight(false);
  choose((byId("files").files = event.dataTransfer.files));
});
