"""Writes the pages of docs/ that list the settings, metrics, signals and commands.

It also renews the chart's copies of the rules and dashboards.

python -m scripts.references
"""

import inspect
import json
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer
from prometheus_client import CollectorRegistry
from pydantic import ByteSize, SecretStr

from monitor.cli.app import build_app
from monitor.durations import Duration, format_duration
from monitor.overrides import BY_SERVICE
from monitor.pipeline.metrics import catalog
from monitor.pipeline.metrics.collectors import GaugeGroup
from monitor.settings import Settings
from monitor.signals.registry import SIGNALS
from scripts import chart_files

DOCS = Path(__file__).parents[1] / "docs"
_NOTICE = "<!-- Written by `python -m scripts.references`. Change the code, not this page. -->"
_DURATION_READER = get_args(Duration)[-1]

_SETTINGS = """\
A setting comes from a flag, else from a variable (`sample_rate` is `RAG_MONITOR_SAMPLE_RATE`), \
else from the YAML file that `--config` or `RAG_MONITOR_CONFIG` names. None is required, and an \
unknown one is an error.

Write times as `30s`, `15m` or `7d`, and sizes as `512MiB`. In a variable, a list is `a,b`, a map \
is `a=1,b=2`, and either may be JSON. A secret can also be read from a file that `<name>_file` \
names.

The last column marks those that [can differ by service](services.md)."""
_METRICS = """\
`GET /metrics` serves these, and the standard `process_*` ones. Counters and histograms are each \
replica's own: sum them. The drift, backlog and store gauges come from the shared store: take \
their `max`. "Live" leaves out backfill. Histograms carry trace ids as exemplars in OpenMetrics, \
which Prometheus keeps with `--enable-feature=exemplar-storage`."""
_SIGNALS = """\
These are the values of the label `signal`. The `rag_drift_*` gauges have them all. The score \
metrics have those that are measured on scores, but for the shares of an outcome, which \
`rag_evaluations_total` counts. `truncation_rate` and `empty_rate` are in the score metrics too, \
where every answer counts and weighs 1. `recurring_sentence` has no baseline, and is exported once \
it has fired."""
_COMMANDS = """\
Results go to standard output; progress and logs go to standard error. The exit status is 0 for \
done or passed, 1 for a failed gate, 2 for bad usage or input, and 3 for an inconclusive result."""


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _default(field):
    value = field.get_default(call_default_factory=True)
    if isinstance(value, SecretStr):
        value = value.get_secret_value()
    if value in (None, "", [], {}, ()):
        return ""
    if isinstance(value, ByteSize):
        value = value.human_readable().replace(".0", "")
    elif _DURATION_READER in field.metadata:
        value = format_duration(value)
    elif isinstance(value, list | tuple):
        value = ",".join(value)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _meaning(field):
    meaning = " ".join(field.description.split())
    options = (field.annotation, *get_args(field.annotation))
    if get_origin(field.annotation) is Literal:
        choices = ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
        return f"{meaning} One of {choices}."
    return f"{meaning} A secret." if SecretStr in options else meaning


def settings_page():
    areas = {}
    for base in reversed(Settings.__mro__):
        if base.__module__.startswith("monitor.") and base is not Settings:
            title = base.__name__.removesuffix("Settings")
            areas[title] = [
                [f"`{name}`", _default(field), _meaning(field), "yes" * (name in BY_SERVICE)]
                for name, field in base.model_fields.items()
                if name in inspect.get_annotations(base)
            ]
    tables = (
        f"## {title}\n\n{_table(['Setting', 'Default', 'Meaning', 'By service'], rows)}"
        for title, rows in sorted(areas.items())
        if rows
    )
    return ["# Settings", _SETTINGS, *tables]


def declared_metrics():
    """Each metric of the catalogue: its name, type, labels and help text."""
    registry = CollectorRegistry()
    for declared in vars(catalog).values():
        if isinstance(declared, GaugeGroup):
            for suffix, text in declared.help_texts.items():
                yield declared.prefix + suffix, "gauge", declared.labels, text
        elif inspect.isclass(declared) and declared.__module__ == catalog.__name__:
            declared(registry)
    for collector in registry._collector_to_names:
        for family in collector.collect():
            labels = getattr(collector, "_labelnames", None) or getattr(family, "_labelnames", ())
            name = family.name + {"counter": "_total", "info": "_info"}.get(family.type, "")
            if name.startswith("rag_"):
                yield name, family.type, labels, family.documentation


def metrics_page():
    metrics = sorted(
        [f"`{name}`", kind, ", ".join(f"`{label}`" for label in labels), text]
        for name, kind, labels, text in declared_metrics()
    )
    signals = [
        [
            f"`{name}`",
            f"{signal.source.value}s",
            signal.unit,
            "up" if signal.lower_is_better else "down",
            "page" if signal.pages else "ticket",
        ]
        for name, signal in SIGNALS.items()
    ]
    return [
        "# Metrics",
        _METRICS,
        _table(["Name", "Type", "Labels", "Meaning"], metrics),
        "## Signals",
        _SIGNALS,
        _table(["Signal", "Measured on", "Unit", "Drifts", "By default"], signals),
    ]


def _command_sections(command, name):
    if children := getattr(command, "commands", None):
        for child in sorted(children):
            yield from _command_sections(children[child], f"{name} {child}".strip())
        return
    context = typer.Context(command)
    parameters = [one for one in command.get_params(context) if one.name != "help"]
    records = [parameter.get_help_record(context) for parameter in parameters]
    rows = [[f"`{usage}`", text.replace("\\[", "[")] for usage, text in filter(None, records)]
    yield f"## {name}\n\n{command.help}"
    if rows:
        yield _table(["Argument", "Meaning"], rows)


def commands_page():
    return ["# Commands", _COMMANDS, *_command_sections(typer.main.get_command(build_app()), "")]


def pages():
    built = {"settings": settings_page(), "metrics": metrics_page(), "commands": commands_page()}
    return {
        DOCS / f"{name}.md": "\n\n".join([_NOTICE, *parts]) + "\n" for name, parts in built.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
    chart_files.write()
