"""docs/commands.md: every command, with its arguments."""

import dataclasses

import typer

from monitor.cli.app import build_app
from monitor.cli.options import FileFlags
from scripts.references.markdown import table

_COMMANDS = """\
Results go to standard output; progress and logs go to standard error. The exit status is 0 for \
done or passed, 1 for a failed gate, 2 for an error, and 3 for an inconclusive result."""
_HEADER = ["Argument", "Meaning"]
_FILE_OPTIONS = [field.name for field in dataclasses.fields(FileFlags)]


def _commands(command, name=""):
    if children := getattr(command, "commands", None):
        for child in sorted(children):
            yield from _commands(children[child], f"{name} {child}".strip())
    else:
        yield name, command


def _rows(command):
    """A row for each parameter that the help shows, by its name."""
    context = typer.Context(command)
    return {
        one.name: [f"`{record[0]}`", record[1].replace("\\[", "[")]
        for one in command.get_params(context)
        if one.name != "help" and (record := one.get_help_record(context))
    }


def commands_page():
    sections, file_rows = [], []
    for name, command in _commands(typer.main.get_command(build_app())):
        rows = _rows(command)
        reads_files = rows.keys() >= set(_FILE_OPTIONS)
        if reads_files:
            file_rows = [rows.pop(option) for option in _FILE_OPTIONS]
        sections.append(f"## {name}\n\n{command.help}")
        if rows:
            sections.append(table(_HEADER, rows.values()))
        if reads_files:
            sections.append("It also takes the [file options](#file-options).")
    return [
        "# Commands",
        _COMMANDS,
        *sections,
        "## File options",
        "Every command that reads rows from a file takes these. Each overrides what the reader "
        "detects, such as the [dialect](formats.md#file-dialects).",
        table(_HEADER, file_rows),
    ]
