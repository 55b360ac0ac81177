"""The scorer as offline evaluation uses it: loaded when first needed, and behind a cache.

The cache's keys are hashes, and its values hold numbers and offsets, never text.
"""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any, Literal

from monitor.evaluation.correctness import Curve, curve_name, load_curves
from monitor.evaluation.marks import words_of
from monitor.events.schema import Content
from monitor.scoring.results import Claim, Evidence, Outcome, Score, Scorer, Verdict, Words
from monitor.stats.intervals import ErrorRates

_NUMBERS = (
    *("faithfulness", "answer_relevancy", "hallucinated", "context_relevancy", "context_usage"),
    *("contextual_accuracy", "citation_accuracy", "context_similarity"),
)
_SCHEMA = """
CREATE TABLE IF NOT EXISTS offline_scores (key BLOB PRIMARY KEY, value TEXT, used REAL);
CREATE INDEX IF NOT EXISTS offline_scores_by_use ON offline_scores (used);
"""
_LOCK_SECONDS = 30


def default_path() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "rag-monitor", "scores.db")


def cache_key(*parts: Any) -> bytes:
    return blake2b(json.dumps(parts).encode(), digest_size=20).digest()


class ScoreCache:
    """Scores in an SQLite file that runs may share. If it cannot be used, `fault` says why."""

    def __init__(self, path: Path | None, size: int) -> None:
        self._path = (path or default_path()).expanduser()
        self._size = size
        self.fault: str | None = None

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Any]:
        found = {}
        if keys and self._size and not self.fault:
            with self._tolerating_faults(), self._transaction() as database:
                touch = "UPDATE offline_scores SET used = ? WHERE key = ? RETURNING value"
                for key in keys:
                    for (value,) in database.execute(touch, (time.time(), key)).fetchall():
                        found[key] = json.loads(value)
        return found

    def put(self, values: Mapping[bytes, Any]) -> None:
        if values and self._size and not self.fault:
            with self._tolerating_faults(), self._transaction() as database:
                rows = [(key, json.dumps(value), time.time()) for key, value in values.items()]
                database.executemany("INSERT OR REPLACE INTO offline_scores VALUES (?, ?, ?)", rows)
                self._trim(database)

    def _trim(self, database: sqlite3.Connection) -> None:
        in_use = (
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        drop_a_tenth = (
            "DELETE FROM offline_scores WHERE key IN (SELECT key FROM offline_scores "
            "ORDER BY used LIMIT (SELECT 1 + count(*) / 10 FROM offline_scores))"
        )
        while database.execute(in_use).fetchone()[0] > self._size:
            if not database.execute(drop_a_tenth).rowcount:
                break

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if not self._path.exists():
            self._path.touch(0o600)  # It holds the claims of users' answers.
        with closing(sqlite3.connect(self._path, _LOCK_SECONDS, isolation_level=None)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; BEGIN IMMEDIATE; {_SCHEMA}")
            yield database
            database.execute("COMMIT")

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            self.fault = (
                f"The score cache {self._path} could not be used ({error}). "
                "Delete it, or set `score_cache` to another file."
            )


@dataclass(frozen=True, slots=True)
class ScorerProbe:
    """One request to the scorer.

    `score` is what production computes, and `check` only the verdicts on the claims. `similarity`
    compares the answer with the only context, and comes back as `context_similarity`.
    """

    kind: Literal["score", "check", "similarity"]
    content: Content


class CachedScorer:
    """A scorer behind a cache. `with_similarity` says whether it gives `context_similarity`."""

    def __init__(
        self, load: Callable[[], Scorer], cache: ScoreCache, with_similarity: bool = False
    ) -> None:
        self._load = load
        self._with_similarity = with_similarity
        self.cache = cache
        self.fingerprint: str | None = None  # Until a scorer is needed.
        self.reused = 0
        self.computed = 0

    @cached_property
    def _scorer(self) -> Scorer:
        scorer = self._load()
        self.fingerprint = scorer.fingerprint
        return scorer

    @property
    def error_rates(self) -> ErrorRates | None:
        """The scorer's error rates, if they were measured and are better than chance."""
        rates: ErrorRates | None = getattr(self._scorer, "error_rates", None)
        if rates is None or not (rates.positives and rates.negatives):
            return None
        return rates if rates.true_positive_rate > rates.false_positive_rate else None

    @cached_property
    def correctness_curve(self) -> Curve | None:
        """The calibration of `answer_correctness`, if it has been measured with this scorer."""
        return load_curves().get(curve_name(self._scorer) or "")

    def run(self, probes: Sequence[ScorerProbe]) -> dict[ScorerProbe, Score]:
        keys = {probe: self._key(probe) for probe in probes}
        kept = self.cache.get(list(keys.values()))
        scores = {
            probe: _unpack(kept[key], probe.content)
            for probe, key in keys.items()
            if key in kept and self._is_complete(probe, kept[key])
        }
        self.reused += len(scores)
        fresh = {}
        for kind in ("score", "check", "similarity"):
            todo = [probe for probe in keys if probe.kind == kind and probe not in scores]
            results = self._compute(kind, [probe.content for probe in todo]) if todo else []
            for probe, score in zip(todo, results, strict=True):
                if score.outcome != Outcome.ERROR:
                    fresh[keys[probe]] = packed = _pack(score, self._with_similarity)
                    score = _unpack(packed, probe.content)  # So that a rerun reads the same.
                scores[probe] = score
        self.computed += len(fresh)
        self.cache.put(fresh)
        return scores

    def _is_complete(self, probe: ScorerProbe, packed: dict[str, Any]) -> bool:
        return probe.kind != "score" or packed["with_similarity"] or not self._with_similarity

    def _key(self, probe: ScorerProbe) -> bytes:
        content = probe.content
        return cache_key(
            self._scorer.fingerprint,
            probe.kind,
            content.query,
            content.answer,
            [(context.id, context.text) for context in content.contexts],
            [(turn.role, turn.text) for turn in content.history],
        )

    def _compute(self, kind: str, contents: list[Content]) -> list[Score]:
        scorer: Any = self._scorer
        if kind != "similarity":
            return list(getattr(scorer, kind, scorer.score)(contents))
        answers = scorer.toolkit.embed([content.answer or "" for content in contents])
        references = scorer.toolkit.embed([content.contexts[0].text for content in contents])
        cosines = (float(one @ other) for one, other in zip(answers, references, strict=True))
        return [
            Score(Outcome.SCORED, context_similarity=round(min(max(cosine, 0), 1), 4))
            for cosine in cosines
        ]


def _pack(score: Score, with_similarity: bool) -> dict[str, Any]:
    return {
        "outcome": score.outcome,
        "with_similarity": with_similarity,
        "numbers": {
            name: value for name in _NUMBERS if (value := getattr(score, name)) is not None
        },
        "claims": [
            (c.start, c.end, c.verdict, [(e.context, e.start, e.end) for e in c.evidence])
            for c in score.claims
        ],
        # Apart from the claims, so that versions with and without them can share a cache.
        "words": [words_of(claim) for claim in score.claims],
    }


def _unpack(packed: dict[str, Any], content: Content) -> Score:
    answer = content.answer or ""
    marked = packed.get("words") or [()] * len(packed["claims"])
    claims = tuple(
        Claim(
            *(answer[start:end], start, end, Verdict(verdict)),
            evidence=tuple(Evidence(*span) for span in spans),
            unsupported_words=tuple(Words(*span) for span in words),
        )
        for (start, end, verdict, spans), words in zip(packed["claims"], marked, strict=True)
    )
    return replace(Score(Outcome(packed["outcome"]), claims=claims), **packed["numbers"])
