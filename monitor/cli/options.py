"""Options that several commands share."""

import difflib
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from monitor.cli.output.streams import note
from monitor.errors import UserError

if TYPE_CHECKING:
    from monitor.events.settings import EventSettings
    from monitor.files import ReadOptions
    from monitor.settings import Settings

_BETWEEN_PAIRS = re.compile(r",\s*(?=[\w.]+=)")


class Format(StrEnum):
    """The values of `--format`. A command that takes only some lists them in a `Literal`."""

    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    HTML = "html"
    JUNIT = "junit"
    MARKDOWN = "markdown"


TableOrJson = Literal[Format.TABLE, Format.JSON]
TableOrJsonl = Literal[Format.TABLE, Format.JSONL]

Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="A YAML file of settings.")
]
ScorerProfile = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The scorer: balanced (the default), light, fast or judge."),
]
ServiceName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Apply this service's settings to every row. Default: each row's own."
    ),
]
Store = Annotated[
    str | None,
    typer.Option(metavar="PATH|URL", help="An SQLite file, or a postgresql:// URL."),
]
Kafka = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Kafka's brokers, separated by commas.")
]
SendUrl = Annotated[
    str | None, typer.Option("--url", metavar="URL", help="A running service's address.")
]
SendTopic = Annotated[
    str | None, typer.Option(metavar="NAME", help="The topic to write. Default: rag-events.")
]
Topics = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A topic to read; repeat for more. Default: rag-events."),
]
ConsumerGroup = Annotated[
    str | None, typer.Option(metavar="NAME", help="The consumer group. Default: rag-monitor.")
]
OutputFile = Annotated[
    Path | None, typer.Option("--output", "-o", help="Default: standard output.")
]
Host = Annotated[str | None, typer.Option(help="The address to listen on. Default: 127.0.0.1.")]

_file_option = partial(typer.Option, metavar="NAME", rich_help_panel="Reading the file")
Encoding = Annotated[
    str | None, _file_option(help="Its encoding, such as cp1251. Default: detected.")
]


@dataclass(frozen=True)
class FileFlags:
    """The flags of every command that reads a file of rows."""

    dialect: Annotated[
        str | None,
        _file_option(
            help="Whose field names it has: rag-monitor, ragas, ragas-testset, deepeval, bedrock, "
            "langfuse-dataset, langfuse-traces, langfuse-observations, langsmith-dataset, "
            "langsmith-experiment, langsmith-runs, phoenix-dataset, phoenix-spans, passages or "
            "otlp. Default: detected."
        ),
    ] = None
    map: Annotated[
        list[str] | None,
        _file_option(
            metavar="FIELD=PATH",
            help="Take one of our fields from a column or a dotted path, as in answer=output.text. "
            "Can be repeated.",
        ),
    ] = None
    encoding: Encoding = None
    sheet: Annotated[
        str | None, _file_option(help="The sheet of a workbook. Default: the one that has rows.")
    ] = None

    def read_options(self, settings: "EventSettings", service: str | None = None) -> "ReadOptions":
        """How to read the file. Its rows come mapped, so decode them with `row_decoder`.

        `service` is for the rows that name none.
        """
        from monitor.files import ReadOptions
        from monitor.files.dialects.names import check_field

        overrides = {}
        # Printed mappings separate their pairs with commas, so that one can be pasted back.
        for pair in (part for text in self.map or () for part in _BETWEEN_PAIRS.split(text)):
            field, has_path, path = (part.strip() for part in pair.partition("="))
            if not has_path:
                raise UserError(f"--map {pair} must look like answer=output.text.")
            try:
                check_field(field)
            except ValueError as error:
                raise UserError(f"Bad value for --map: {error}") from None
            overrides[field] = path
        mappings = settings.mapping, settings.type_mapping
        return ReadOptions(
            self.dialect,
            overrides,
            self.encoding,
            self.sheet,
            *mappings,
            contexts_from_prompt=settings.takes_contexts_from_prompt,
            default_service=service,
        )


def load_settings(config: Path | None, logs_from: str | None = None, **flags: Any) -> "Settings":
    """Load the settings and start logging, from `log_level` unless the command has its own."""
    from monitor import settings, telemetry  # These are slow, so they wait until a command runs.

    loaded = settings.load_settings(config, **flags)
    telemetry.configure_logging(logs_from or loaded.log_level)
    return loaded


def load_file_settings(config: Path | None, service: str | None, **flags: Any) -> "Settings":
    """The settings of a command that reads a file of rows. There, a flag beats a block."""
    loaded = load_settings(config, **flags)
    if loaded.services:
        given = (name for name, value in flags.items() if value is not None)
        loaded = loaded.overruled({name: getattr(loaded, name) for name in given})
    return settings_of(loaded, service)


def settings_of(settings: "Settings", service: str | None) -> "Settings":
    """With `--service`, that service's settings for every row."""
    if service is None or not settings.services:
        return settings
    if service in settings.services:
        return settings.for_service(service)
    if close := difflib.get_close_matches(service, settings.services, n=1):
        note(f"{service} has no settings of its own. Did you mean `--service {close[0]}`?")
    return settings.model_copy(update={"services": {}})


def split_names(given: list[str] | None) -> list[str]:
    """The names from a flag that can be repeated, or be given a list with commas."""
    return [name.strip() for text in given or () for name in text.split(",")]
