"""`rag-monitor serve`."""

from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.options import load_settings


def serve(
    host: options.Host = None,
    port: Annotated[int | None, typer.Option(help="The port. Default: 9724.")] = None,
    grpc_port: Annotated[
        int | None, typer.Option(help="A port for OTLP over gRPC, usually 4317. Default: none.")
    ] = None,
    store: options.Store = None,
    kafka: options.Kafka = None,
    topic: options.Topics = None,
    group: options.ConsumerGroup = None,
    start_from: Annotated[
        str | None,
        typer.Option(
            metavar="earliest|latest", help="Where a new group starts. Default: earliest."
        ),
    ] = None,
    sample_rate: Annotated[
        float | None, typer.Option(help="The share of answers to score. Default: 0.1.")
    ] = None,
    profile: options.ScorerProfile = None,
    role: Annotated[
        str | None,
        typer.Option(metavar="ingest|score|all", help="What this replica does. Default: all."),
    ] = None,
    config: options.Config = None,
) -> None:
    """Run the service. Without --kafka, it takes events over HTTP only."""
    from monitor.cli.running import run_until_signalled

    settings = load_settings(
        config,
        host=host,
        port=port,
        grpc_port=grpc_port,
        store=store,
        kafka=kafka,
        topic=topic or None,
        group=group,
        start_from=start_from,
        sample_rate=sample_rate,
        profile=profile,
        role=role,
    )

    async def run() -> None:
        from monitor.service import Service

        async with Service(settings) as service:
            await service.wait()

    run_until_signalled(run, settings)
