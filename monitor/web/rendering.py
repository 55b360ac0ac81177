"""The templates. Whatever they insert is escaped, so users' text stays text."""

from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from aiohttp import web

from monitor import __version__
from monitor.drift.detection.floods import QUESTION_LABEL
from monitor.durations import format_time
from monitor.phrasing import counted, escape_markdown, one_line
from monitor.review.health import HEALTH_MEANINGS
from monitor.review.period_report import ServiceReport
from monitor.review.window import Window
from monitor.signals.registry import SIGNALS
from monitor.web import charts, wording
from monitor.web.highlights import answer_pieces
from monitor.web.markdown import format_answer
from monitor.web.prefix import own_path, root_of


def answer_path(service: str, event_id: str) -> str:
    """An answer's page. Proxies rewrite slashes and dots in a path, so those go in the query."""
    if any(part in (".", "..") or "/" in part or "\\" in part for part in (service, event_id)):
        return link("answer", service=service, id=event_id)
    return f"answers/{quote(service, safe='')}/{quote(event_id, safe='')}"


def link(path: str, **parameters: Any) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, doseq=True)
    return f"{path}?{query}" if query else path


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader("monitor.web", folder) for folder in ("templates", "static")]
        ),
        # Markdown has an escape of its own.
        autoescape=lambda name: not (name or "").endswith(".md"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        both_ends=wording.both_ends,
        counted=counted,
        excerpt=one_line,
        iso=format_time,
        duration=wording.rough_duration,
        markdown=escape_markdown,
        moment=wording.moment,
        number="{:,}".format,
        percent=wording.percent,
        result_of=wording.result_of,
        score=wording.score,
        seconds=wording.seconds,
        sparkline=wording.sparkline,
        title_of=wording.title_of,
        tone=wording.tone,
        unit_of=wording.unit_of,
        value_of=wording.value_of,
    )
    environment.globals.update(
        answer_path=answer_path,
        answer_pieces=answer_pieces,
        captions=wording.CAPTIONS,
        days=wording.days,
        draw=charts.draw,
        ending_meanings=wording.ENDINGS,
        format_answer=format_answer,
        health_meanings=HEALTH_MEANINGS,
        link=link,
        question_label=QUESTION_LABEL,
        outcome_meanings=wording.OUTCOMES,
        signals=SIGNALS,
        version=__version__,
    )
    return environment


def render(request: web.Request, template: str, status: int = 200, **values: Any) -> web.Response:
    path = own_path(request).removeprefix("/")
    query = request.rel_url.raw_query_string
    place = {"root": root_of(request), "here": f"{path}?{query}" if query else path}
    text = templates().get_template(template).render(place | values)
    return web.Response(
        body=text.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8"
    )


def render_report(
    reports: Sequence[ServiceReport],
    is_html: bool,
    url: str,
    window: Window,
    kept_since: float,
    now: float,
) -> str:
    """One page that needs no other file. Its links lead to the server at `url`."""
    template = templates().get_template("report.html" if is_html else "report.md")
    values = {"root": f"{url}/", "now": now}
    values |= {"since": window.since, "until": window.until, "kept_since": kept_since}
    return template.render(values, reports=reports) + "\n"
