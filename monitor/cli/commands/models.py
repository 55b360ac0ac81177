"""`rag-monitor models`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.options import load_settings
from monitor.cli.output.streams import note


def pull(
    folder: Annotated[
        Path | None,
        typer.Argument(
            help="Also write a copy here, for a lean install or a machine with no internet.",
            show_default=False,
        ),
    ] = None,
    profile: options.ScorerProfile = None,
    config: options.Config = None,
) -> None:
    """Download the models that the settings ask for, and make them ready to run."""
    from monitor.scoring.models.bundle import Bundle, fetch

    settings = load_settings(config, profile=profile)
    bundle = Bundle(folder) if folder else None
    for model in fetch(settings):
        note(f"Ready: {model.name} ({model.role})")
        if bundle:
            bundle.add(model, settings)
            if model.revision is None:
                note(f"{model.name} is a folder of yours. The other machine needs it too.")
    if bundle:
        note(
            f"{bundle.folder} holds {bundle.size() / 1e6:,.0f} MB, and may be read-only. "
            "To use it, set these, with the path that it has there:"
        )
        for name, value in bundle.variables().items():
            print(f"export {name}={shlex.quote(value)}")
