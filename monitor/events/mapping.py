"""Reading a team's own JSON as our events, through dotted paths."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from monitor.events.catalog import EVENT_FIELDS
from monitor.events.rejects import IgnoredEventError

_INDEX = re.compile(r"\[(-?\d+|\*|)\]")
_INTEGER = re.compile(r"-?\d{1,9}")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

IGNORE = "ignore"
_OUTER_TYPE = "ce_type"
PLAIN_FIELDS = tuple(EVENT_FIELDS)
_PARTS = {
    "latency_ms": None,
    "latency_s": None,
    "labels": None,
    "usage": None,
    "scores": None,
    "contexts": ("text", "id", "score"),
}


def split_path(path: str) -> list[str]:
    """`choices[0].text` and `choices.0.text` are the same path; `*` or `[]` is every item."""
    dotted = _INDEX.sub(lambda match: f".{match[1] or '*'}", path.strip().removeprefix("$."))
    return dotted.removeprefix(".").split(".")


def look_up(value: Any, steps: Sequence[str]) -> Any:
    """What the path leads to, or None where it leads nowhere."""
    if not steps:
        return value
    if isinstance(value, list):
        if steps[0] == "*":
            return [look_up(item, steps[1:]) for item in value]
        if _INTEGER.fullmatch(steps[0]) and -len(value) <= int(steps[0]) < len(value):
            return look_up(value[int(steps[0])], steps[1:])
    elif isinstance(value, Mapping):
        # Log pipelines flatten keys, so a key may hold dots itself.
        for length in range(1, len(steps) + 1):
            key = ".".join(steps[:length])
            if key in value and (found := look_up(value[key], steps[length:])) is not None:
                return found
    return None


def check_target(target: str) -> None:
    field, dot, part = target.partition(".")
    if not dot and field in PLAIN_FIELDS:
        return
    if part and field in _PARTS and part in (_PARTS[field] or [part]):
        return
    raise ValueError(
        f"`{target}` is not a field of an event. Write our field on the left and your path on "
        f"the right. The fields are {', '.join(PLAIN_FIELDS)}, and parts such as labels.prompt, "
        "latency_ms.retrieval or contexts.text"
    )


def with_outer_type(data: Any, kind: Any) -> Any:
    """The data of a CloudEvent with the event's type, for `type_mapping` to see."""
    return data | {_OUTER_TYPE: kind} if kind and type(data) is dict else data


class FieldMapping:
    """Our field from their path. `a | b` takes the first that is there, and `=x` is a constant."""

    def __init__(self, paths: Mapping[str, str], types: Mapping[str, str]) -> None:
        self._types = types
        # Whole fields first, so that a part such as `labels.prompt` adds to a mapped `labels`.
        self._sources = {
            target: [self._parse(option.strip()) for option in paths[target].split("|")]
            for target in sorted(paths, key=lambda target: "." in target)
        }
        self._star_paths = list(filter(_names_stars, self._sources.get("rating", ())))

    @staticmethod
    def _parse(option: str) -> str | list[str]:
        return option[1:] if option.startswith("=") else split_path(option)

    def apply(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """A copy in our schema. Fields that are not mapped are read by their usual names.

        Raises `IgnoredEventError` for a type that is mapped to `ignore`.
        """
        event = dict(data)
        context_parts = {}
        for target, options in self._sources.items():
            field, _, part = target.partition(".")
            if field == "contexts" and part:
                context_parts[part] = options
            elif not part:
                event[field] = _first(data, options)
            else:
                whole = event.get(field)
                if not isinstance(whole, dict):
                    is_total = field.startswith("latency") and whole is not None
                    whole = {"total": whole} if is_total else {}
                event[field] = {**whole, part: _first(data, options)}
        if context_parts:
            contexts = event.get("contexts")
            if isinstance(contexts, list):
                event["contexts"] = [_map_context(item, context_parts) for item in contexts]
            elif isinstance(contexts, dict) and _first(contexts, context_parts.get("text", ())):
                event["contexts"] = [_map_context(contexts, context_parts)]
        if self._star_paths and event["rating"] is not None:
            event["rating"] = self._with_unit(event["rating"], data)
        if "latency_s" in event:
            event["latency_ms"] = _to_milliseconds(event["latency_s"])
        if isinstance(outer := data.get(_OUTER_TYPE), str) and outer in self._types:
            event["type"] = outer
        if isinstance(kind := event.get("type"), (str, int)):
            event["type"] = self.our_type(str(kind))
        return event

    def our_type(self, theirs: str) -> str:
        """Our name for their type. Raises `IgnoredEventError` if it is mapped to `ignore`."""
        ours = self._types.get(theirs)
        if ours == IGNORE:
            raise IgnoredEventError(theirs)
        return ours or theirs

    def _with_unit(self, rating: Any, data: Mapping[str, Any]) -> Any:
        """Mark a number from a path of stars, since `replay` sends it on without the path."""
        source = next(path for path in self._sources["rating"] if _first(data, [path]) is not None)
        is_number = str(rating).strip().replace(".", "", 1).isdecimal()
        return f"{rating} stars" if is_number and source in self._star_paths else rating


def _names_stars(option: str | list[str]) -> bool:
    """Whether a path ends in a name like `star_rating` or `numStars`, but not `started`."""
    words = [] if isinstance(option, str) else _WORD.findall(option[-1])
    return any(word.lower() in ("star", "stars") for word in words)


def _first(data: Any, options: Sequence[str | list[str]]) -> Any:
    for option in options:
        found = option if isinstance(option, str) else look_up(data, option)
        if found is not None:
            return found
    return None


def _map_context(item: Any, parts: Mapping[str, Sequence[str | list[str]]]) -> Any:
    if not isinstance(item, dict):
        return item
    mapped = {part: _first(item, options) for part, options in parts.items()}
    if "text" in mapped and mapped["text"] is None:
        mapped["text"] = ""
    return item | mapped


def _to_milliseconds(seconds: Any) -> Any:
    if isinstance(seconds, dict):
        return {stage: _to_milliseconds(amount) for stage, amount in seconds.items()}
    try:
        return float(seconds) * 1000
    except (TypeError, ValueError, OverflowError):
        return seconds  # The decoder names the fault.
