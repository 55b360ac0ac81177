"""`rag-monitor canary`."""

import asyncio
import time
from dataclasses import replace
from typing import Annotated

import typer

from monitor.cli import exit_status, options
from monitor.cli.commands.baseline import PlaceFlags
from monitor.cli.options import Format
from monitor.cli.output.streams import note
from monitor.durations import parse_duration
from monitor.errors import UserError

_STATUSES = {
    "promote": exit_status.SUCCESS,
    "rollback": exit_status.GATE_BLOCKED,
    "wait": exit_status.INCONCLUSIVE,
}


def canary(
    release: Annotated[
        str, typer.Argument(metavar="LABEL=VALUE", help="The release, such as prompt=v2.")
    ],
    against: Annotated[
        str | None,
        typer.Option(metavar="V", help="Another value. Default: the others, else the baseline."),
    ] = None,
    wait: Annotated[
        str, typer.Option(metavar="TIME", help="Ask until there is a verdict, for up to this long.")
    ] = "0s",
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Go by its requests from this time or age (2h) on."),
    ] = None,
    format: Annotated[options.TableOrJson, typer.Option(help="How to print it.")] = Format.TABLE,
    *,
    place: PlaceFlags,
) -> None:
    """Judge a release. Exits with 0 to promote it, 1 to roll it back, and 3 to wait."""
    from monitor.canary.releases import read_query
    from monitor.cli.output.canary import print_verdict
    from monitor.events.moments import read_moment
    from monitor.events.parsing import clean
    from monitor.events.schema import DEFAULT_SERVICE
    from monitor.remote.canaries import await_verdict

    label, _, value = (part.strip() for part in clean(release).partition("="))
    if not (label and value):
        raise UserError(f"Name the release as LABEL=VALUE, such as prompt=v2, not {release!r}.")
    try:
        patience = parse_duration(wait)
    except ValueError as error:
        raise UserError(f"Bad value for --wait: {error}.") from None
    service, other = (clean(text or "").strip() for text in (place.service, against))
    query = read_query(service or DEFAULT_SERVICE, label, value, other)
    if since:
        query = replace(query, since=read_moment(since, "--since", time.time()))
    settings = place.settings()
    view = asyncio.run(await_verdict(place.url, settings, query, not service, patience, note))
    print_verdict(view, as_json=format == Format.JSON)
    raise typer.Exit(_STATUSES[view["verdict"]])
