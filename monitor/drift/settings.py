"""Settings of baselines and the drift detector."""

from pydantic import BaseModel, Field


class DriftSettings(BaseModel):
    drift_margin: float = Field(
        default=0.05, gt=0, lt=1, description="How far a signal must fall to count as drift."
    )
