"""Signs that a `mapping` reads the wrong thing, though its records are accepted."""

import difflib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from monitor.doctor.fields import count_fields
from monitor.events.content import read_contexts
from monitor.events.fields import quoted_name, read_failed
from monitor.events.mapping import FieldMapping, look_up, split_path
from monitor.events.rejects import Reject
from monitor.events.schema import Event, Exchange
from monitor.phrasing import counted

Advice = tuple[str, str]  # What is wrong, and its fix.

_VOTE_FIELDS = ("rating", "stars", "comment")


def mapping_faults(
    mapping: Mapping[str, str],
    records: Sequence[dict[str, Any]],
    events: Sequence[Event],
    rejects: Sequence[Reject],
) -> Iterator[Advice]:
    theirs = [record for record in records if record.get("mapped") is not True]
    whole_fields = FieldMapping({k: path for k, path in mapping.items() if "." not in k}, {})
    mapped = [whole_fields.apply(record) for record in theirs]
    envelope = _envelope(mapping, [record.get("contexts") for record in mapped])
    if envelope:
        yield envelope
    contexts = [item for record in mapped for item in _objects(record.get("contexts"))]
    has_votes = any(event.type == "feedback" for event in events) or any(
        reject.cause.startswith("`rating`") for reject in rejects
    )
    for target, path in mapping.items():
        if not target.startswith("contexts."):
            if has_votes or target not in _VOTE_FIELDS:
                yield from _unmatched(target, path, theirs, "record")
        elif not envelope:
            yield from _unmatched(target, path, contexts, "context")
    yield from _mostly_failed(mapping, mapped, events)


def _unmatched(target: str, path: str, values: Sequence[Any], noun: str) -> Iterator[Advice]:
    options = [option.strip() for option in path.split("|") if option.strip()]
    if not (values and options) or any(option.startswith("=") for option in options):
        return
    steps = [split_path(option) for option in options]
    if any(_is_found(look_up(value, own)) for value in map(_filled, values) for own in steps):
        return
    fields = count_fields(values)
    # The list of fields gives whole paths, but a context's own are written from within it.
    within = options[0].partition("[*].")[2]
    if noun == "context" and within in fields:
        guess = f"Did you mean {within}? This path starts within each context. "
    else:
        close = difflib.get_close_matches(options[0], fields, n=1, cutoff=0.8)
        guess = f"Did you mean {close[0]}? " if close else ""
    yield (
        f"`{target}: {path}` matches 0 of {counted(len(values), noun)}.",
        f"{guess}Correct the path, unless the field is rarely sent.",
    )


def _filled(value: Any) -> Any:
    """A copy without nulls, since a path that leads to one, as `error` does, is spelt right."""
    if isinstance(value, dict):
        return {key: _filled(item) for key, item in value.items()}
    return list(map(_filled, value)) if isinstance(value, list) else True


def _is_found(found: Any) -> bool:
    """Whether a path found anything. With `[*]` it gives a list even where it did not."""
    if isinstance(found, list) and found:
        return any(map(_is_found, found))
    return found is not None


def _objects(contexts: Any) -> list[dict[str, Any]]:
    items = contexts if isinstance(contexts, list) else [contexts]
    return [item for item in items if isinstance(item, dict)]


def _envelope(mapping: Mapping[str, str], contexts: Sequence[Any]) -> Advice | None:
    """Notice an object around the list of contexts, as Elasticsearch's `hits` is."""
    finder = FieldMapping({"answer": mapping.get("contexts.text", "")}, {})
    lists = Counter(
        inner.partition("[*]")[0]
        for value in contexts
        if isinstance(value, dict) and "source_nodes" not in value
        if not finder.apply(value)["answer"] and read_contexts(value)[0].text.startswith("{")
        for inner in count_fields([value])
        if "[*]" in inner
    )
    if not lists:
        return None
    path = mapping.get("contexts", "contexts")
    effect = ", and `contexts.text` is not used" if "contexts.text" in mapping else ""
    return (
        f"`contexts: {path}` is an object around a list. It is read as one context of JSON"
        f"{effect}.",
        f"Point `contexts` at the list, probably {path}.{lists.most_common(1)[0][0]}.",
    )


def _mostly_failed(
    mapping: Mapping[str, str], mapped: Sequence[dict[str, Any]], events: Sequence[Event]
) -> Iterator[Advice]:
    results = [e for e in events if isinstance(e, Exchange) and e.type != "request"]
    failed = sum(event.failed for event in results)
    if failed <= len(results) / 2:
        return
    errors = (record.get("error") for record in mapped)
    names = Counter(name for error in errors if read_failed(error) and (name := quoted_name(error)))
    value = f", such as {names.most_common(1)[0][0]}" if names else ""
    yield (
        f"{failed} of {len(results)} count as failed requests, and are never scored, since "
        f"`{mapping.get('error', 'error')}` has a value{value}.",
        "Unless they did fail, map `error` to a field that is absent, null or false on success.",
    )
