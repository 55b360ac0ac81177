"""What happened to each service in a period. It reads every score of it, so no page shows it."""

import random
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from monitor.drift.incident import Incident
from monitor.review.documents.focus import DocumentFocus
from monitor.review.documents.gaps import KnowledgeGaps, find_gaps
from monitor.review.documents.ranking import DocumentRanking, rank_documents
from monitor.review.overview import Overview, ServiceSummary, load_overview
from monitor.review.own_signals import load_own_series, own_point
from monitor.review.series import Point, point_of
from monitor.review.topics import Question, Topic, failing_topics
from monitor.review.trends import Trends, load_trends
from monitor.review.window import Window
from monitor.scoring.results import Outcome
from monitor.signals.registry import Signal, release_signals
from monitor.stats.weighted_means import WeightedMean
from monitor.store.database import Connection
from monitor.store.documents.reading import Period
from monitor.store.drift.feed import read_embedding
from monitor.store.events.summaries import Means, add_result, new_means
from monitor.store.review.incidents import latest_incidents
from monitor.store.review.own_scores import sampled_levels
from monitor.store.review.scores import all_scores, load_questions

_MAX_QUESTIONS = 1500  # Of those that failed, and as many of the rest.
_MAX_TOPICS = 8
_IRRELEVANT_BELOW = 0.5
_JUDGED = (
    Outcome.SCORED,
    Outcome.REFUSAL,
    Outcome.NO_CLAIMS,
    Outcome.NO_CONTEXT,
    Outcome.UNKNOWN_CONTEXT,
)


@dataclass
class ReleaseSummary:
    label: str
    value: str
    first_seen: float
    last_seen: float
    count: int = 0
    means: Means = field(default_factory=new_means)
    own: dict[Signal, WeightedMean] = field(default_factory=lambda: defaultdict(WeightedMean))

    @property
    def signals(self) -> dict[str, Point]:
        start = self.first_seen
        own = {one.name: own_point(one, levels, start) for one, levels in self.own.items()}
        return {name: point_of(mean, start) for name, mean in self.means.items()} | own


@dataclass(frozen=True)
class ServiceReport:
    summary: ServiceSummary
    overview: Overview
    before: Trends  # Of the period before, of the same length.
    incidents: list[Incident]
    releases: list[ReleaseSummary]
    topics: list[Topic]  # Those with the most failures.
    other_topics: list[Topic]
    documents: DocumentRanking
    gaps: KnowledgeGaps
    focus: DocumentFocus | None  # With one, incidents, releases and topics are that document's.

    @property
    def release_columns(self) -> list[Signal]:
        signals = self.overview.signals
        own = (one for one in signals.values() if any(one in r.own for r in self.releases))
        return [*(signals[name] for name in release_signals()), *own]

    @property
    def is_empty(self) -> bool:
        return not (self.overview.requests or self.overview.trends.series or self.incidents)


def load_service_report(
    connection: Connection,
    summary: ServiceSummary,
    release_labels: Collection[str],
    window: Window,
    before: Window,
    now: float,
    document: str | None = None,
) -> ServiceReport:
    service = summary.service
    period = Period(service, window.since, window.last)
    focus = DocumentFocus(connection, period, document) if document else None
    releases: dict[tuple[str, str], ReleaseSummary] = {}
    ids: dict[bool, list[int]] = {True: [], False: []}  # By whether the answer failed.
    for row in all_scores(connection, service, window.since, window.last, _JUDGED):
        if focus and not focus.add(row):
            continue
        time, relevancy = row["event_time"], row["answer_relevancy"]
        is_irrelevant = relevancy is not None and relevancy < _IRRELEVANT_BELOW
        is_refusal = row["outcome"] == Outcome.REFUSAL
        ids[bool(row["hallucinated"] or is_refusal or is_irrelevant)].append(row["id"])
        for label, value in row["labels"].items():
            if label in release_labels:
                release = releases.setdefault((label, value), ReleaseSummary(label, value, time, 0))
                release.last_seen = time
                release.count += 1
                add_result(release.means, row)
    own, judged = summary.status.own, {*ids[True], *ids[False]}
    levels = sampled_levels(connection, service, list(own.values()), (window.since, window.last))
    for name, level, evaluation_id, inclusion, labels in levels:
        for key in releases.keys() & labels.items() if evaluation_id in judged else ():
            releases[key].own[own[name]].add(level, 1 / inclusion)
    earlier = load_trends(connection, service, before.since, before.last, now, before.excess)
    times = (before.since, before.last)
    earlier.series.update(load_own_series(connection, service, own.values(), times, now))
    incidents = latest_incidents(connection, service, None, window.since)
    incidents = [one for one in incidents if not focus or focus.is_named_in(connection, one)]
    topics = failing_topics(_sample_questions(connection, ids), sys.maxsize)
    return ServiceReport(
        summary,
        load_overview(connection, service, window, now, own),
        earlier,
        [incident for incident in incidents if incident.onset <= window.last],
        _comparable(releases.values()),
        topics[:_MAX_TOPICS],
        topics[_MAX_TOPICS:],
        rank_documents(connection, period, list(release_labels)),
        find_gaps(connection, period),
        focus,
    )


def _comparable(releases: Iterable[ReleaseSummary]) -> list[ReleaseSummary]:
    """Every value of each label that had more than one, in the order that they came."""
    by_label = defaultdict(list)
    for release in releases:
        by_label[release.label].append(release)
    kept = [own for own in by_label.values() if len(own) > 1]
    return sorted((one for own in kept for one in own), key=lambda r: (r.label, r.first_seen))


def _sample_questions(connection: Connection, ids: dict[bool, list[int]]) -> list[Question]:
    """Read as many failures, which are rare, as other answers. The weights make up for it."""
    questions = []
    for failed, own in ids.items():
        chosen = random.Random(0).sample(own, min(len(own), _MAX_QUESTIONS))
        for row in load_questions(connection, chosen):
            embedding = read_embedding(row.query_embedding)
            weight = len(own) / len(chosen) / row.inclusion
            questions.append(Question(row.event_id, row.query, embedding, failed, weight))
    return questions
