from .evaluation import ablate_views as ablate_views
from .evaluation import evaluate as evaluate
from .reporting.publishing import compare as compare
from .reporting.publishing import report as report
