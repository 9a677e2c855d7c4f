"""What both ends of a link can do. Retuning costs airtime; hopping costs guard time and the bandwidth it takes up."""

from .kinds import Measure, Mode

retune = Measure(lambda: Mode(retuned=True), cost=0.35)
hopping = Measure(lambda margin_db=3.0: Mode(hop_margin_db=margin_db), cost=0.45)
spreading = Measure(lambda factor=4: Mode(spreading=factor))
coding = Measure(lambda rate=0.5: Mode(code_rate=rate))
