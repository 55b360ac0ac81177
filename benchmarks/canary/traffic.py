"""Simulated requests, each with the level of every signal that the verdict reads by default."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.drift.streams import FLAWED, FLAWED_LOSS, FLAWED_SHARES
from monitor.canary.judging import canary_signals
from monitor.drift.detection.limits.budget import paging_margin
from monitor.drift.settings import DriftSettings
from monitor.drift.tallies import Moments

SETTINGS = DriftSettings()
SIGNALS = {signal.name: signal for signal in canary_signals(SETTINGS)}


@dataclass(frozen=True)
class Service:
    """The true rates. Every request is scored, which is the slowest case for the three of them
    that are counted on all traffic."""

    hallucinated: float = 0.15
    wholly_wrong: float = 0  # A further share of answers, whose faithfulness is 0.
    relevancy: float = 0.88  # Of the answers that are no refusal, with a deviation of 0.2.
    refused: float = 0.05
    truncated: float = 0.01
    empty: float = 0.002
    failed: float = 0.01

    def margin(self, signal):
        if signal != "hallucination_rate":
            return SETTINGS.margin_of(signal)
        level = 1 - self.hallucinated
        return paging_margin(signal, Moments(1, level, level), SETTINGS)

    def worse(self, signal, margins=1.0):
        """The service with one signal worse by so many margins, and none by more."""
        step = margins * self.margin(signal)
        if signal == "faithfulness":  # By rare, total failures, which a sample most easily misses.
            return replace(self, wholly_wrong=step / (1 - self.hallucinated * FLAWED_LOSS))
        if signal == "answer_relevancy":
            return replace(self, relevancy=self.relevancy - step / (1 - self.refused))
        name = {
            "hallucination_rate": "hallucinated",
            "refusal_rate": "refused",
            "truncation_rate": "truncated",
            "empty_rate": "empty",
            "error_rate": "failed",
        }[signal]
        changed = replace(self, **{name: getattr(self, name) + step})
        if signal == "refusal_rate":  # Relevancy stays, so that it gives no help.
            relevancy = self.relevancy * (1 - self.refused) / (1 - changed.refused)
            return replace(changed, relevancy=relevancy)
        return changed

    def draw(self, random, shape, luck=None):
        """Levels by signal, NaN where a request has none. A low `luck` makes an answer flawed."""

        def happens(share):
            return random.random(shape, dtype=np.float32) < share

        is_failed, is_refused = happens(self.failed), happens(self.refused)
        is_flawed = happens(self.hallucinated) if luck is None else luck < self.hallucinated
        faithfulness = np.ones(shape)
        faithfulness[is_flawed] = random.choice(FLAWED, is_flawed.sum(), p=FLAWED_SHARES)
        faithfulness[happens(self.wholly_wrong)] = 0
        size = self.relevancy * (1 - self.relevancy) / 0.2**2 - 1
        relevancy = random.beta(self.relevancy * size, (1 - self.relevancy) * size, shape)
        levels = {
            "faithfulness": np.where(is_refused, np.nan, faithfulness),
            "answer_relevancy": np.where(is_refused, 0, relevancy),
            "hallucination_rate": np.where(is_refused, np.nan, faithfulness == 1),
            "truncation_rate": ~happens(self.truncated),
            "empty_rate": ~happens(self.empty),
            "refusal_rate": ~is_refused,
        }
        answered = {name: np.where(is_failed, np.nan, level) for name, level in levels.items()}
        return answered | {"error_rate": 1.0 * ~is_failed}
