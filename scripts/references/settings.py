"""docs/settings.md: every setting, with its default."""

import inspect
import json
from typing import Literal, get_args, get_origin

from pydantic import ByteSize, SecretStr

from monitor.durations import Duration, format_duration
from monitor.overrides import BY_SERVICE
from monitor.settings import Settings
from scripts.references.markdown import table

_DURATION_READER = get_args(Duration)[-1]
# By the name of the class that declares the settings, in the order of the page.
_TITLES = {
    "ServerSettings": "HTTP server",
    "TokenSettings": "Named tokens",
    "EventSettings": "Events, sampling and redaction",
    "KafkaSettings": "Kafka",
    "SpanSettings": "Trace assembly",
    "StoreSettings": "Storage and retention",
    "PipelineSettings": "Replicas and workers",
    "ScoringSettings": "Scoring",
    "JudgeSettings": "Judge",
    "SignalSettings": "Your own signals and ignored sentences",
    "DriftSettings": "Drift detection",
    "ObjectiveSettings": "Alert objectives",
    "SinkSettings": "Exporting scores",
    "EvaluationSettings": "Evaluation and the release gate",
    "ByServiceSettings": "Settings for one service",
}

_SETTINGS = """\
A setting comes from a flag, else from a variable (`sample_rate` is `RAG_MONITOR_SAMPLE_RATE`), \
else from the YAML file that `--config` or `RAG_MONITOR_CONFIG` names. None is required, and an \
unknown one is an error.

Write times as `30s`, `15m` or `7d`, and sizes as `512MiB`. In a variable, a list is `a,b`, a map \
is `a=1,b=2`, and either may be JSON. A secret can also be read from a file that `<name>_file` \
names.

The last column marks those that [can differ by service](services.md)."""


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


def describe_setting(name):
    """A setting's default and meaning."""
    field = Settings.model_fields[name]
    return _default(field), _meaning(field)


def settings_page():
    areas = {title: [] for title in _TITLES.values()}
    for base in Settings.__mro__:
        if base.__module__.startswith("monitor.") and base is not Settings:
            for name in inspect.get_annotations(base):
                if name in base.model_fields:
                    row = [f"`{name}`", *describe_setting(name), "yes" * (name in BY_SERVICE)]
                    areas[_TITLES[base.__name__]].append(row)
    header = ["Setting", "Default", "Meaning", "By service"]
    tables = (f"## {title}\n\n{table(header, rows)}" for title, rows in areas.items())
    return ["# Settings", _SETTINGS, *tables]
