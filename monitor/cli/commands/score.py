"""`rag-monitor score`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.options import FileFlags, Format, load_file_settings
from monitor.cli.output.streams import note
from monitor.errors import UserError
from monitor.phrasing import counted


def score(
    file: Annotated[
        Path,
        typer.Argument(
            help="Rows with query, answer and contexts, as JSON Lines, JSON, CSV, TSV or xlsx. "
            "- is standard input."
        ),
    ],
    profile: options.ScorerProfile = None,
    service: options.ServiceName = None,
    format: Annotated[
        options.TableOrJsonl, typer.Option(help="A table, or a JSON record a row.")
    ] = Format.TABLE,
    config: options.Config = None,
    *,
    reading: FileFlags,
) -> None:
    """Score every row of a file, in order."""
    from monitor.cli.output.progress import progress
    from monitor.cli.output.scores import ScoreTable, print_record, print_summary
    from monitor.evaluation.file_scoring import FileScorer

    settings = load_file_settings(config, service, profile=profile)
    run = FileScorer(file, reading.read_options(settings, service), settings, note)
    as_table = format == Format.TABLE
    show = ScoreTable(run.first).print if as_table else print_record
    with progress("Scoring", run.total, is_estimate=True) as advance:
        run.run(show, advance)
    print_summary(run, sys.stdout if as_table else sys.stderr)
    if run.faults:
        raise UserError(
            f"{counted(run.faults, 'row')} of {run.name} could not be read. "
            "Each has the outcome `error`, with its cause."
        )
