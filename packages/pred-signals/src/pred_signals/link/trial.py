"""One seeded run of a link under a scenario: packets, modulator, interference, noise, filter, receiver."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import PredError
from ..hooks import mitigations
from ..impairments import add_noise
from ..jammers.scenarios import FRAME, Interferer, jam
from ..mitigations.kinds import Filter, Mode
from .actions import GRID, Action, Plan
from .packets import PACKET_BITS, Packets, chips_per_packet
from .radio import Link

DWELL = 512  # samples that a hopping link stays on a channel
MOST_FRAMES = 4096


@dataclass
class _Channel:
    """One way over the air: each symbol's carrier, what arrived, and the soft chips after each filter so far."""

    carriers: np.ndarray
    received: np.ndarray
    soft: dict[str, np.ndarray] = field(default_factory=dict)


class Trial:
    """Goodput is the payload of the packets that decode whole, less the action's costs, over the plain link's rate.

    Every action meets the same noise and interference. The scrambler is a fresh random sequence, so the chips on the
    air are random whatever the packets hold. The trial therefore draws those chips first and derives each mode's
    scrambler from them, and so all codes and spreading factors share one transmission and one run of each filter.
    """

    def __init__(
        self, rng: np.random.Generator, link: Link, scenario: Sequence[Interferer] = (), frames: int = 8
    ) -> None:
        if not 1 <= frames <= MOST_FRAMES:
            raise PredError(f"frames must be between 1 and {MOST_FRAMES}, not {frames}")
        self.link, self.scenario, self.frames = link, scenario, frames
        self._payload_seed, self._air_seed, self._hop_seed = rng.integers(1 << 62, size=3)
        self._chips = rng.integers(2, size=2 * frames * FRAME // link.samples_per_symbol, dtype=bool)
        self._channels: dict[tuple[bool, float | None], _Channel] = {}
        self._packets: dict[Mode, Packets] = {}

    def goodput(self, action: Action) -> float:
        return ceiling(action) * self.delivered(action)

    def delivered(self, action: Action) -> float:
        """The share of packets that arrive whole."""
        return float((~self.bit_errors(action).any(0)).mean())

    def best(self, actions: Sequence[Action] = GRID) -> tuple[Action, float]:
        """The action with the most goodput. One that cannot beat the leader even without a loss is never run."""
        leader, most = actions[0], self.goodput(actions[0])
        for action in sorted(actions[1:], key=ceiling, reverse=True):
            if ceiling(action) > most and (goodput := self.goodput(action)) > most:
                leader, most = action, goodput
        return leader, most

    def bit_errors(self, action: Action) -> np.ndarray:
        """Which payload bits came out wrong, with one packet in each column."""
        mode = action.plan.mode
        if shortfall := -(-chips_per_packet(mode) // len(self._chips)) - 1:  # too short for even one packet
            rng = np.random.default_rng(self._payload_seed)
            return Trial(rng, self.link, self.scenario, self.frames * (shortfall + 1)).bit_errors(action)
        if mode not in self._packets:
            self._packets[mode] = Packets(np.random.default_rng(self._payload_seed), mode, len(self._chips))
        packets = self._packets[mode]
        scrambler = packets.chips ^ self._chips[: len(packets.chips)]
        soft = self._soft_chips(action.plan)[: len(scrambler)]
        return packets.receive(np.where(scrambler, -soft, soft)) != packets.bits

    def _soft_chips(self, plan: Plan) -> np.ndarray:
        way = (plan.mode.retuned and self.link.spare_channel, plan.mode.hop_margin_db)
        if way not in self._channels:
            self._channels[way] = self._transmit(*way)
        channel, key = self._channels[way], f"{plan.filter} {plan.filter_params}"
        if key not in channel.soft:
            clean = mitigations[plan.filter]
            assert isinstance(clean, Filter)
            filtered = clean(channel.received.copy(), **plan.filter_params)
            channel.soft[key] = self.link.demodulate(filtered, channel.carriers)
        return channel.soft[key]

    def _transmit(self, escaped: bool, hop_margin_db: float | None) -> _Channel:
        link, scenario = self.link, () if escaped else self.scenario
        carriers = np.full(len(self._chips) // 2, link.offset_hz / link.sample_rate)
        if hop_margin_db is not None:  # listen for a frame in silence, and then hop among the quiet channels
            rng = np.random.default_rng(self._hop_seed)
            heard = self._through_air(rng, scenario, np.zeros(FRAME, np.complex64))
            hops = rng.choice(link.quiet_channels(heard, hop_margin_db), self.frames * FRAME // DWELL)
            carriers = hops.repeat(DWELL // link.samples_per_symbol)
        rng = np.random.default_rng(self._air_seed)
        return _Channel(carriers, self._through_air(rng, scenario, link.modulate(self._chips, carriers)))

    def _through_air(self, rng: np.random.Generator, scenario: Sequence[Interferer], sent: np.ndarray) -> np.ndarray:
        return add_noise(rng, jam(rng, scenario, self.link.sample_rate, sent), self.link.snr_db)


def ceiling(action: Action) -> float:
    """The action's goodput when no packet is lost."""
    return action.plan.kept * PACKET_BITS / chips_per_packet(action.plan.mode)
