import json

import pytest
from click.testing import CliRunner

from pred_eval.journal import item_id
from pred_eval.reporting import publishing
from pred_signals import cli


@pytest.fixture
def no_charts(monkeypatch):
    """Drawing them takes longer than most tests."""
    monkeypatch.setattr(publishing, "charts", lambda runs: {})


@pytest.fixture(scope="session")
def command():
    """`command(*arguments)` is the output of `pred eval`. It runs in this process, and raises its errors."""

    def invoke(*arguments):
        result = CliRunner().invoke(cli.pred, ["eval", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


@pytest.fixture(scope="session")
def predictions():
    """`predictions(path, texts)` names a model with these texts by id; or, of a corpus, `say(example, question)`."""

    def write(path, texts, say=lambda example, question: question.answer):
        if not isinstance(texts, dict):
            texts = {
                item_id(task, split, index, number): say(example, question)
                for task, split, _ in texts.select()
                for index, example in enumerate(texts.examples(task, split))
                for number, question in enumerate(example.questions)
            }
        path.write_text("".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in texts.items()))
        return f"predictions:{path}"

    return write
