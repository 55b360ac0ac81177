"""JSON for programs. Fields may be added; none is renamed or taken away."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from monitor import __version__
from monitor.evaluation.comparison import Comparison
from monitor.evaluation.gate.decision import Decision, categories_of
from monitor.evaluation.metrics.results import RowResult, Summary
from monitor.evaluation.output import phrases
from monitor.evaluation.report import Report, Segment

JsonObject = dict[str, Any]


def of_report(report: Report, decision: Decision | None = None) -> JsonObject:
    gate = {"gate": _decision(decision)} if decision else {}
    curve = report.correctness_curve
    return gate | {
        "metrics": of_metrics(report.metrics),
        "left_out": report.left_out,
        "fingerprint": report.fingerprint,
        "own_metrics": [asdict(metric) for metric in report.wanted if metric.definition],
        "from_scorer": sorted(report.from_scorer),
        "correctness_curve": curve.model_dump() if curve else None,
        "tier": report.settings.tier,
        "relevance_level": report.settings.relevance_level,
        "source": report.source,
        "version": __version__,
        "outcomes": dict(Counter(r.outcome for r in report.rows if r.outcome).most_common()),
        "failure_modes": [asdict(one) | {"n": len(rows)} for one, rows in report.failures.items()],
        "categories": _segments(report.categories),
        "labels": {name: _segments(split) for name, split in report.labels.items()},
        "notes": report.notes,
        "warnings": [_warning(warning) for warning in phrases.warnings_of(report, decision)],
        "rows": [of_row(result) for result in report.rows],
    }


def of_metrics(summaries: Mapping[str, Summary]) -> JsonObject:
    return {
        name: {
            "value": summary.estimate.value,
            "n": summary.n,
            "low": summary.estimate.low,
            "high": summary.estimate.high,
            "status": summary.status,
            "std": summary.std,
            "threshold": summary.threshold,
            "lower_is_better": summary.metric.lower_is_better,
            "only_warns": summary.only_warns,
        }
        | ({"corrected": asdict(summary.corrected)} if summary.corrected else {})
        for name, summary in summaries.items()
    }


def of_row(result: RowResult) -> JsonObject:
    row = result.row
    details = {
        "claims": list(map(asdict, result.claims)),
        "claims_by_reference": list(map(asdict, result.claims_by_reference)),
        "reference_claims": list(map(asdict, result.reference_claims)),
        "omitted_claims": result.omitted_claims,
        "missing_points": result.missing_points,
        "unmatched_sentences": result.unmatched_sentences,
        "missing_entities": result.missing_entities,
    }
    return {
        "id": row.id,
        "place": row.place,
        "service": row.service,
        "digest": row.digest,
        "category": row.category,
        "labels": dict(row.labels),
        "query": row.content.query,
        "answer": row.content.answer,
        "outcome": result.outcome,
        "error": result.error,
        "metrics": result.values,
        "failure": asdict(result.failure) if result.failure else None,
    } | {name: value for name, value in details.items() if value}


def of_comparison(comparison: Comparison) -> JsonObject:
    metrics = {
        ranking.metric.name: {
            "n": ranking.n,
            "lower_is_better": ranking.metric.lower_is_better,
            "ranking": [asdict(place) | {"is_behind": place.is_behind} for place in ranking.places],
        }
        for ranking in comparison.rankings
    }
    return {
        "metrics": metrics,
        "runs": comparison.names,
        "paired_rows": comparison.paired_rows,
        "notes": comparison.notes,
    }


def _decision(decision: Decision) -> JsonObject:
    findings = [
        {
            "metric": one.metric.name,
            "kind": one.kind,
            "message": phrases.finding(decision, one),
            "stage": one.stage,
            "categories": categories_of(one.rows),
            "rows": [result.row.id for result in one.rows],
            "waiver": one.waiver.model_dump(mode="json") if one.waiver else None,
        }
        for one in decision.findings
    ]
    changes = {
        name: {
            "n": change.n,
            "before": change.before,
            "after": change.after,
            "difference": asdict(change.difference),
            "p_value": change.p_value,
            "is_regression": change.is_regression,
        }
        for name, change in decision.changes.items()
    }
    return {
        "verdict": decision.verdict,
        "stage": decision.stage,
        "message": phrases.headline(decision),
        "findings": findings,
        "doubts": decision.doubts,
        "against": decision.against,
        "paired_rows": decision.paired_rows,
        "changes": changes,
        "notes": decision.notes,
    }


def _warning(warning: phrases.ReportWarning) -> JsonObject:
    return {
        "kind": warning.kind,
        "message": warning.message,
        "metrics": warning.metrics,
        "rows": [result.row.id for result in warning.rows],
    }


def _segments(split: Mapping[str, Segment]) -> JsonObject:
    return {
        name: {"n": len(segment.rows), "metrics": of_metrics(segment.metrics)}
        for name, segment in split.items()
    }
