"""`rag-monitor replay`."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.options import FileFlags, load_settings
from monitor.cli.output.streams import note
from monitor.errors import UserError
from monitor.phrasing import counted


def replay(
    file: Annotated[
        Path,
        typer.Argument(help="Events, as JSON Lines, JSON, CSV, TSV or xlsx. - is standard input."),
    ],
    url: options.SendUrl = None,
    kafka: options.Kafka = None,
    topic: options.SendTopic = None,
    rate: Annotated[
        float | None, typer.Option(metavar="N", help="Events a second. Default: no limit.")
    ] = None,
    keep_timestamps: Annotated[
        bool, typer.Option("--keep-timestamps", help="Send the file's times, not the present.")
    ] = False,
    service: Annotated[
        str | None, typer.Option(metavar="NAME", help="The service of rows that name none.")
    ] = None,
    config: options.Config = None,
    *,
    reading: FileFlags,
) -> None:
    """Send a file's events to a running service, over HTTP or through Kafka."""
    from monitor.cli.output.progress import progress
    from monitor.remote.replay import Replay
    from monitor.remote.senders import HttpSender, KafkaSender

    settings = load_settings(config, "warning", kafka=kafka, topic=topic and [topic])
    if (url and kafka) or not (url or settings.kafka):
        raise UserError("Give one of --url http://127.0.0.1:9724 and --kafka HOST:PORT.")
    if rate is not None and not rate > 0:
        raise UserError("--rate must be above 0.")
    read_options = reading.read_options(settings, service)
    sender = HttpSender(url, settings) if url else KafkaSender(settings)
    job = Replay(file, read_options, settings, keep_timestamps)
    try:
        asyncio.run(job.send(sender, rate, partial(progress, is_estimate=True), note))
    finally:
        if job.sent:  # Also after a failure, when it says how far the replay came.
            print(f"Sent {counted(job.sent, 'event')} to {sender.destination}.", flush=True)
