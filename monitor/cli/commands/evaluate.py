"""`rag-monitor eval`, `gate` and `compare`, and the flags that they share."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from monitor.cli import exit_status, options
from monitor.cli.options import FileFlags, Format
from monitor.cli.output.streams import note
from monitor.errors import UserError

if TYPE_CHECKING:
    from monitor.evaluation.evaluator import Evaluator
    from monitor.evaluation.metrics.catalog import Metric
    from monitor.settings import Settings

_target_option = partial(typer.Option, rich_help_panel="A live endpoint")

GoldenArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="The golden set; - is standard input.")
]
_EXIT_STATUS = {  # The worst first.
    "blocked": exit_status.GATE_BLOCKED,
    "inconclusive": exit_status.INCONCLUSIVE,
    "passed": exit_status.SUCCESS,
}


@dataclass(frozen=True)
class ScoringFlags:
    """What to measure, and with which scorer."""

    metrics: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Only these, as in ndcg@10,faithfulness."),
    ] = None
    profile: options.ScorerProfile = None
    service: options.ServiceName = None
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither reuse scores nor keep them.")
    ] = False
    config: options.Config = None

    def named_metrics(self, settings: "Settings") -> "list[Metric]":
        from monitor.evaluation.metrics.catalog import select

        return select(filter(None, options.split_names(self.metrics)), settings.own_metrics)

    def load_settings(self, **flags: Any) -> "Settings":
        size = 0 if self.no_cache else None
        return options.load_file_settings(
            self.config, self.service, profile=self.profile, score_cache_size=size, **flags
        )


@dataclass(frozen=True)
class ReportFlags:
    """What `eval` and `gate` judge by, where their answers come from, and what they write."""

    tier: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="internal, customer-facing (the default) or high-stakes."
        ),
    ] = None
    threshold: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=VALUE",
            help="In place of the tier's, as in latency_p95=4s or ndcg@8=off. Can be repeated.",
        ),
    ] = None
    format: Annotated[
        Format,
        typer.Option(
            metavar="NAME",
            help="What goes to standard output: table, json, jsonl, html, junit or markdown.",
        ),
    ] = Format.TABLE
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Also write a .json, .jsonl, .html, .xml, .md or .txt file. Can be repeated.",
        ),
    ] = None
    target: Annotated[
        str | None,
        _target_option(
            metavar="URL", help="Ask this RAG endpoint the questions, and evaluate its answers."
        ),
    ] = None
    target_body: Annotated[
        str | None,
        _target_option(metavar="JSON", help='What to send it, as in {"question": "{query}"}.'),
    ] = None
    target_map: Annotated[
        list[str] | None,
        _target_option(
            metavar="FIELD=PATH",
            help="Where its reply keeps a field, as in answer=data.text. Can be repeated.",
        ),
    ] = None
    concurrency: Annotated[
        int | None,
        _target_option(metavar="N", min=1, max=256, help="Questions at one time. Default: 4."),
    ] = None

    def load_settings(self, scoring: ScoringFlags) -> "Settings":
        """Load the settings. `--threshold` and `--target-map` add to theirs."""
        from pydantic import ValidationError

        from monitor.settings import load_settings

        base = scoring.load_settings(
            tier=self.tier, target_body=self.target_body, target_concurrency=self.concurrency
        )
        added = {}
        own: dict[str, Any] = {"signals": base.signals, "checks": dict.fromkeys(base.checks)}
        for name, flag, pairs in (
            ("thresholds", "threshold", self.threshold),
            ("target_mapping", "target-map", self.target_map),
        ):
            try:
                given = load_settings(None, environ={}, **own, **{name: ",".join(pairs or ())})
            except UserError as error:
                raise UserError(str(error).replace(name.replace("_", "-"), flag, 1)) from None
            added[name] = getattr(given, name)
        try:
            return base.overruled(added)
        except ValidationError as error:  # A service may give an own signal another range.
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise UserError(f"Bad value for --threshold: {cause}") from None


def evaluate(
    file: GoldenArgument,
    push: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Make the result this monitor's provisional baseline, of --service if given.",
        ),
    ] = None,
    *,
    scoring: ScoringFlags,
    reporting: ReportFlags,
    reading: FileFlags,
) -> None:
    """Evaluate a golden set by every metric that its rows allow."""
    from monitor.cli.output.evaluation import check_outputs, write_reports

    settings = reporting.load_settings(scoring)
    named = scoring.named_metrics(settings)
    check_outputs(reporting.outputs, [file])
    evaluator = _evaluator(settings, reading)
    reports = [
        evaluator.report(one, named, reporting.target, named) for one in evaluator.read(file)
    ]
    for report in reports:
        if not (scoring.metrics or report.errors or report.metrics.keys() - {"error_rate"}):
            raise UserError(
                f"No metric applies to {report.source}. Rows need an `answer`, or `retrieved_ids` "
                "and `relevant_ids`. --target asks a live service, and --map names other columns."
            )
    write_reports([(report, None) for report in reports], reporting.format, reporting.outputs)
    if push is not None and any(report.has_too_many_errors for report in reports):
        note("No baseline was set: too many rows could not be evaluated.")
        raise typer.Exit(exit_status.INCONCLUSIVE)
    if any(len(report.errors) == len(report.rows) for report in reports):
        raise typer.Exit(exit_status.INCONCLUSIVE)
    if push is not None:
        from monitor.remote.eval_push import push_baseline

        for report in reports:
            asyncio.run(push_baseline(report, push, scoring.service, settings, note))


def gate(
    file: GoldenArgument,
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="REPORT", help="Also block on a regression since this JSON report of eval."
        ),
    ] = None,
    waivers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A YAML list of known failures that only warn."),
    ] = None,
    *,
    scoring: ScoringFlags,
    reporting: ReportFlags,
    reading: FileFlags,
) -> None:
    """Pass or block a release. Exits with 0 if it passes, 1 if not, and 3 if it cannot tell."""
    from monitor.cli.output.evaluation import check_outputs, write_reports
    from monitor.evaluation.gate.decision import decide, gated_metrics
    from monitor.evaluation.gate.waivers import read_waivers
    from monitor.evaluation.metrics.catalog import in_order
    from monitor.evaluation.parts import earlier_run_of

    settings = reporting.load_settings(scoring)
    named = scoring.named_metrics(settings)
    check_outputs(reporting.outputs, [file, against, waivers])
    recorded = read_waivers(waivers, settings.own_metrics) if waivers else []
    evaluator = _evaluator(settings, reading)
    parts = evaluator.read(file)
    wanted = [gated_metrics(named, part.settings) for part in parts]
    runs = evaluator.saved_runs(against, in_order(chain(*wanted))) if against else None
    decisions = []
    for part, metrics in zip(parts, wanted, strict=True):
        earlier = earlier_run_of(part, runs, is_whole=len(parts) == 1) if runs else None
        report = evaluator.report(part, metrics, reporting.target, named)
        decisions.append(decide(report, earlier, recorded, datetime.now(UTC).date()))
    decisions.sort(key=lambda one: list(_EXIT_STATUS).index(one.verdict))
    write_reports([(one.report, one) for one in decisions], reporting.format, reporting.outputs)
    raise typer.Exit(_EXIT_STATUS[decisions[0].verdict])


def compare(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="A B [C...]", help="JSON reports of eval, or golden sets with their answers."
        ),
    ],
    format: Annotated[
        Literal[Format.TABLE, Format.JSON, Format.MARKDOWN], typer.Option(help="How to write.")
    ] = Format.TABLE,
    *,
    scoring: ScoringFlags,
    reading: FileFlags,
) -> None:
    """Rank several configurations metric by metric, with paired intervals."""
    from monitor.cli.output.evaluation import write_comparison
    from monitor.evaluation import comparison

    if len(set(files)) < max(len(files), 2):
        raise UserError("Give two or more files to compare, each of them once.")
    settings = scoring.load_settings()
    evaluator, wanted = _evaluator(settings, reading), scoring.named_metrics(settings)
    runs = []
    for file in files:
        run, *others = evaluator.saved_runs(file, wanted)
        if others:
            raise UserError(
                f"{file} holds services whose settings differ. Compare one service at a time, or "
                "evaluate all rows alike with --service."
            )
        runs.append(run)
    write_comparison(comparison.compare(runs, wanted), format)


def _evaluator(settings: "Settings", reading: FileFlags) -> "Evaluator":
    from monitor.cli.output.progress import progress
    from monitor.evaluation.evaluator import Evaluator

    return Evaluator(settings, reading.read_options(settings), progress, note)
