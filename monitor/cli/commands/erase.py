"""`rag-monitor erase`."""

from typing import Annotated

import typer

from monitor.cli.options import ConfigOption, StoreOption
from monitor.errors import UserError


def register(app: typer.Typer) -> None:
    app.command()(erase)


def erase(
    event_id: Annotated[str | None, typer.Option("--id", help="One exchange.")] = None,
    session_id: Annotated[str | None, typer.Option(help="Every exchange of a session.")] = None,
    user_id: Annotated[str | None, typer.Option(help="Every exchange of a user.")] = None,
    service: Annotated[str | None, typer.Option(help="Only in this service.")] = None,
    store: StoreOption = None,
    config: ConfigOption = None,
) -> None:
    """Erase a person's text from the store, and keep it from being stored again."""
    import asyncio
    import time

    from monitor.settings import load_settings
    from monitor.store import erasure
    from monitor.store.database import Database

    given = {"id": event_id, "session_id": session_id, "user_id": user_id}
    subjects = [erasure.Subject(name, value, service) for name, value in given.items() if value]
    if len(subjects) != 1:
        raise UserError("Give exactly one of --id, --session-id and --user-id.")
    database = Database.open_existing(load_settings(config, store=store).store.get_secret_value())
    try:
        count = database.write_now(erasure.erase, subjects[0], time.time())
        asyncio.run(database.scrub())
    finally:
        database.close()
    print(f"Erased the text of {count:,} exchanges. Their events will be stored without it.")
