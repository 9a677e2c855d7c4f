"""The blind filters as mitigations. Their costs stand for delay and computation, and rise with both."""

from ..filters.blanking import blank_pulses
from ..filters.excision import excise_frequency, excise_time_frequency
from ..filters.notch import notch as notch_tones
from .kinds import Filter

none = Filter(lambda samples: samples, cost=0.0)
notch = Filter(notch_tones, cost=0.02)
pulse_blanking = Filter(blank_pulses, cost=0.02)
frequency_excision = Filter(excise_frequency, cost=0.04)
time_frequency_excision = Filter(excise_time_frequency, cost=0.08)
