"""Writing an evaluation's report, or a comparison, to standard output and to files."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from monitor.cli.options import Format
from monitor.cli.output.streams import note, write_stdout
from monitor.errors import UserError
from monitor.evaluation.comparison import Comparison
from monitor.evaluation.gate.decision import Decision
from monitor.evaluation.output import junit, markdown, outline, records, terminal
from monitor.evaluation.report import Report
from monitor.phrasing import one_line

# One for each part of the golden set. With a gate, the worst comes first.
Results = Sequence[tuple[Report, Decision | None]]

_BY_SUFFIX = {
    ".json": Format.JSON,
    ".jsonl": Format.JSONL,
    ".html": Format.HTML,
    ".xml": Format.JUNIT,
    ".md": Format.MARKDOWN,
    ".txt": Format.TABLE,
}


def check_outputs(paths: Iterable[Path] | None, inputs: Iterable[Path | None]) -> None:
    """Check that each output can be written, before the work, which can take minutes."""
    kept = {path.resolve() for path in inputs if path}
    for path in paths or ():
        if path.suffix.lower() not in _BY_SUFFIX:
            raise UserError(f"--output {path} must end in one of {', '.join(_BY_SUFFIX)}.")
        if path.resolve() in kept:
            raise UserError(f"--output {path} would overwrite an input. Give it another name.")
        folder = next(one for one in path.absolute().parents if one.exists())
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise UserError(f"Cannot write {path}. Name a file in a folder that can be written.")


def write_reports(results: Results, to_stdout: Format, paths: Iterable[Path] | None) -> None:
    for path in paths or ():
        text = _render(results, _BY_SUFFIX[path.suffix.lower()], for_stdout=False)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8", errors="replace")
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}") from None
    write_stdout(_render(results, to_stdout, for_stdout=True))
    if len(results) > 1:
        for report, decision in results:
            note(one_line(f"{report.source}: {outline.conclusion(report, decision).text}"))
    elif to_stdout != Format.TABLE:
        note(one_line(outline.conclusion(*results[0]).text))


def write_comparison(comparison: Comparison, kind: Format) -> None:
    if kind == Format.JSON:
        write_stdout(_as_json(records.of_comparison(comparison)))
    elif kind == Format.MARKDOWN:
        write_stdout(markdown.render(outline.of_comparison(comparison)))
    else:
        write_stdout(terminal.render(outline.of_comparison(comparison), for_stdout=True))


def _as_json(record: Any) -> str:
    return json.dumps(record, indent=1, allow_nan=False) + "\n"


def _render(results: Results, kind: Format, for_stdout: bool) -> str:
    match kind:
        case Format.TABLE:
            return "\n".join(
                terminal.render(outline.of_report(*one), for_stdout) for one in results
            )
        case Format.MARKDOWN:
            return "\n".join(markdown.render(outline.of_report(*one)) for one in results)
        case Format.JSON:
            first, *others = (records.of_report(*one) for one in results)
            gate = {"gate": first["gate"]} if "gate" in first else {}
            return _as_json(gate | {"reports": [first, *others]} if others else first)
        case Format.JSONL:
            rows = (result for report, _ in results for result in report.rows)
            return "".join(json.dumps(records.of_row(result)) + "\n" for result in rows)
        case Format.JUNIT:
            return junit.render_all(results)
        case Format.HTML:
            from monitor.evaluation.output import html

            return html.render_all(results)
