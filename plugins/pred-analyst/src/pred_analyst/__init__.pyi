from .analysis import analyze as analyze
from .findings import Analysis as Analysis
