"""Checking a team's own signals: their scorers, and the scores that go unused."""

from collections import Counter
from collections.abc import Iterable, Mapping

from monitor.doctor.report import Checklist
from monitor.errors import UserError
from monitor.events.schema import Content, Event, Feedback
from monitor.events.scores import EvaluatorError
from monitor.settings import Settings
from monitor.signals.own.readings import Fault, explain, read_scores
from monitor.signals.own.scorers import OwnScorer

_SHOWN = 10


def check_unused(report: Checklist, where: str, unused: Mapping[tuple[str, str], int]) -> None:
    """`unused` counts scores by name and fault."""
    for (name, fault), count in Counter(unused).most_common(_SHOWN):
        finding, fix = explain(name, Fault(fault), count)
        report.warn(f"{where}, {finding}", fix)


def check_scores(report: Checklist, settings: Settings, events: Iterable[Event]) -> None:
    unused: Counter[tuple[str, str]] = Counter()
    for event in events:
        if not isinstance(event, Feedback) and event.scores:
            own = settings.for_service(event.service).own
            unused.update(read_scores(own, event.scores).faults.items())
    check_unused(report, "In these records", unused)


def check_scorers(report: Checklist, settings: Settings, trial: Content) -> None:
    for name in sorted(settings.own_scorers):
        try:
            [result] = OwnScorer(name).score([trial])
        except UserError as error:
            report.fail(str(error))
            continue
        if isinstance(result, EvaluatorError):
            report.fail(f"The scorer `{name}` loads, but cannot score: {result}.")
        else:
            report.ok(f"The scorer `{name}` gave a trial answer {result}.")
