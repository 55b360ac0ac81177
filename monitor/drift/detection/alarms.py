"""Drift that is firing: what has fallen, why, and whether it deserves a page."""

from dataclasses import dataclass, field
from typing import Literal

from monitor.drift.detection.cusum import Breach
from monitor.drift.detection.floods import QUESTION_LABEL
from monitor.drift.diagnosis.documents import FaultyDocument
from monitor.drift.diagnosis.stages import FaultStage
from monitor.drift.diagnosis.suspects import Suspect

# Everything fell; one label value got worse; or the traffic moved to values that always scored low.
Cause = Literal["service", "segment", "mix"]
AlarmState = Literal["firing", "resolved"]


@dataclass(slots=True)
class Diagnosis:
    cause: Cause = "service"
    suspect: Suspect | None = None
    stage: FaultStage = "unknown"
    typical_questions: list[str] = field(default_factory=list)  # Event ids.
    documents: list[FaultyDocument] = field(default_factory=list)


@dataclass(slots=True)
class Alarm:
    """One signal's drift, until the service and the suspect release have both recovered."""

    fired_at: float | None
    diagnosis: Diagnosis
    whole: Breach | None = None
    release: Breach | None = None
    release_absence: int = 0  # Scores since the release was last seen.
    release_share: float = 1
    # An alarm that has been more than a shift in the mix stays so: a page never turns ticket.
    is_fall: bool = False
    fall_since: float | None = None
    age: int = 0  # In scores.
    review_at: int = 0
    # A rise under the paging margin, or one question's flood. A real fall takes its place.
    is_minor: bool = False

    @property
    def is_flood(self) -> bool:
        suspect = self.diagnosis.suspect
        is_question = suspect is not None and suspect.segment.startswith(f"{QUESTION_LABEL}=")
        return self.is_minor and is_question and self.diagnosis.cause == "mix"

    @property
    def breach(self) -> Breach:
        """The breach that people are shown: the release's, if there is one."""
        breach = self.release or self.whole
        assert breach is not None
        return breach

    @property
    def breaches(self) -> list[Breach]:
        return [breach for breach in (self.whole, self.release) if breach]

    @property
    def is_recovering(self) -> bool:
        return self.is_release_gone or (self.whole or self.breach).is_recovering

    @property
    def is_release_gone(self) -> bool:
        return self.release_absence > 3 / self.release_share

    def follow_release(self, score: float, segments: tuple[str, ...]) -> bool:
        """Take a score. Gives whether the release has recovered, or has been rolled back."""
        assert self.release is not None
        if self.release.segment in segments:
            self.release_absence = 0
            return self.release.add(score)
        self.release_absence += 1
        # By chance, a release that is still out goes unseen for this long once in exp(12) times.
        return self.release_absence >= max(100, 12 / self.release_share)

    def schedule_review(self) -> None:
        self.review_at = self.age + min(max(10, self.age // 2), 1000)
