"""The package must be installed, since these find its things as `pred` does."""

from pred_data.conformance import check_task
from pred_data.hooks import tasks
from pred_model.conformance import check_encoder
from pred_model.hooks import encoders
from pred_signals.conformance import check_jammer, check_view
from pred_signals.hooks import jammers, views


def test_the_jammer():
    check_jammer(jammers["glide"])


def test_the_view():
    check_view(views["pitch"])


def test_the_task():
    check_task(tasks["slope"])


def test_the_encoder():
    check_encoder(encoders["pitch-curve"], points=8)
