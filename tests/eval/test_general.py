"""Benchmarks in VLMEvalKit's layout. The files are written by pandas, as the kit's are."""

import base64
import io

import pandas as pd
import pytest
from PIL import Image

from pred_data.presets import PRESETS
from pred_eval import compare, evaluate
from pred_eval.exams.general import GeneralExam
from pred_signals import PredError

pytestmark = pytest.mark.usefixtures("no_charts")


def picture(colour="red"):
    Image.new("RGB", (20, 10), colour).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def write(path, rows, **options):
    pd.DataFrame(rows).to_csv(path, sep="\t", index=False, **options)
    return path


CHOICES = [
    {
        "index": 7,
        "image": picture(),
        "question": 'Two\nlines\t"quoted"?',
        "A": "None",
        "B": "café",
        "answer": "B",
        "hint": "Look.",
    },
    {"index": 8, "image": 9, "question": "Which?", "A": "1", "B": "2", "C": "3", "answer": "C", "category": "sums"},
    {"index": 9, "image": picture("blue"), "question": "Which?", "A": "x", "B": "y", "answer": "A", "category": "sums"},
    {"index": 10, "image": str([picture("blue"), picture()]), "question": "First colour?", "answer": "blue"},
    {"index": 11, "question": "What is 1 plus 1?", "answer": "two"},
]


TITLES = ["Index", "Image", " Question ", "a", "b", "Answer", "Hint", "c", "Category"]


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8-sig", "lineterminator": "\r\n"}, {"header": TITLES}])
def test_rows_become_requests(tmp_path, options):
    exam = GeneralExam(write(tmp_path / "AI2D_TEST.tsv", CHOICES, **options))
    requests = {item.request.id: item.request for index in range(exam.size) for item in exam.items(index)}
    assert requests["AI2D_TEST-7"].question == (
        'Hint: Look.\nQuestion: Two\nlines\t"quoted"?\nOptions:\nA. None\nB. café\n'
        "Please select the correct answer from the options above."
    )
    blues = [[image.getpixel((0, 0))[2] for image in requests[f"AI2D_TEST-{row}"].images] for row in range(7, 12)]
    assert blues == [[0], [255], [255], [255, 0], []]


def test_each_benchmark_has_its_own_metric_and_table_7_their_mean(tmp_path, predictions):
    pope = [
        ("Yes", "random,popular", "Yes, there is."),
        ("Yes", "random", "No"),
        ("No", "popular", "yes"),
        ("No", "random", "Yes and no"),
    ]
    # Two sets of two figures and two questions, with one answer wrong; and a row without a picture.
    hallusion = [f"VD_illusion_x_{each}_{figure}_{question}" for each in "01" for figure in "01" for question in "01"]
    files = [
        write(tmp_path / "MMStar.tsv", CHOICES),
        write(
            tmp_path / "POPE.tsv",
            [
                {"index": n, "image": picture(), "question": "Is there?", "answer": row[0], "category": row[1]}
                for n, row in enumerate(pope)
            ],
        ),
        write(
            tmp_path / "HallusionBench.tsv",
            [
                {"index": name, "image": picture(), "question": "So?", "answer": "No", "l2-category": "illusion"}
                for name in hallusion
            ]
            + [{"index": "VS_chart_x_0_0_0", "question": "So?", "answer": "Yes"}],
        ),
    ]
    texts = {
        "MMStar-7": "<answer>B</answer>",
        "MMStar-8": "A or C",
        "MMStar-9": "Unable to answer",
        "MMStar-10": "Blue.",
        "MMStar-11": "three",
    }
    texts |= {f"POPE-{n}": row[2] for n, row in enumerate(pope)}
    texts |= {f"HallusionBench-{name}": "No." if n else "Yes." for n, name in enumerate(hallusion)}
    results = evaluate(predictions(tmp_path / "p.jsonl", texts), files, tmp_path / "run")
    expected = {"MMStar": 2 / 5, "POPE": 2 * 2 / (3 + 3), "HallusionBench": (7 / 8 + 3 / 4 + 3 / 4) / 3}
    expected["average"] = sum(expected.values()) / 3
    assert {name: each["value"] for name, each in results["scores"]["general"].items()} == pytest.approx(expected)
    figures = results["general"]["MMStar"]["mcqa"]
    assert (figures["unable"], figures["unparsed"], figures["by_category"]["sums"]["count"]) == (1, 1, 2)

    evaluate("random", [PRESETS["tiny"], *files], tmp_path / "random", limit=8)
    titles = [table["title"] for table in compare([tmp_path / "run", tmp_path / "random"])["tables"]]
    assert {"Test, by task", "General benchmarks, by task: paired difference from run"} <= set(titles)
    write(files[0], CHOICES[1:])
    with pytest.raises(PredError, match="its files"):
        evaluate("random", [PRESETS["tiny"], *files], tmp_path / "random")


def test_an_answer_is_read_whatever_its_emphasis_and_however_its_accents_are_stored(tmp_path, predictions):
    rows = [{"index": 1, "answer": "B", "A": "tea", "B": "cafe\u0301"}, {"index": 2, "answer": "cafe\u0301"}]
    file = write(tmp_path / "mine.tsv", [row | {"question": "So?"} for row in rows])
    model = predictions(tmp_path / "p.jsonl", dict.fromkeys(["mine-1", "mine-2"], "**Caf\u00e9**."))
    assert evaluate(model, file, tmp_path / "run")["scores"]["general"]["mine"]["value"] == 1


def test_a_limit_draws_from_the_whole_file(tmp_path):
    rows = [{"index": n, "question": "So?", "answer": "Yes", "category": str(n // 100)} for n in range(400)]
    results = evaluate("random", write(tmp_path / "sorted.tsv", rows), tmp_path / "run", limit=40)
    assert len(results["general"]["sorted"]["mcqa"]["by_category"]) == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column 'index'"),
        ("index,question,answer\n1,So?,Yes", "tab-separated"),
        ("index\tquestion\tanswer\n", "no question"),
        ("index\tquestion\tanswer\n1\tSo?\t", "and an answer"),
        ("index\tquestion\tanswer\n1\tSo?\tNo\n1\tSo?\tNo", "index of its own"),
        ("index\tquestion\tanswer\n1\tSo\tthen?\tNo", "more cells"),
        ('index\tquestion\tanswer\n1\t"So?\tNo', "not tab-separated"),
        ("index\tquestion\tanswer\r1\tSo?\tNo\r", "LF or CRLF"),
        ("index\tquestion\tanswer\n1\tCaf\udce9?\tNo", "UTF-8"),
        ("index\tquestion\tanswer\tA\tB\n1\tSo?\tC\tx\ty", "not the letter of an option"),
        ("index\tquestion\tanswer\tA\tB\n1\tSo?\tquestion\tx\ty", "not the letter of an option"),
        ("index\tquestion\tanswer\timage\n1\tSo?\tNo\t2", "neither base64"),
        ("index\tquestion\tanswer\timage\n1\tSo?\tNo\t" + "A" * 100, "cannot be decoded"),
        ("index\tquestion\tanswer\timage_path\n1\tSo?\tNo\tx.png", "only names"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.tsv").write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(PredError, match=f"bad.tsv.*{cause}"):
        evaluate("random", tmp_path / "bad.tsv", tmp_path / "run")
