"""An outline as Markdown, for a pull request or a job's summary."""

import re
from collections.abc import Iterator

from monitor.evaluation.output.outline import Line, Outline, Table
from monitor.evaluation.output.phrases import one_line

_MARKS = {"pass": "✅", "warn": "⚠️", "fail": "❌"}
_SPECIAL = re.compile(
    r"(?P<code>`[\w\[\]][\w\[\] -]*`(?!`))"  # Nothing acts inside a code span.
    r"|(?P<live>(?<!\w)@(?=\w)|@(?=[\w-]+\.\w*[a-z])|:(?=//|\w+:)|(?<=www)\.|#(?=\d))"
    r"|[\\`*~|\[\]$#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?![\d.])|(?<=^\d)[.)](?= )|[<>&]",
    re.IGNORECASE,
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def escape(text: str) -> str:
    """Text that stays text: no markup, and no mention, link or emoji made of it by GitHub."""

    def defuse(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        if found["live"]:
            return f"{found[0]}<!---->"
        return _ENTITIES.get(found[0], f"\\{found[0]}")

    return _SPECIAL.sub(defuse, one_line(text))


def render(outline: Outline) -> str:
    verdict, dot, rest = outline.conclusion.text.partition(". ")
    mark = _MARKS.get(outline.conclusion.tone or "", "")
    blocks = [f"### {mark} {escape(verdict + dot)}".replace("  ", " ")]
    blocks += [escape(text) for text in (rest, outline.subject) if text]
    # A reader of a pull request starts at the top, so the findings move there.
    for section in sorted(
        outline.sections, key=lambda one: one.title not in ("Findings", "Warnings")
    ):
        body = section.body
        text = "\n".join(_table(body) if isinstance(body, Table) else _lines(body))
        if section.is_detail:
            title = "".join(_ENTITIES.get(c, c) for c in one_line(section.title))
            blocks.append(f"<details><summary>{title}</summary>\n\n{text}\n\n</details>")
        else:
            blocks.append(f"#### {escape(section.title)}\n\n{text}")
    return "\n\n".join(blocks) + "\n"


def _table(table: Table) -> Iterator[str]:
    yield f"| {' | '.join(map(escape, table.header))} |"
    rules = ("---:" if index in table.numbers else "---" for index in range(len(table.header)))
    yield f"|{'|'.join(rules)}|"
    for row in table.rows:
        cells = (
            f"{_MARKS[cell]} {cell}" if cell and index == table.status else escape(cell)
            for index, cell in enumerate(row)
        )
        yield f"| {' | '.join(cells)} |"


def _lines(lines: list[Line]) -> Iterator[str]:
    for line in lines:
        yield (
            f"- {_MARKS[line.tone]} {escape(line.text)}" if line.tone else f"- {escape(line.text)}"
        )
        yield from (f"  - {escape(detail)}" for detail in line.details)
