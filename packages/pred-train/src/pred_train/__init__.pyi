from .recipe import Preset as Preset
from .recipe import Stage as Stage
from .training import train as train
