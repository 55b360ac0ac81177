"""`rag-monitor score`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import ConfigOption, ProfileOption


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"


def register(app: typer.Typer) -> None:
    app.command()(score)


def score(
    file: Annotated[Path, typer.Argument(help="Rows with query, answer and contexts; - is stdin.")],
    profile: ProfileOption = None,
    output: Annotated[Format, typer.Option("--format", help="How to write.")] = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Score every row of a file, in order."""
    from monitor.cli.score_file import score_file
    from monitor.settings import load_settings

    score_file(file, load_settings(config, profile=profile), as_table=output == Format.TABLE)
