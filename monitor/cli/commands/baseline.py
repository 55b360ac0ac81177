"""`rag-monitor baseline`: show, set, accept, reset and undo."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor.cli import options
from monitor.cli.options import FileFlags, Format, load_settings, split_names
from monitor.cli.output.streams import note
from monitor.errors import UserError

if TYPE_CHECKING:
    from monitor.drift.baselines.requests import Action
    from monitor.settings import Settings


@dataclass(frozen=True)
class PlaceFlags:
    """Whose baselines, and where they are kept."""

    service: Annotated[
        str | None, typer.Option(metavar="NAME", help="The service, where there are several.")
    ] = None
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="A running service, instead of a store."),
    ] = None
    store: options.Store = None
    config: options.Config = None

    def settings(self) -> "Settings":
        if self.url and self.store:
            raise UserError("Give either --url or --store, not both.")
        return load_settings(self.config, store=self.store)


@dataclass(frozen=True)
class ChangeFlags:
    """Which signals a change is for, and what is recorded with it."""

    signal: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this signal. May be repeated.")
    ] = None
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why. It is kept with the version.")
    ] = ""
    author: Annotated[
        str, typer.Option(metavar="NAME", help="Who. The default is your user name.")
    ] = ""

    def body(self) -> dict[str, Any]:
        return {"signals": split_names(self.signal), "reason": self.reason, "author": self.author}


def show(
    history: Annotated[bool, typer.Option("--history", help="List every version.")] = False,
    format: Annotated[options.TableOrJson, typer.Option(help="How to print them.")] = Format.TABLE,
    *,
    place: PlaceFlags,
) -> None:
    """Show each signal's baseline, its state and its present value."""
    from monitor.cli.output.baselines import print_baselines
    from monitor.remote.baselines import read_baselines

    views = asyncio.run(read_baselines(place.url, place.settings(), place.service))
    print_baselines(views, history, as_json=format == Format.JSON)


def set_baseline(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", help="From `score --format jsonl`, or from `eval --format json`."
        ),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Use stored scores from this time or age (7d) on."),
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="And up to this one.")] = None,
    provisional: Annotated[
        bool, typer.Option("--provisional", help="Let it go on absorbing healthy live scores.")
    ] = False,
    *,
    change: ChangeFlags,
    place: PlaceFlags,
    reading: FileFlags,
) -> None:
    """Set baselines from a score file, an eval report, or a range of time."""
    from monitor.drift.score_files import read_baseline_file

    if (file is None) == (since is None) or (until and not since):
        raise UserError("Give either a FILE, or a time range with --since (and maybe --until).")
    settings = place.settings()
    own = options.settings_of(settings, place.service)
    common = change.body() | {"provisional": provisional}
    sources = (
        read_baseline_file(file, place.service, reading.read_options(own), own, note)
        if file
        else {place.service: {"since": since, "until": until}}
    )
    _change("set", place.url, settings, {name: common | one for name, one in sources.items()})


def accept(change: ChangeFlags, place: PlaceFlags) -> None:
    """Accept a signal's present level as the new normal. Needs --signal and --reason."""
    _change("accept", place.url, place.settings(), {place.service: change.body()})


def reset(change: ChangeFlags, place: PlaceFlags) -> None:
    """Forget baselines, and learn them again from the next scores."""
    _change("reset", place.url, place.settings(), {place.service: change.body()})


def undo(change: ChangeFlags, place: PlaceFlags) -> None:
    """Go back to the version before the latest change."""
    _change("undo", place.url, place.settings(), {place.service: change.body()})


def _change(
    action: "Action", url: str | None, settings: "Settings", bodies: dict[str | None, Any]
) -> None:
    from monitor.cli.output.baselines import print_change, print_way_back
    from monitor.remote.baselines import change_baselines

    asyncio.run(change_baselines(url, settings, action, bodies, print_change, note))
    print_way_back(action)
