"""The `rag-monitor` command."""

import inspect
import io
import os
import sys
import traceback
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
from monitor.cli.help import Command, Group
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
# The headings of `--help`, with their commands.
_TASKS = {
    "Try it": ["demo", "score", "demo-traffic"],
    "Run the monitor": ["serve", "doctor", "replay", "report", "erase", "baseline", "models"],
    "Check a release": ["eval", "gate", "compare", "canary", "golden"],
    "Fit it to your data": ["calibrate", "backtest"],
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
    """Watch a RAG service's answers, and page when they get worse.

    Start with `rag-monitor demo`. `rag-monitor COMMAND --help` explains each command.
    """


def build_app() -> typer.Typer:
    # Typer's own tracebacks can print local variables, which hold users' text and secrets.
    app = typer.Typer(
        cls=Group,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    tasks = {name: task for task, names in _TASKS.items() for name in names}
    app.callback()(_options)
    groups = {"": app}
    for name, text in _GROUP_HELP.items():
        groups[name] = typer.Typer(cls=Group, no_args_is_help=True, help=text)
        app.add_typer(groups[name], name=name, rich_help_panel=tasks.get(name))
    places = {name: place for place, name in enumerate(tasks)}
    for words in sorted(_COMMANDS, key=lambda words: places.get(words, len(places))):
        group, _, name = words.rpartition(" ")
        register = groups[group].command(name, cls=Command, rich_help_panel=tasks.get(words))
        register(_expand_flag_groups(_COMMANDS[words]))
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
    except Exception:  # Python's own status would be 1, which a script takes for a verdict.
        traceback.print_exc()
        sys.exit(exit_status.BAD_INPUT)
