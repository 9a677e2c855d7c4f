import base64
import csv
import io
import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from pred_data.general import M4, Generated, Published
from pred_data.general.generated import COLOURS
from pred_data.general.published import Indexed
from pred_signals import PredError


def row(*texts, roles=("human", "gpt"), **fields):
    return {"conversations": [{"from": roles[at % 2], "value": text} for at, text in enumerate(texts)], **fields}


@pytest.fixture
def publish(tmp_path):
    for name in ("a.png", "b.jpg"):
        Image.new("RGB", (30, 20)).save(tmp_path / name)
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")

    def write(rows, encoding="utf-8", **options):
        (tmp_path / "set.json").write_text(json.dumps(rows, ensure_ascii=False, indent=1), encoding)
        return Published(str(tmp_path / "set.json"), str(tmp_path), **options)

    return write


GOOD = [
    row("What is it?\n<image>", "Café.", "And?", "黑", image="a.png"),
    row("Is <image> like <image>?", "Yes.", image=["a.png", "b.jpg"], metadata={"dataset": "nlvr2"}),
    row("Hello", "Hi"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rows_with_one_image_several_or_none_are_read_back(publish, tmp_path, encoding):
    source = publish(GOOD, encoding)
    assert str(source.index(tmp_path / "index")) == "3 good rows"
    rows = Indexed(source, tmp_path / "index")
    one, two, none = (rows.conversation("train", index) for index in range(3))
    assert one.turns == [("What is it?", "Café."), ("And?", "黑")]
    assert ([image.size for image in two.images], two.turns) == ([(30, 20)] * 2, [("Is <image> like <image>?", "Yes.")])
    assert (none.images, rows.measures()[:, :2].tolist()) == ([], [[1, 600], [2, 600], [0, 0]])


def test_bad_rows_are_counted_by_cause(publish):
    bad = {
        "roles": [row("Yes.", "Is it?", roles=("gpt", "human")), row("Only a question"), row()],
        "markers": [row("<image>", "?", image=["a.png"] * 2), row("<image>", "?"), row("?", "<image>", image="a.png")],
        "empty answer": [row("?", " ")],
        "missing image": [row("?", "!", image="gone.png")],
        "unreadable image": [row("?", "!", image="page.jpg"), row("?", "!", image=".")],
        "mistyped": [None, {"image": "a.png"}, row("?", 3), row("?", "!", image=7), row("?", "!", image=[None])],
    }
    good, report = publish([each for some in bad.values() for each in some] + GOOD * 6).read()
    assert len(good) == 18
    for (cause, numbers), (words, rows) in zip(report.bad.items(), bad.items(), strict=True):
        assert (words in cause, len(numbers)) == (True, len(rows))


def test_3d_and_video_rows_are_filtered(publish):
    subsets = ["scannet_frames_25k", "ScanQA", "ALFRED", "nuscenes"]
    rows = [row("?", "!", image=["x.png"], metadata={"dataset": name}) for name in subsets]
    rows += [row("?", "!", image=["nuscenes/1.jpg"]), row("<image>", "!", video="x.mp4")]
    _, report = publish(GOOD + rows, still=M4.still).read()
    assert (report.good, report.filtered, report.bad) == (3, {"3D": 5, "video": 1}, {})


@pytest.mark.parametrize(
    ("rows", "cause"),
    [({"rows": []}, "JSON array"), ([], "layout"), ([{"text": "?"}], "layout"), ([row("?", "!", image="x")], "unpack")],
)
def test_a_wrong_file_or_folder_is_refused(publish, rows, cause):
    with pytest.raises(PredError, match=cause):
        publish(rows).read()


def test_held_out_rows_are_not_trained_on(publish, tmp_path):
    source = publish([row(f"{number}?", "!") for number in range(100)])
    source.index(tmp_path / "index")
    rows = Indexed(source, tmp_path / "index")
    train, test = (
        {rows.conversation(split, at).turns[0] for at in range(rows.count(split))} for split in ("train", "test")
    )
    assert (len(train), len(test), len(train | test)) == (95, 5, 100)


def figures(image):
    """The oracle: each coloured blob's colour, its share of its bounding box, and its height."""
    for name, colour in COLOURS.items():
        labels, _ = ndimage.label((np.asarray(image) == colour).all(-1))
        for box in ndimage.find_objects(labels):
            yield name, (labels[box] > 0).mean(), box[0].stop - box[0].start


@pytest.mark.parametrize("kind", ["single", "multi"])
def test_the_generated_answers_are_those_of_the_pixels(kind, tmp_path):
    Generated(kind, 0).write_tsv(tmp_path / "test.tsv", 120)
    with (tmp_path / "test.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) >= 100
    for each in rows:
        cells = json.loads(each["image"]) if kind == "multi" else [each["image"]]
        first, *rest = (list(figures(Image.open(io.BytesIO(base64.b64decode(cell))))) for cell in cells)
        second, (colour, filled, _) = rest[0] if rest else first, first[0]
        assert (
            each["answer"]
            == {
                "colour": colour,
                "shape": "square" if filled > 0.9 else "circle" if filled > 0.65 else "triangle",
                "count": str(len(first)),
                "presence": "Yes" if any(name in each["question"].split() for name, _, _ in first) else "No",
                "chart": max(first, key=lambda figure: figure[2])[0],
                "more": "first" if len(first) > len(second) else "second",
                "same": "Yes" if colour == second[0][0] else "No",
            }[each["category"]]
        )


def test_a_generated_row_depends_only_on_its_place():
    rows = Generated("captions", 10)
    same, again, other = (rows.conversation(split, 3).images[0].tobytes() for split in ("train", "train", "test"))
    assert same == again != other
