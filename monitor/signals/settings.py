"""Settings of what the signals count."""

from collections.abc import Sequence

from pydantic import Field, field_validator

from monitor.overrides import ByServiceSettings
from monitor.signals.ignoring import IgnoredSentences, compile_pattern


class SignalSettings(ByServiceSettings):
    ignore_sentences: list[str] = Field(
        default=[],
        description="Patterns of sentences to leave out of all scores, such as a slogan. Each is "
        "an RE2 regular expression, sought in every sentence without regard to case.",
    )

    @field_validator("ignore_sentences")
    @classmethod
    def _sentence_patterns_compile(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            compile_pattern(pattern)
        return patterns

    def ignored_sentences(self, sketches: Sequence[str] = ()) -> IgnoredSentences:
        return IgnoredSentences(self.ignore_sentences, sketches)
