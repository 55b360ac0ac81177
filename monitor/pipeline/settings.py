"""Settings of the service's workers and exported metrics."""

from typing import Literal

from pydantic import Field

from monitor.durations import MINUTE, Duration
from monitor.store.settings import StoreSettings


class PipelineSettings(StoreSettings):
    role: Literal["all", "ingest", "score"] = Field(
        default="all",
        description="What this replica does: take events, score them and test for drift, or both.",
    )
    scoring_timeout: Duration = Field(
        default=5 * MINUTE, gt=0, description="A scorer that takes longer on a batch is restarted."
    )
    scoring_lease: Duration = Field(
        default=30,
        gt=0,
        description="How soon another scorer takes over the answers of a replica that died.",
    )
    max_label_values: int = Field(
        default=50,
        ge=1,
        description="The most stages, kinds of token, or values of one release label that a "
        "service exports. The rest share `__overflow__`.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        default="info", description="The least severe message that is logged."
    )
