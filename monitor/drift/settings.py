"""Settings of baselines and the drift detector."""

import math
from collections.abc import Collection
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator

from monitor.durations import DAY
from monitor.signals.registry import RECURRING_SENTENCE, SIGNALS, mean_signals
from monitor.signals.settings import SignalSettings, declared_in

ERROR_RATE = "error_rate"  # No signal of drift, but a canary is held to a margin on it.

Margin = Annotated[float, Field(gt=0, lt=1)]


class DriftSettings(SignalSettings):
    drift_margin: Margin = Field(
        default=0.05,
        description="How far a signal must fall to count as drift, as a share of its range.",
    )
    drift_margins: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default={},
        description="Margins of single signals, such as `hallucination_rate=0.1`. "
        "Satisfaction's is on the 0–1 share of thumbs-up, and that of a signal of your own is in "
        "its units. If neither this nor `drift_margin` gives "
        "`hallucination_rate` one, it pages at a wider margin that follows from its baseline.",
    )
    drift_false_pages_per_year: float = Field(
        default=1,
        ge=0.001,
        le=1000,
        description="The budget of false pages for each service, over all its signals and "
        "segments. Rows without timestamps get this many per million rows.",
    )
    drift_page_signals: list[str] = Field(
        default_factory=lambda: [name for name, signal in SIGNALS.items() if signal.pages],
        description="The signals whose drift pages, beside your own with `page: true`. Other drift "
        "opens a ticket. Unless it is set, the `high-stakes` tier adds `recurring_sentence`.",
    )
    drift_persistence_seconds: float = Field(
        default=300, ge=0, description="How long drift must last before it pages."
    )
    drift_baseline_scores: int = Field(
        default=1000, ge=30, le=100_000, description="How many scores a learned baseline needs."
    )
    drift_provisional_days: float = Field(
        default=7,
        ge=0,
        le=90,
        description="A learned baseline absorbs healthy scores until it spans this many days. "
        "Until then only a fall of more than twice the margin counts.",
    )
    drift_release_labels: list[str] = Field(
        default=["model", "prompt", "index"],
        description="The labels whose values are each tested for drift, to catch a bad canary, "
        "and each counted in the `rag_release_*` metrics.",
    )
    drift_latency_margin: float = Field(
        default=0.5,
        gt=0,
        description="How far p95 latency must rise above its baseline to count as drift: "
        "0.5 is 50%.",
    )
    external_url: str = Field(
        default="http://localhost:9724",
        description="Where people reach this service, for the links in alerts. "
        "Unless it is set, it follows `host` and `port`.",
    )

    @field_validator("drift_margins")
    @classmethod
    def _margins_fit(cls, margins: dict[str, float], info: ValidationInfo) -> dict[str, float]:
        own = declared_in(info.data)
        _check_names(margins, [*mean_signals(), ERROR_RATE, *own])
        spans = {name: signal.span if signal else math.inf for name, signal in own.items()}
        for name, margin in margins.items():
            if margin >= (span := spans.get(name, 1)):
                raise ValueError(f"the margin of {name} must be less than {span:g}")
        return margins

    @field_validator("drift_page_signals")
    @classmethod
    def _page_signals_exist(cls, names: list[str], info: ValidationInfo) -> list[str]:
        _check_names(names, [*SIGNALS, *declared_in(info.data)])
        return names

    @field_validator("external_url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise ValueError("it must start with http:// or https://")
        return url.rstrip("/")

    def margin_of(self, signal: str) -> float:
        """The margin as a difference of levels, which is a share of the signal's range."""
        if signal in SIGNALS or signal == ERROR_RATE:
            return self.drift_margins.get(signal, self.drift_margin)
        own, margin = self.own.signals.get(signal), self.drift_margins.get(signal)
        return margin / own.span if own and margin else self.drift_margin

    @property
    def paging_signals(self) -> list[str]:
        """The signals whose drift pages, the team's own included."""
        named, own = self.drift_page_signals, self.own.signals
        if not (self.signals or self.checks):
            return named
        built_in = [name for name in named if name in SIGNALS]
        return built_in + [name for name, one in own.items() if one.pages or name in named]

    @property
    def recurring_sentence_pages(self) -> bool:
        return RECURRING_SENTENCE in self.drift_page_signals

    def has_set_margin(self, signal: str) -> bool:
        """Whether the user chose this signal's margin, even if only by repeating the default."""
        return signal in self.drift_margins or "drift_margin" in self.model_fields_set

    @property
    def public_url(self) -> str:
        return self.external_url

    def incident_url(self, incident_id: str) -> str:
        return f"{self.public_url}/incidents/{incident_id}"

    @property
    def provisional_seconds(self) -> float:
        return self.drift_provisional_days * DAY


def _check_names(names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{name!r} is not one of {', '.join(known)}")
