from .assistant import Assistant as Assistant
from .checkpoint import load as load
from .config import PredConfig as PredConfig
from .encoder import Encoder as Encoder
from .network import PredModel as PredModel
from .processor import PredProcessor as PredProcessor
