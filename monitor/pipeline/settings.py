"""Settings of the pipeline: what it admits, how long it keeps it, and its workers."""

from typing import Literal

from pydantic import BaseModel, ByteSize, Field, SecretStr

from monitor.access.tokens import TokenSettings
from monitor.drift.settings import DriftSettings
from monitor.durations import DAY, HOUR, MINUTE, Duration
from monitor.events.sampling import sample_point
from monitor.events.settings import EventSettings


class StoreSettings(EventSettings, use_attribute_docstrings=True):
    store: SecretStr = SecretStr("rag-monitor.db")
    """The path of an SQLite file, or a postgresql:// URL."""
    max_backlog: int = Field(default=5000, ge=1)
    """Past this many answers waiting for a scorer, the services that hold more than their share
    of them shed new ones by hash. Backfill has a backlog of its own, of the same size."""
    canary_extra_scores: int = Field(default=2000, ge=0)
    """The most answers of a new release that are scored beyond the sample, to hasten its verdict.
    0 turns it off."""
    max_services: int = Field(default=500, ge=1)
    """The most services with their own metrics. The events of further ones are stored, but are
    counted under `__overflow__` and get no baseline."""
    backfill_after: Duration = Field(default=HOUR, gt=0)
    """An event older than this is backfill, which never pages."""
    join_timeout: Duration = Field(default=15 * MINUTE, gt=0)
    """How long a sampled half waits for the other before it ends as `incomplete`."""
    redelivery_horizon: Duration = Field(default=7 * DAY, gt=0)
    """How long ids are remembered. An older event is rejected as `too_old`."""
    keep_text: bool = True
    """If false, text is deleted once scored, and none other is kept."""
    feedback_window: Duration = HOUR
    """How long unsampled text is kept, so that a thumbs-down can be reviewed. 0 turns it off."""
    feedback_window_size: ByteSize = ByteSize(512 * 2**20)
    """The most unsampled text that is kept."""
    text_retention: Duration = Field(default=30 * DAY, gt=0)
    """How long the text of scored answers is kept."""
    score_retention: Duration = Field(default=90 * DAY, gt=0)
    """How long scores, votes and hourly counts are kept."""
    max_store_size: ByteSize = Field(default=ByteSize(10 * 2**30), gt=0)
    """Past this size, the oldest data is deleted early."""

    @property
    def keeps_unsampled_text(self) -> bool:
        return self.keep_text and self.feedback_window > 0 and self.feedback_window_size > 0

    @property
    def needs_all_text(self) -> bool:
        """Whether text may be kept for an exchange that the hash of its id does not sample."""
        return self.keeps_unsampled_text or self.min_per_hour > 0

    def may_keep_text(self, service: str, event_id: str) -> bool:
        """Whether this exchange's text may be wanted, by the settings of its service."""
        own = self.for_service(service)
        return own.needs_all_text or sample_point(service, event_id) < own.sample_rate

    def is_backfill(self, event_time: float, now: float) -> bool:
        return event_time < now - self.backfill_after


class SpanSettings(BaseModel, use_attribute_docstrings=True):
    trace_grace: Duration = 10
    """How long a trace whose root span has come waits for further spans."""
    trace_timeout: Duration = Field(default=MINUTE, gt=0)
    """How long a trace without its root waits for a next span. Keep it above your slowest LLM
    call."""
    max_waiting_spans_size: ByteSize = Field(default=ByteSize(256 * 2**20), gt=0)
    """Past this size of waiting spans, the oldest traces are assembled early."""


class PipelineSettings(
    StoreSettings, SpanSettings, TokenSettings, DriftSettings, use_attribute_docstrings=True
):
    role: Literal["all", "ingest", "score"] = "all"
    """What this replica does: take events, score them and test for drift, or both."""
    scoring_timeout: Duration = Field(default=5 * MINUTE, gt=0)
    """The most time that an answer gets. A scorer that takes longer is restarted, and sooner when
    a batch takes 20 times as long as usual."""
    scoring_lease: Duration = Field(default=30, gt=0)
    """How soon another scorer takes over the answers of a replica that died."""
    max_label_values: int = Field(default=50, ge=1)
    """The most stages, kinds of token, or values of one release label that a service exports. All
    services together get 100 times as many. The rest share `__overflow__`, and a release that is
    idle for a day frees its place."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe message that is logged."""
