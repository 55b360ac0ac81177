"""Joining the parts: a file's records, its dialect, and their translation to rows."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from monitor.errors import UserError
from monitor.events.decoding import Decoder
from monitor.events.rejects import IgnoredEventError
from monitor.events.schema import DEFAULT_SERVICE
from monitor.events.settings import EventSettings
from monitor.files.cells import NUMBER_FIELDS, CellTypes, uses_decimal_commas
from monitor.files.dialects import quirks
from monitor.files.dialects.catalog import (
    OTLP,
    OURS,
    PASSAGES,
    Dialect,
    detect_dialect,
    named_dialect,
)
from monitor.files.dialects.conversations import UnansweredEndError
from monitor.files.dialects.names import MAIN_FIELDS, listed, path_options
from monitor.files.dialects.otlp import rows_of_exports
from monitor.files.dialects.passages import join_passages
from monitor.files.dialects.steps import rows_of_traces
from monitor.files.dialects.vocabulary import Vocabulary
from monitor.files.formats.delimited import detect_layout
from monitor.files.formats.json_records import json_records
from monitor.files.formats.workbook import sheet_rows
from monitor.files.opening import Text, open_input
from monitor.files.paths import ColumnMapping
from monitor.files.rows import BadCellError, BadFileError, Fields, RawRecord, ReadOptions, Row
from monitor.files.tables import table_records
from monitor.files.times import DateParser
from monitor.files.translation import Translator, our_spelling
from monitor.phrasing import counted
from monitor.progress import Notify

_FIRST_RECORDS = 100  # The dialect is told from these.


@dataclass(frozen=True)
class _OpenFile:
    records: Iterator[RawRecord]
    is_table: bool = False
    has_decimal_points: bool = True  # Where not, only the numbers themselves can tell.


def read_rows(path: Path, options: ReadOptions | None = None) -> Iterator[Row]:
    """Stream the rows. A fault of the whole file is a `UserError`; a bad row has an `error`."""
    options = options or ReadOptions()

    def notify(note: str) -> None:
        options.notify(f"{file_name(path)}: {note}")

    with _opened(path, options, notify) as source:
        dialect, records, translate = _prepare(source, options, notify)
        rows = _translated(records, translate, notify)
        for row in join_passages(rows) if dialect is PASSAGES else rows:
            if options.default_service and row.data.get("service") in (None, "", DEFAULT_SERVICE):
                row.data["service"] = options.default_service
            yield row


def _translated(
    records: Iterator[RawRecord], translate: Callable[[Fields], Fields], notify: Notify
) -> Iterator[Row]:
    last_line = ignored = 0
    for number, (line, record) in enumerate(records, 1):
        if isinstance(record, str):
            yield Row(line, {}, record, number, line == last_line)
        else:
            try:
                yield Row(line, translate(record), None, number, line == last_line)
            except BadCellError as error:
                yield Row(line, {}, str(error), number, line == last_line)
            except IgnoredEventError:
                ignored += 1
        last_line = line
    if ignored:
        notify(f"ignored {counted(ignored, 'row')}, as `type_mapping` says.")


def count_rows(path: Path, options: ReadOptions | None = None) -> int | None:
    """The total for a progress bar, or None where the file cannot be read twice to its end."""
    if str(path) == "-" or not path.is_file():
        return None
    options = options or ReadOptions()
    try:
        with _opened(path, options, lambda note: None) as source:
            return sum(1 for _ in _prepare(source, options, lambda note: None)[1])
    except UserError:
        return None


def file_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def row_decoder(settings: EventSettings) -> Decoder:
    """A decoder for rows, which does not apply the `mapping` setting a second time."""
    return Decoder(settings.model_copy(update={"mapping": {}, "type_mapping": {}}))


@contextmanager
def _opened(path: Path, options: ReadOptions, notify: Notify) -> Iterator[_OpenFile]:
    vocabulary = Vocabulary(options)
    try:
        with ExitStack() as stack:
            content = open_input(path, options.encoding, notify, stack)
            if not isinstance(content, Text):
                cells = sheet_rows(content, options.sheet, vocabulary, notify)
                yield _OpenFile(table_records(cells, vocabulary, True, notify), True)
            elif (records := json_records(content, vocabulary.is_row)) is not None:
                yield _OpenFile(records)
            else:
                layout = detect_layout(content, vocabulary)
                cells = layout.split(content.stream)
                records = table_records(cells, vocabulary, layout.separator == "\t", notify)
                yield _OpenFile(records, True, has_decimal_points=layout.separator == ",")
    except BadFileError as error:
        raise UserError(f"Cannot read {file_name(path)}: {error}") from None
    except (EOFError, zlib.error):
        raise UserError(
            f"Cannot read {file_name(path)}: the compressed data is cut off or damaged."
        ) from None
    except UnicodeError:
        raise UserError(
            f"Cannot read {file_name(path)}: its text is damaged. Check --encoding."
        ) from None
    except OSError as error:
        raise UserError(f"Cannot read {file_name(path)}: {error.strerror or error}") from None


def _prepare(
    source: _OpenFile, options: ReadOptions, notify: Notify
) -> tuple[Dialect, Iterator[RawRecord], Callable[[Fields], Fields]]:
    dialect = None if options.dialect is None else named_dialect(options.dialect)
    first, records = _look_ahead(source.records)
    if len(first) == 1 and quirks.is_by_column(first[0]):
        first, records = _look_ahead(_expanded(records, quirks.rows_of_columns, notify))
    paths = ColumnMapping(options, first)
    if dialect is None:
        is_teams_own = any(
            field in MAIN_FIELDS and field not in options.overrides and path_options(path)
            for field, path in paths.in_effect.items()
        )
        dialect = OURS if is_teams_own else detect_dialect(first, paths.in_effect.keys())
    if dialect.rows_of is not None:
        records = _expanded(records, dialect.rows_of, notify)
    if dialect.steps_of is not None:
        records = rows_of_traces(records, dialect.steps_of, options.contexts_from_prompt)
    if dialect is OTLP:
        records = rows_of_exports(records, options.contexts_from_prompt)
    if dialect.rows_of or dialect.steps_of or dialect is OTLP:
        first, records = _look_ahead(records)
        paths = ColumnMapping(options, first)
    if first:
        paths.check(_columns(first))

    translator = Translator(dialect, paths, _cell_types(source, first, paths), first)
    if note := _describe(dialect, translator, paths, _columns(first)):
        notify(note)
    return dialect, records, translator.translate


def _look_ahead(records: Iterator[RawRecord]) -> tuple[list[Fields], Iterator[RawRecord]]:
    head: list[RawRecord] = []
    try:
        head.extend(islice(records, _FIRST_RECORDS))
    except (BadFileError, EOFError, zlib.error) as error:
        records = _raising(error)  # In its turn, after the rows that came before it.
    return [record for _, record in head if isinstance(record, dict)], chain(head, records)


def _raising(error: Exception) -> Iterator[RawRecord]:
    yield from ()
    raise error


def _expanded(
    records: Iterator[RawRecord], expand: Callable[[Fields], Iterator[Fields]], notify: Notify
) -> Iterator[RawRecord]:
    unanswered = 0
    for line, record in records:
        if isinstance(record, str):
            yield line, record
            continue
        try:
            yield from ((line, row) for row in expand(record))
        except BadCellError as error:
            yield line, str(error)
        except UnansweredEndError:
            unanswered += 1
    if unanswered:
        notify(f"left out the unanswered last message of {counted(unanswered, 'conversation')}.")


def _columns(records: Sequence[Fields]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def _cell_types(source: _OpenFile, records: Sequence[Fields], paths: ColumnMapping) -> CellTypes:
    """Learn from a table's first rows how it writes its numbers and dates."""
    cells = [
        (name.partition(".")[0], value)
        for record in (records if source.is_table else ())
        for key, value in (record | paths.values(record)).items()
        if type(value) is str and (name := our_spelling(key))
    ]
    decimal_comma = False if source.has_decimal_points else None
    if uses_decimal_commas(value for field, value in cells if field in NUMBER_FIELDS):
        decimal_comma = True
    times = DateParser(value for field, value in cells if field == "timestamp")
    return CellTypes(source.is_table, decimal_comma, times)


def _describe(
    dialect: Dialect, translator: Translator, paths: ColumnMapping, columns: list[str]
) -> str:
    sources = translator.renamings(columns)
    sources |= {field: path for field, path in dialect.sources.items() if field in columns}
    if "relevant_docs" in map(our_spelling, columns):
        sources["relevant_ids"] = "relevant_docs"
    sources |= paths.in_effect
    pairs = [
        f"{field}={listed([source])}{' (found nothing so far)' if field in paths.missed else ''}"
        for field, source in sources.items()
    ]
    if not pairs:
        return ""
    kind = "" if dialect.name == OURS.name else f" as {dialect.name}"
    return f"read{kind} with {', '.join(pairs)} (--dialect and --map override this)."
