"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="A YAML file of settings.")
]
ProfileOption = Annotated[
    str | None,
    typer.Option(metavar="P", help="The scorer: balanced (the default), fast or judge."),
]
StoreOption = Annotated[
    str | None,
    typer.Option(metavar="PATH|URL", help="An SQLite file, or a postgresql:// URL."),
]
KafkaOption = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Kafka's brokers, separated by commas.")
]
