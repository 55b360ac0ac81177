"""`rag-monitor score`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import (
    ConfigOption,
    DialectOption,
    EncodingOption,
    MapOption,
    ProfileOption,
    SheetOption,
    read_options,
)


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"


def register(app: typer.Typer) -> None:
    app.command()(score)


def score(
    file: Annotated[
        Path,
        typer.Argument(
            help="Rows with query, answer and contexts, as JSON Lines, JSON, CSV, TSV or xlsx. "
            "- is standard input."
        ),
    ],
    profile: ProfileOption = None,
    output: Annotated[
        Format, typer.Option("--format", help="A table, or a JSON record a row.")
    ] = Format.TABLE,
    config: ConfigOption = None,
    dialect: DialectOption = None,
    fields: MapOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
) -> None:
    """Score every row of a file, in order."""
    from monitor.cli.score.run import score_file
    from monitor.settings import load_settings
    from monitor.telemetry import configure_logging

    settings = load_settings(config, profile=profile)
    options = read_options(settings, dialect, fields, encoding, sheet)
    configure_logging(settings.log_level)
    score_file(file, options, settings, as_table=output == Format.TABLE)
