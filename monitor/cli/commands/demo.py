"""`rag-monitor demo` and `demo-traffic`."""

import asyncio
import io
import sys
from functools import partial
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.options import load_settings
from monitor.errors import UserError


def demo(
    act: Annotated[
        int,
        typer.Option(
            min=1,
            max=2,
            help="1: a bad prompt pages. 2: two services, canaries, stale documents and an own "
            "score, with the fast profile unless you name another.",
        ),
    ] = 1,
    host: options.Host = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The port. Default: 9724.")
    ] = None,
    profile: options.ScorerProfile = None,
    speed: Annotated[
        float, typer.Option(min=0.01, max=1000, help="2 plays twice as fast, if scoring keeps up.")
    ] = 1,
    stay: Annotated[
        bool, typer.Option("--stay/--exit", help="At the end, stay up until Ctrl-C, or exit.")
    ] = True,
) -> None:
    """Run the service on made-up traffic that goes bad. It needs no Kafka and no key."""
    from monitor.cli.running import run_until_signalled
    from monitor.demo.company.story import run_company_demo
    from monitor.demo.story import run_demo

    # The service warns when drift fires, which would tear the screen that shows the same.
    settings = load_settings(None, "error", host=host, port=port, profile=profile)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every encoding has the chart's blocks.
    play = run_demo if act == 1 else run_company_demo
    run_until_signalled(lambda: play(settings, speed, stay), settings)


def demo_traffic(
    url: options.SendUrl = None,
    kafka: options.Kafka = None,
    topic: options.SendTopic = None,
    rate: Annotated[float, typer.Option(metavar="N", help="Requests a second.")] = 2,
    healthy: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many healthy requests come first.")
    ] = 600,
    bad: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many follow from the bad release.")
    ] = 3600,
    config: options.Config = None,
) -> None:
    """Send the demo's traffic to a service that you run: healthy at first, then bad."""
    from monitor.demo.traffic import BAD, HEALTHY, send_traffic
    from monitor.remote.senders import HttpSender, KafkaSender

    # Brokers in the settings are not enough: made-up traffic must not reach them by accident.
    if bool(url) == bool(kafka):
        raise UserError("Give one of --url http://127.0.0.1:9724 and --kafka HOST:PORT.")
    if not rate > 0:
        raise UserError("--rate must be above 0.")
    settings = load_settings(config, "warning", kafka=kafka, topic=topic and [topic])
    sender = HttpSender(url, settings) if url else KafkaSender(settings)
    asyncio.run(
        send_traffic(sender, {HEALTHY: healthy, BAD: bad}, rate, partial(print, flush=True))
    )
