"""A verdict with its grounds, as the API gives it."""

from dataclasses import dataclass
from typing import Any

from monitor.canary.decision import Verdict
from monitor.canary.judging import Finding, Judgement
from monitor.canary.releases import CanaryQuery, GivenVerdict
from monitor.durations import format_time
from monitor.phrasing import listed

View = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Run:
    """A value's traffic since it last arrived."""

    since: float
    last_seen: float
    requests: int
    seconds_a_request: float  # Lately.
    is_away: bool


@dataclass(frozen=True, slots=True)
class CanaryReport:
    query: CanaryQuery
    judgement: Judgement
    run: Run | None = None
    earlier: GivenVerdict | None = None  # On this run.
    obstacle: str = ""  # Why it must wait, whatever the judgement.

    @property
    def verdict(self) -> Verdict:
        if self.run is None or self.run.is_away or self.obstacle:
            return "wait"
        return self.judgement.verdict

    @property
    def is_news(self) -> bool:
        return self.verdict not in ("wait", self.earlier and self.earlier.verdict)

    @property
    def seconds_left(self) -> float | None:
        run, growth = self.run, self.judgement.growth
        if self.verdict != "wait":
            return 0
        if run is None or run.is_away or self.obstacle or growth is None:
            return None
        return max(1, round((growth - 1) * run.requests * run.seconds_a_request))

    @property
    def reason(self) -> str:
        if self.run and self.run.is_away:
            was = f" Its verdict was {self.earlier.verdict}." if self.earlier else ""
            return f"It no longer gets requests, and is judged anew if it comes back.{was}"
        return self.obstacle or _reason(self.judgement)

    def view(self, now: float) -> View:
        run, (service, label, value) = self.run, self.query.release
        decided_at = self.earlier.decided_at if self.earlier and not self.is_news else now
        tested = self.judgement.tested
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "seconds_left": self.seconds_left,
            "decided_at": None if self.verdict == "wait" else format_time(decided_at),
            "service": service,
            "label": label,
            "value": value,
            "against": self.query.against,
            "since": run and format_time(run.since),
            "last_seen": run and format_time(run.last_seen),
            "requests": run.requests if run else 0,
            "signals": {
                one.signal.name: _signal_view(one, tested) for one in self.judgement.findings
            },
        }


def _reason(judgement: Judgement) -> str:
    def names(*states: str) -> str:
        found = (one.signal.name for one in judgement.findings if one.state in states)
        return listed(found, limit=8)

    left_out = f" Left out: {names('absent')}." if names("absent") else ""
    if judgement.verdict == "rollback":
        worse = names("worse")
        return f"Worse in {worse}." if worse else "It was shown to be worse, and still looks it."
    if judgement.verdict == "promote" and names("undecided"):
        return f"It was shown to be within every margin, and still looks it.{left_out}"
    if judgement.verdict == "promote":
        return f"No signal is worse by more than its margin.{left_out}"
    if judgement.is_blind:
        return f"No signal that rates this service's answers has values.{left_out}"
    return f"Too little evidence yet on {names('undecided')}.{left_out}"


def _signal_view(finding: Finding, tested: int) -> View:
    """Figures are in the signal's own units, and a difference is the canary's less the other's."""
    signal, comparison = finding.signal, finding.comparison
    view: View = {
        "title": signal.title,
        "state": finding.state,
        "better": "lower" if signal.lower_is_better else "higher",
        "unit": signal.unit,
        "count": finding.count,
        "reference_count": finding.reference_count,
        "compared_with": finding.reference,
        **dict.fromkeys(("canary", "reference", "difference", "interval", "margin")),
        "note": finding.note,
    }
    if comparison is None:
        return view

    def shown(difference: Any) -> float:
        levels = max(-1.0, min(1.0, float(difference)))
        return round(signal.shown(levels) - signal.shown(0), 6) + 0.0

    return view | {
        "canary": round(signal.shown(float(comparison.canary.mean)), 6),
        "reference": round(signal.shown(float(comparison.reference.mean)), 6),
        "difference": shown(comparison.difference),
        "interval": sorted(map(shown, (comparison.lower_bound, comparison.upper_bound(tested)))),
        "margin": abs(shown(comparison.margin)),
    }
