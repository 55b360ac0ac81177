"""The service that an act of the demo plays on. Its store is deleted at the end."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from monitor.scoring.settings import ScoringSettings
from monitor.service import Service
from monitor.settings import Settings

# Only these are taken from the user. Their Kafka and their store must never see made-up traffic.
_USER_SETTINGS = [
    *ScoringSettings.model_fields,
    *("host", "port", "api_token", "ingest_token", "allow_unauthenticated"),
]

Show = Callable[[Service], Coroutine[Any, Any, None]]


async def perform(show: Show, given: Settings, of_the_act: Mapping[str, Any]) -> None:
    with TemporaryDirectory(prefix="rag-monitor-demo-") as directory:
        store = str(Path(directory, "demo.db"))
        taken = {name: getattr(given, name) for name in _USER_SETTINGS}
        await _serve(show, Settings.model_validate({**taken, **of_the_act, "store": store}))


async def _serve(show: Show, settings: Settings) -> None:
    async with Service(settings) as service:
        running = asyncio.create_task(service.wait())
        showing = asyncio.create_task(show(service))
        try:
            # A model that cannot load ends the service while the show is still waiting for it.
            done, _ = await asyncio.wait([running, showing], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            running.cancel()
            showing.cancel()
            await asyncio.wait([running, showing])
