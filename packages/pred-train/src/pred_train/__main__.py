"""`python -m pred_train` is `pred train`, for launchers that start a module."""

import sys

from pred_signals.cli import main

sys.argv.insert(1, "train")
main()
