"""Settings of the store: where it is, what it admits and how long it keeps it."""

from pydantic import ByteSize, Field, SecretStr

from monitor.durations import DAY, HOUR, MINUTE, Duration
from monitor.events.settings import EventSettings


class StoreSettings(EventSettings):
    store: SecretStr = Field(
        default=SecretStr("rag-monitor.db"),
        description="The path of an SQLite file, or a postgresql:// URL.",
    )
    max_backlog: int = Field(
        default=5000,
        ge=1,
        description="Past this many answers waiting for a scorer, new ones are shed by hash. "
        "Backfill has a backlog of its own, of the same size.",
    )
    max_services: int = Field(
        default=500, ge=1, description="Further services share the label value `__overflow__`."
    )
    backfill_after: Duration = Field(
        default=HOUR, gt=0, description="An event older than this is backfill, which never pages."
    )
    join_timeout: Duration = Field(
        default=15 * MINUTE,
        gt=0,
        description="How long a sampled half waits for the other before it ends as `incomplete`.",
    )
    redelivery_horizon: Duration = Field(
        default=7 * DAY,
        gt=0,
        description="How long ids are remembered. An older event is rejected as `too_old`.",
    )
    keep_text: bool = Field(
        default=True, description="If false, text is deleted once scored, and none other is kept."
    )
    feedback_window: Duration = Field(
        default=HOUR,
        description="How long unsampled text is kept, so that a thumbs-down can be reviewed. "
        "0 turns it off.",
    )
    feedback_window_size: ByteSize = Field(
        default=ByteSize(512 * 2**20), description="The most unsampled text that is kept."
    )
    text_retention: Duration = Field(
        default=30 * DAY, gt=0, description="How long the text of scored answers is kept."
    )
    score_retention: Duration = Field(
        default=90 * DAY, gt=0, description="How long scores, votes and hourly counts are kept."
    )
    max_store_size: ByteSize = Field(
        default=ByteSize(10 * 2**30),
        gt=0,
        description="Past this size, the oldest data is deleted early.",
    )

    @property
    def keeps_unsampled_text(self) -> bool:
        return self.keep_text and self.feedback_window > 0 and self.feedback_window_size > 0
