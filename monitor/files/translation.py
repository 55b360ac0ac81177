"""From a record as the file names and spells its fields to a row in our own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from monitor.files.cells import CellTypes, Convert
from monitor.files.dialects import quirks, ragas
from monitor.files.dialects.catalog import ALIASES, Dialect
from monitor.files.dialects.names import FIELDS, MAP_FIELDS, columns_named_by, squash
from monitor.files.dialects.payloads import payload_text
from monitor.files.paths import ColumnMapping
from monitor.files.rows import Fields

_OURS = {squash(name): name for name in (*FIELDS, "relevant_docs")}
_TEXTS = ("query", "answer", "reference")
# With `--map reference=answer`, the column is no answer any more.
_MOVED_WHEN_MAPPED = (*_TEXTS, "contexts", "reference_contexts", "type")
_MAX_PLANS = 256


@dataclass(slots=True)
class _Plan:
    """What to do with records that have one sequence of keys. For ours it is next to nothing."""

    names: list[str] | None  # The new name of each key, unless all stay.
    before: list[Callable[[Fields], None]] = field(default_factory=list)
    conversions: list[tuple[str, Convert]] = field(default_factory=list)
    after: list[Callable[[Fields], None]] = field(default_factory=list)


class Translator:
    """Renames and converts one file's records, by a plan made once for each set of keys."""

    def __init__(
        self,
        dialect: Dialect,
        paths: ColumnMapping,
        types: CellTypes,
        first_records: Sequence[Fields],
    ) -> None:
        self._dialect = dialect
        self._paths = paths
        self._types = types
        self._plans: dict[tuple[str, ...], _Plan] = {}

        present = {squash(key) for record in first_records for key in record}
        taken = {squash(name) for name in columns_named_by(paths.in_effect)}
        if dialect.has_payloads:  # One object can hold both the question and the contexts.
            taken = {name for target in paths.in_effect for name in paths.whole_columns(target)}
        else:  # In an event of ours, a `context` or `response` object is something else.
            taken |= {
                squash(key)
                for record in first_records
                for key, value in record.items()
                if type(value) is dict
            }
        self._sources = {
            target: [
                squash(source)
                for source in (*dialect.columns.get(target, ()), *ALIASES.get(target, ()))
                if squash(source) not in taken
            ]
            for target in {**ALIASES, **dialect.columns}
            if target not in paths.in_effect and squash(target) not in present
        }

    def renamings(self, keys: Sequence[str]) -> dict[str, str]:
        """The key that the dialect takes each of our fields from."""
        by_squash = {squash(key): key for key in keys}
        return {
            target: by_squash[found[0]]
            for target, sources in self._sources.items()
            if squash(target) not in by_squash
            and (found := [source for source in sources if source in by_squash])
        }

    def translate(self, record: Fields) -> Fields:
        """The record in our names and types. It may change `record`, or raise `BadCellError`."""
        keys = tuple(record)
        plan = self._plans.get(keys)
        if plan is None:
            if len(self._plans) >= _MAX_PLANS:
                self._plans.clear()
            plan = self._plans[keys] = self._plan(keys)
        row = record if plan.names is None else dict(zip(plan.names, record.values(), strict=True))
        if self._paths.all:
            row.update(self._paths.values(record))
        for step in plan.before:
            step(row)
        for name, convert in plan.conversions:
            if type(value := row.get(name)) is str:
                row[name] = convert(value)
        for step in plan.after:
            step(row)
        return row

    def _plan(self, keys: tuple[str, ...]) -> _Plan:
        paths, renamings = self._paths, self.renamings(keys)
        targets = {key: target for target, key in renamings.items()}
        names: dict[str, str] = {}
        for key in keys:
            name = targets.get(key) or our_spelling(key)
            names[key if name in keys or name in names else name] = key
        plan = _Plan(None if tuple(names) == keys else list(names))
        if paths.ignores_types:
            plan.before.append(paths.pass_over_ignored)

        mapped_columns = {
            name for target in paths.in_effect for name in paths.whole_columns(target)
        }
        for name in _MOVED_WHEN_MAPPED:
            if (
                name in names
                and name not in paths.in_effect
                and squash(names[name]) in mapped_columns
            ):
                plan.before.append(partial(_remove, name))
        for target, key in renamings.items():
            if target in _TEXTS and self._dialect.has_payloads:
                plan.before.append(partial(_take_payload, target, key))
            if squash(key) == "groundtruths":
                plan.before.append(ragas.first_reference)
        if self._dialect.adjust is not None:
            plan.before.append(self._dialect.adjust)

        filled = dict.fromkeys([*names, *paths.all])
        plan.conversions = [(name, how) for name in filled if (how := self._types.converter(name))]
        if parts := [n for n in filled if "." in n and n.partition(".")[0] in MAP_FIELDS]:
            plan.after.append(partial(_nest, parts))
        if not paths.is_empty or ("latency_s" in names and "latency_ms" not in names):
            plan.after.append(paths.finish)
        if "relevant_docs" in names and "relevant_ids" not in filled:
            plan.after.append(quirks.resolve_relevant_docs)
        if self._types.is_table:
            if "answer" in paths.in_effect:
                has_answer = bool(paths.whole_columns("answer") & set(map(squash, keys)))
            else:
                has_answer = "answer" in names
            plan.after.append(partial(_drop_empty_cells, has_answer))
        return plan


def our_spelling(key: str) -> str:
    """A name of ours as we spell it: `Session ID` is `session_id`. Other names stay."""
    if name := _OURS.get(squash(key)):
        return name
    root, _, part = key.strip().partition(".")
    if part and (name := _OURS.get(squash(root))) in MAP_FIELDS:
        return f"{name}.{part if root == name else part.strip().lower()}"
    return key


def _remove(name: str, row: Fields) -> None:
    del row[name]


def _take_payload(target: str, column: str, row: Fields) -> None:
    row[target] = payload_text(row[target], target, column)


def _nest(parts: list[str], row: Fields) -> None:
    for name in parts:
        root, _, part = name.partition(".")
        if (value := row.pop(name, None)) is None:
            continue
        whole = row.get(root)
        if whole is None:
            whole = {}
        elif type(whole) is not dict and root in ("latency_ms", "latency_s", "usage"):
            whole = {"total": whole}
        if type(whole) is dict:
            row[root] = {**whole, part: value}


def _drop_empty_cells(has_answer_column: bool, row: Fields) -> None:
    """Remove empty cells but for the answer's, since an empty answer is not a missing one."""
    keeps_answer = has_answer_column and "answer" in row
    for name in [name for name, value in row.items() if value is None]:
        del row[name]
    if keeps_answer and str(row.get("type", "")).lower() not in ("request", "feedback", "score"):
        row.setdefault("answer", "")
