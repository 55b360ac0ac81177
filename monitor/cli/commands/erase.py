"""`rag-monitor erase`."""

import asyncio
import math
import time
from collections.abc import Sequence
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.exit_status import INCONCLUSIVE
from monitor.cli.options import load_settings
from monitor.cli.output.streams import note
from monitor.errors import UserError
from monitor.phrasing import counted


def erase(
    event_id: Annotated[str | None, typer.Option("--id", help="One exchange.")] = None,
    session_id: Annotated[str | None, typer.Option(help="Every exchange of a session.")] = None,
    user_id: Annotated[str | None, typer.Option(help="Every exchange of a user.")] = None,
    service: Annotated[str | None, typer.Option(help="Only in this service.")] = None,
    wait: Annotated[
        bool,
        typer.Option(
            "--wait",
            help="Go on until the store's files are clear. Alone, it finishes earlier erasures.",
        ),
    ] = False,
    store: options.Store = None,
    config: options.Config = None,
) -> None:
    """Erase a person's text from the store, and keep it from being stored again."""
    from monitor.pipeline import erasure
    from monitor.review.opening import open_store
    from monitor.store.erasure import Subject

    given = {"id": event_id, "session_id": session_id, "user_id": user_id}
    subjects = [Subject(name, value, service) for name, value in given.items() if value]
    if len(subjects) > 1 or not (subjects or wait):
        raise UserError("Give exactly one of --id, --session-id and --user-id.")
    with open_store(load_settings(config, store=store), service=None) as database:
        pending = None
        if subjects:
            erased = asyncio.run(erasure.erase(database, subjects[0], time.time()))
            pending = erased.pending
            print(
                f"Erased the text of {counted(erased.count, 'exchange')}. "
                "Their events will be stored without it."
            )
            _print_list("Removed", erasure.REMOVED)
            _print_list("Kept", erasure.KEPT)
            _print_list("Out of reach, and yours to clean", erased.out_of_reach)
        if wait:
            note("Clearing the store's files. It is safe to stop this.")
            pending = asyncio.run(erasure.clean_files(database, math.inf))
    print(erasure.describe_pending(pending))
    if pending and wait:
        raise typer.Exit(INCONCLUSIVE)
    if pending and not pending.is_for_administrator:
        print("Without one, run `rag-monitor erase --wait`.")


def _print_list(title: str, items: Sequence[str]) -> None:
    print(f"{title}:", *items, sep="\n  ", flush=True)
