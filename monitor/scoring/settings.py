"""Settings of the scorer."""

from typing import Literal

from pydantic import BaseModel, Field

Profile = Literal["balanced", "fast", "judge"]


class ScoringSettings(BaseModel):
    profile: Profile = Field(default="balanced", description="Which scorer to use.")
