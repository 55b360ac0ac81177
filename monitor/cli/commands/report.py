"""`rag-monitor report`."""

import time
from typing import Annotated, Literal

import typer

from monitor.cli import options
from monitor.cli.options import Format, load_settings
from monitor.cli.output.streams import open_output
from monitor.errors import UserError


def report(
    since: Annotated[
        str | None,
        typer.Option(metavar="AGE|TIME", help="The period's start. Default: 30d before its end."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="AGE|TIME", help="The period's end. Default: now.")
    ] = None,
    service: Annotated[str | None, typer.Option(help="Only this service.")] = None,
    document: Annotated[
        str | None, typer.Option(metavar="ID", help="Only the answers that drew on this document.")
    ] = None,
    output: options.OutputFile = None,
    format: Annotated[
        Literal[Format.HTML, Format.MARKDOWN] | None,
        typer.Option(help="Default: html for an --output in .html, else markdown."),
    ] = None,
    store: options.Store = None,
    config: options.Config = None,
) -> None:
    """Write one page on a period: trends, incidents, releases, and what fails most."""
    from monitor.durations import DAY
    from monitor.events.moments import read_moment
    from monitor.review.opening import open_store
    from monitor.review.overview import summarise_services
    from monitor.review.period_report import load_service_report
    from monitor.review.window import load_window, window_before
    from monitor.web.rendering import render_report

    now, settings = time.time(), load_settings(config, store=store)
    end = now if until is None else _read_end(until, now)
    start = end - 30 * DAY if since is None else read_moment(since, "--since", now)
    if start >= end:
        raise UserError("--since must be before --until, and in the past.")
    is_html = format == Format.HTML if format else bool(output and ".htm" in output.suffix.lower())
    with open_store(settings, service) as database:
        window = database.read_now(load_window, start, end, now)
        before = database.read_now(window_before, window, now)
        reports, retentions = [], []
        for summary in database.read_now(summarise_services, now, with_retired=True):
            if service in (None, summary.service):
                labels = settings.for_service(summary.service).drift_release_labels
                one = database.read_now(
                    load_service_report,
                    summary,
                    labels,
                    window,
                    before,
                    now,
                    document and document.strip(),
                )
                if one.focus and one.focus.is_empty:
                    continue
                if service or summary.status.retired_at is None or not one.is_empty:
                    reports.append(one)
                    retentions.append(settings.for_service(summary.service).score_retention)
    if document and not reports:
        raise UserError(f"No sampled or voted answer of that period drew on {document!r}.")
    kept_since = now - min(retentions, default=settings.score_retention)
    text = render_report(reports, is_html, settings.public_url, window, kept_since, now)
    with open_output(output) as file:
        file.write(text.encode())


def _read_end(text: str, now: float) -> float:
    """A time that is yet to come, such as the end of this month, means now."""
    from monitor.events.limits import END_OF_TIME
    from monitor.events.moments import parse_moment, read_moment

    later = parse_moment(text, END_OF_TIME)
    is_to_come = parse_moment(text, now) is None and later is not None
    return now if is_to_come else min(now, read_moment(text, "--until", now))
