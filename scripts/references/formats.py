"""docs/formats.md: the events, traces and files that go in, and the scores that come out."""

from dataclasses import fields
from typing import get_args

from monitor.cli.output.scores import COPIED_FIELDS
from monitor.events import limits
from monitor.events.catalog import EVENT_FIELDS
from monitor.events.finish_reasons import FINISH_MEANINGS, FINISH_WORDS, Finish
from monitor.events.rejects import Reason
from monitor.events.schema import Ending
from monitor.events.traces.catalog import CONVENTIONS, FIELD_SOURCES
from monitor.events.traces.outcomes import TraceOutcome
from monitor.files.dialects import catalog as dialects
from monitor.pipeline.ingest import span_intake
from monitor.pipeline.settings import SpanSettings
from monitor.scoring.results import Claim, Outcome, Score
from monitor.sources import http_bodies
from scripts.references.markdown import meanings_table, names, table, unwrapped
from scripts.references.meanings import (
    attribute_docstrings,
    constant_meanings,
    meanings_of,
    member_meanings,
)
from scripts.references.settings import describe_setting

_EVENT_SETTINGS = ("max_body_size", "max_event_size", "max_services", "max_label_values")

_FIELDS = """\
An event is one JSON object, in which unknown fields are ignored and null or NaN means absent. One \
with `"mapped": true` is read as it is, whatever the setting `mapping` says."""
_LIMITS = """\
An event past a fixed limit is rejected, and text is never cut short. NUL characters and lone \
surrogates are replaced by U+FFFD."""
_REJECTS = """\
A record that cannot be used never blocks those after it. `rag_events_rejected_total` counts it by \
`reason`, and [`GET /api/v1/rejects`](api.md#get-apiv1rejects) shows the latest."""
_FINISHES = """\
These values of `finish_reason` overrule the text of the answer, whatever their case or \
underscores. With any other value, such as `content_filter`, the text decides."""
_OUTCOMES = """\
Each sampled answer gets one outcome, which says whether it could be scored. A score that does not \
apply is null, never 0."""
_RECORDS = """\
`rag-monitor score --format jsonl` writes one record for each answer. Scores lie between 0 and 1, \
and [Evaluation metrics](evaluation-metrics.md#metrics) defines them in full."""
_CONVENTIONS = """\
The monitor reads the spans of these instrumentations. GenAI's attributes are read on any span, \
so a library may mix them with its own."""
_RESULTS = """\
Each trace gets one result, which `rag_traces_total` counts in its label `result`. A request that \
cannot be scored still gives latency, errors and tokens, and is never a hallucination or an empty \
retrieval."""
_TRACE_LIMITS = """\
Spans wait in the store until their trace is assembled into one exchange. An exchange with more \
text than `max_event_size` is timed but not scored."""
_ALIASES = """\
Case, spaces and underscores in a name do not matter, so `Actual Output` is `actual_output`. These \
aliases work in any file that lacks the field itself."""
_DIALECTS = """\
A dialect is the set of names that one tool writes. It is recognised from the first 100 rows, or \
named with `--dialect`."""


def _limits_table(*modules):
    rows = []
    for module in modules:
        own = [name for name in vars(module) if name.startswith(("MAX_", "EARLIEST_"))]
        for name, text in meanings_of(own, attribute_docstrings(module)).items():
            value = getattr(module, name)
            rows.append(
                [f"{value / 2**20:g} MiB" if name.endswith("_SIZE") else f"{value:,}", text]
            )
    return table(["Fixed limit", "Applies to"], rows)


def _settings_table(settings):
    rows = ([f"`{name}`", *describe_setting(name)] for name in settings)
    return table(["Setting", "Default", "Meaning"], rows)


def _finish_table():
    meanings = meanings_of(get_args(Finish), FINISH_MEANINGS)
    rows = ([names(FINISH_WORDS[finish]), text] for finish, text in meanings.items())
    return table(["`finish_reason`", "Meaning"], rows)


def _record_fields():
    claim = meanings_of([field.name for field in fields(Claim)], attribute_docstrings(Claim))
    return (
        COPIED_FIELDS
        | meanings_of(Ending._fields, attribute_docstrings(Ending))
        | meanings_of(Score(Outcome.SCORED).to_record(), attribute_docstrings(Score))
        | {f"claims[].{name}": text for name, text in claim.items()}
    )


def _conventions_table():
    rows = (
        [one.name, names(one.kind_attributes), f"{names(one.text_attributes)}. {one.note}"]
        for one in CONVENTIONS
    )
    return table(["Instrumentation", "A span's kind is in", "Text is read from"], rows)


def _dialect_rows():
    for dialect, text in constant_meanings(dialects, dialects.DIALECTS.values()):
        signs, _, remarks = text.partition("\n\n")
        columns = dict(dialect.columns)
        if dialect.rows_of:
            columns |= {field: (path,) for field, path in dialect.sources.items()}
        reads = [f"`{field}` from {names(found)}." for field, found in columns.items()]
        yield [f"`{dialect.name}`", signs, "<br>".join(filter(None, [*reads, remarks]))]


def formats_page():
    event_fields = ([f"`{name}`", *field] for name, field in EVENT_FIELDS.items())
    sources = ([f"`{name}`", text] for name, text in FIELD_SOURCES.items())
    aliases = ([f"`{name}`", names(others)] for name, others in dialects.ALIASES.items())
    return [
        "# Data formats",
        "This page lists what the monitor reads from events, traces and files, and the scores "
        "that it writes.",
        "## Event fields",
        _FIELDS,
        table(["Field", "Accepted forms", "Meaning"], event_fields),
        "## Event limits",
        _LIMITS,
        _limits_table(limits, http_bodies),
        _settings_table(_EVENT_SETTINGS),
        "## Reject reasons",
        _REJECTS,
        meanings_table("Reason", member_meanings(Reason)),
        "## Finish reasons",
        _FINISHES,
        _finish_table(),
        "## Outcomes",
        _OUTCOMES,
        meanings_table("Outcome", member_meanings(Outcome)),
        "## Score records",
        _RECORDS,
        meanings_table("Field", _record_fields()),
        "## Trace conventions",
        _CONVENTIONS,
        _conventions_table(),
        "Each trace with a retrieval, an LLM call or an agent becomes one exchange.",
        table(["Field of the exchange", "Comes from"], sources),
        "## Trace results",
        _RESULTS,
        meanings_table("Result", member_meanings(TraceOutcome)),
        "## Trace limits",
        _TRACE_LIMITS,
        _limits_table(span_intake),
        _settings_table(SpanSettings.model_fields),
        "## File dialects",
        _ALIASES,
        table(["Field", "Aliases"], aliases),
        unwrapped(attribute_docstrings(dialects)["ALIASES"]),
        _DIALECTS,
        table(["Dialect", "How it is recognised", "What it reads"], _dialect_rows()),
    ]
