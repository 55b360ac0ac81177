"""`rag-monitor calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import exit_status, options
from monitor.cli.options import FileFlags, Format, load_file_settings
from monitor.cli.output.streams import note


def calibrate(
    labelled_file: Annotated[
        Path, typer.Argument(help="Answers with `hallucinated`, `faithful` or `relevant`.")
    ],
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write the calibration.")
    ] = Path("calibration.json"),
    profile: options.ScorerProfile = None,
    service: options.ServiceName = None,
    format: Annotated[options.TableOrJson, typer.Option(help="How to report.")] = Format.TABLE,
    config: options.Config = None,
    *,
    reading: FileFlags,
) -> None:
    """Measure the scorer against your own labels, and refit it to them."""
    from monitor.cli.output.calibration import as_json, as_text
    from monitor.cli.output.progress import progress
    from monitor.evaluation.calibrating.labels import read_labelled, with_their_settings
    from monitor.evaluation.calibrating.study import run_study
    from monitor.files import read_rows, row_decoder

    general = load_file_settings(config, None, profile=profile)
    settings = options.settings_of(general, service)
    rows = read_rows(labelled_file, reading.read_options(settings))
    labelled, unlabelled = read_labelled(labelled_file, rows, row_decoder(settings))
    labelled, settings = with_their_settings(labelled, settings, note)
    study = run_study(labelled, settings, output, progress, general.variants())
    written = output if study.calibration else None
    render = as_text if format == Format.TABLE else as_json
    print(render(study, len(labelled), unlabelled, written))
    if written and general.services:
        note("For one service alone, set `calibration` in its block under `services`.")
    is_conclusive = study.has_auroc if settings.profile == "judge" else written is not None
    if not is_conclusive:
        raise typer.Exit(exit_status.INCONCLUSIVE)
