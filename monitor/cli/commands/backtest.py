"""`rag-monitor backtest`: would it have paged?"""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.options import FileFlags, Format, load_file_settings
from monitor.cli.output.streams import note


def backtest(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="Scores as `score --format jsonl` writes them; - is standard input.",
        ),
    ],
    format: Annotated[
        options.TableOrJsonl, typer.Option(help="A table, or one line for each change of state.")
    ] = Format.TABLE,
    service: options.ServiceName = None,
    config: options.Config = None,
    *,
    reading: FileFlags,
) -> None:
    """Run the drift detector over past scores, to see whether it would have paged."""
    from monitor.cli.output.drift import print_backtest, print_notes, transition_line
    from monitor.drift.backtest import Backtest, with_text
    from monitor.drift.own_records import OwnRecords
    from monitor.drift.score_files import read_observations
    from monitor.files import read_rows

    settings = load_file_settings(config, service)
    run, own = Backtest(settings), OwnRecords(settings)
    transitions, printed = [], 0
    rows = read_rows(file, reading.read_options(settings, service))
    is_jsonl = format == Format.JSONL
    try:
        for name, observation, row in read_observations(file, rows, settings, own):
            for transition in run.add(name, observation):
                transitions.append(with_text(transition, row.data))
            while is_jsonl and printed < len(transitions) and run.is_settled(transitions[printed]):
                print(transition_line(transitions[printed]))
                printed += 1
    finally:
        for transition in transitions[printed:] if is_jsonl else ():
            print(transition_line(transition))
    if format == Format.TABLE:
        print_backtest(run, transitions, settings)
    print_notes(run)
    for remark in own.notes():
        note(remark)
