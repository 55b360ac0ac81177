"""The `rag-monitor` command."""

import inspect
import io
import os
import sys
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Annotated, Any

import typer

from monitor import __version__
from monitor.cli import exit_status
from monitor.cli.commands import (
    backtest,
    baseline,
    calibrate,
    canary,
    demo,
    doctor,
    erase,
    evaluate,
    golden,
    models,
    replay,
    report,
    score,
    serve,
)
from monitor.cli.output.streams import discard_stdout
from monitor.errors import UserError

_COMMANDS: dict[str, Callable[..., None]] = {
    "backtest": backtest.backtest,
    "baseline show": baseline.show,
    "baseline set": baseline.set_baseline,
    "baseline accept": baseline.accept,
    "baseline reset": baseline.reset,
    "baseline undo": baseline.undo,
    "calibrate": calibrate.calibrate,
    "canary": canary.canary,
    "compare": evaluate.compare,
    "demo": demo.demo,
    "demo-traffic": demo.demo_traffic,
    "doctor": doctor.doctor,
    "erase": erase.erase,
    "eval": evaluate.evaluate,
    "gate": evaluate.gate,
    "golden export": golden.export,
    "golden generate": golden.generate,
    "models pull": models.pull,
    "replay": replay.replay,
    "report": report.report,
    "score": score.score,
    "serve": serve.serve,
}
_GROUP_HELP = {
    "baseline": "Show and change the baselines of drift.",
    "golden": "Make a golden set for `eval` and `gate`.",
    "models": "Prepare the models that score answers.",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"rag-monitor {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Watch a RAG service's answers, and page when they get worse."""


def build_app() -> typer.Typer:
    # Typer's own tracebacks can print local variables, which hold users' text and secrets.
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    groups = {"": app}
    for name, text in _GROUP_HELP.items():
        groups[name] = typer.Typer(no_args_is_help=True, help=text)
        app.add_typer(groups[name], name=name)
    for words, command in _COMMANDS.items():
        group, _, name = words.rpartition(" ")
        groups[group].command(name)(_expand_flag_groups(command))
    return app


def _expand_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take flags that belong together as one dataclass, which Typer cannot."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    def run(**flags: Any) -> None:
        for name, group in groups.items():
            flags[name] = group(**{field.name: flags.pop(field.name) for field in fields(group)})
        command(**flags)

    by_name = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__ = command.__doc__
    return run


def main() -> None:
    # Our matrices are small, and OpenBLAS's idle threads spin on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may be ASCII.
    try:
        build_app()(prog_name="rag-monitor")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(exit_status.BAD_INPUT)
    except BrokenPipeError:
        discard_stdout()
