"""Reports and comparisons."""

import base64
import csv
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from scipy import stats

from pred_data import Corpus
from pred_eval import compare, evaluate, report
from pred_eval.reporting import failures, markup
from pred_eval.reporting.tables import Table
from pred_eval.runs import Run
from pred_signals import PredError

CORPUS = Corpus({task: {"train": 0, "test": 6} for task in ("ssd", "spe", "mr")})
UNRULY = '=1+1 <script>document.title="ran"</script> \\input{x} 5% $a_b$ | [x](y) \ud800'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def unruly(tmp_path_factory, predictions):
    folder = tmp_path_factory.mktemp("unruly")
    model = predictions(folder / "p.jsonl", CORPUS, lambda example, asked: "B" if asked.choices else UNRULY)
    evaluate(model, CORPUS, folder / "$<b>_run")
    return folder / "$<b>_run"


def test_the_page_stands_alone_and_a_models_text_stays_text(unruly):
    page = Page((unruly / "report.html").read_text("utf-8"))
    assert not page.tags & {"script", "b", "link"} and UNRULY[:-1] + "?" in page.texts
    assert all(source.startswith(("#", "data:image/")) for source in page.sources)
    charts = [
        ElementTree.fromstring(base64.b64decode(each.split(",")[1])) for each in page.sources if "svg" in each[:20]
    ]
    assert len(charts) == 2 and all("$<b>_run" in chart.itertext() for chart in charts)
    assert sum("png" in source[:20] for source in page.sources) >= 3 * (4 + 1 + 4)

    with (unruly / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["text"] for row in csv.DictReader(file)} == {"B", f"'{UNRULY[:-1]}?"}
    assert r"\textbackslash{}input\{x\} 5\% \$a\_b\$" in (unruly / "results.tex").read_text("ascii")


def test_a_browser_shows_the_page_and_runs_nothing(unruly, program, tmp_path):
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path}",
    ]
    shown = subprocess.run(
        [program("chromium"), *flags, "--dump-dom", (unruly / "report.html").as_uri()],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert "<title>PReD evaluation" in shown and "&lt;script&gt;" in shown


def test_the_csv_has_the_figures_of_the_json(unruly):
    results = json.loads((unruly / "results.json").read_text())
    with (unruly / "results.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {(row["task"], row["format"], row["metric"]): row for row in csv.DictReader(file) if not row["from_db"]}
    assert float(rows["mr", "mcqa", "accuracy"]["high"]) == results["tasks"]["mr"]["mcqa"]["intervals"]["accuracy"][1]
    assert float(rows["average", "", "score"]["value"]) == results["scores"]["test"]["average"]["value"]


@given(st.text(st.sampled_from([*"\\{}$&#^_~%<>|[]*`!()=+-@\"':/.;1 \n\t\x1bµ漢a"]), max_size=20))
def test_any_cell_stays_text(text):
    table, plain = Table("t", ["h", "h"], [[text, "end"]]), " ".join(text.split()).replace("\x1b", "?")
    page = Page(MarkdownIt().enable("table").render(markup.markdown([table])))
    assert "".join(page.texts).split("\n")[-6:-4] == [plain, "end"]
    assert page.tags == {"h2", "table", "thead", "tbody", "tr", "th", "td"}
    cell = markup.latex([table]).split("\\midrule\n")[1].split(" & end")[0]
    assert not re.search(
        r"[\\{}$&#^_~%[*]", re.sub(r"\\text[a-z]+\{\}|\\ensuremath\{\\mu\}|\\[&%$#_{}]|\{[\[*]\}", "", cell)
    )
    [[kept, number]] = csv.reader(markup.spreadsheet([[text, -1.5]]).splitlines(keepends=True))
    assert kept in (text, f"'{text}") and not kept.strip().startswith(tuple("=+-@")) and number == "-1.5"
    assert "\x1b" not in markup.terminal([table])


def test_confusions_and_the_worst_answers(no_charts, tmp_path, predictions):
    corpus = Corpus({"mr": {"train": 0, "test": 30}})
    evaluate(predictions(tmp_path / "p.jsonl", corpus, lambda *_: "QPSK"), corpus, tmp_path / "run")
    run, truths = Run.open(tmp_path / "run"), [example.truth for example in corpus.examples("mr", "test")]
    matrix = failures.confusion(run.outcomes["test", "mr", "open"])
    column = {label: counts[matrix.said.index("QPSK")] for label, counts in matrix.rows.items()}
    assert sorted(label for label in column for _ in range(column[label])) == sorted(
        each["modulation"] for each in truths
    )
    worst = failures.worst(run, ("test", "mr", "open"))
    assert [each.truth["snr_db"] for each in worst] == sorted(
        each["snr_db"] for each in truths if each["modulation"] != "QPSK"
    )[:-4:-1]
    shutil.rmtree(run.folder / "views")
    with pytest.raises(PredError, match="other data"):
        report(run.folder, Corpus(corpus.sizes, seed=1))
    assert len(failures.saved_views(report(run.folder, corpus), worst[0])) == 4


def test_a_comparison_pairs_the_items_that_runs_share(no_charts, tmp_path, predictions, command):
    corpus = Corpus({"mr": {"train": 0, "test": 40}})
    rules = {"weak": lambda snr_db: snr_db < -10, "strong": lambda snr_db: snr_db > -14}
    for (name, rule), limit in zip(rules.items(), (40, 30), strict=True):
        model = predictions(
            tmp_path / f"{name}.jsonl",
            corpus,
            lambda example, asked, rule=rule: asked.answer * rule(example.truth["snr_db"]),
        )
        evaluate(model, corpus, tmp_path / name, limit=limit)
    comparison = json.loads(
        command("compare", tmp_path / "weak", tmp_path / "strong", "--out", tmp_path / "both", "--json")
    )
    rows = {(row["measure"], row["run"]): row for row in comparison["scores"]}
    weak, strong = (
        [int(rule(each.truth["snr_db"])) for each in corpus.examples("mr", "test")][:30] for rule in rules.values()
    )
    gains = [one - other for one, other in zip(strong, weak, strict=True) if one != other]
    assert rows["mr open", "weak"]["value"] == sum(weak) / 30
    assert rows["mr open", "strong"]["difference"]["p"] == pytest.approx(
        stats.binomtest(gains.count(1), len(gains)).pvalue
    )
    test = stats.ttest_rel(strong, weak)  # both formats of a signal agree here, and must not count twice
    assert list(rows["mr", "strong"]["difference"].values())[1:] == pytest.approx(
        [*test.confidence_interval(), test.pvalue]
    )
    assert "paired difference from weak" in (tmp_path / "both/report.html").read_text("utf-8")

    with pytest.raises(PredError, match="would overwrite"):
        compare([tmp_path / "weak", tmp_path / "strong"], tmp_path / "weak")
    evaluate("random", Corpus(corpus.sizes, seed=1), tmp_path / "other", limit=2)
    with pytest.raises(PredError, match="same data"):
        compare([tmp_path / "weak", tmp_path / "other"])


def test_runs_that_agree_on_few_items_may_still_differ(no_charts, tmp_path, predictions):
    corpus = Corpus({"mr": {"train": 0, "test": 10, "short": 2}})
    for name, splits in {"one": ["test"], "other": []}.items():
        evaluate(predictions(tmp_path / "p.jsonl", corpus), corpus, tmp_path / name, splits=splits)
    comparison = compare([tmp_path / "one", tmp_path / "other"])
    unseen = stats.binomtest(0, 10).proportion_ci(method="wilson").high
    gaps = [list(row["difference"].values()) for row in comparison["scores"] if "difference" in row]
    assert gaps == [pytest.approx([0, -unseen, unseen, 1])] * 3
    assert sum("paired difference" in table["title"] for table in comparison["tables"]) == 2  # none for `short`
