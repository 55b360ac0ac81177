"""The field `scores`. Reading it never fails, since a bad score must not cost its exchange."""

from collections.abc import Mapping
from typing import Any

from monitor.events.fields import is_missing

_LONGEST_NUMBER = 64
_NO_NUMBER = "?"


class EvaluatorError(Exception):
    """Stands for the value of a score whose evaluator failed."""


def read_scores(value: Any) -> Mapping[str, Any]:
    """The values by name, as they were sent. What has no name comes under the empty one.

    Evaluators also write a list of `{"name": …, "value": …}`, and a value as `{"score": …}`.
    """
    if type(value) is dict:
        return {str(name): _unwrapped(one) for name, one in value.items()}
    if type(value) is list:
        return {_name_of(item): _unwrapped(item) for item in value}
    return {} if is_missing(value) or value == "" else {"": _NO_NUMBER}


def _name_of(item: Any) -> str:
    return str(item.get("name") or item.get("key") or "") if type(item) is dict else ""


def _unwrapped(value: Any) -> Any:
    if type(value) is dict:
        value = value.get("score", value.get("value", _NO_NUMBER))
    # What cannot be a number is not held on to, however large it is.
    is_long = type(value) is str and len(value) > _LONGEST_NUMBER
    return _NO_NUMBER if is_long or type(value) in (dict, list) else value
