"""Nothing that the code takes or gives can be left out of the generated reference pages."""

import ast
import inspect
import re
import textwrap
from enum import StrEnum
from pathlib import Path

import pytest

from monitor.cli.output.scores import COPIED_FIELDS
from monitor.drift.baselines.requests import BaselineRequest
from monitor.evaluation.metrics import catalog
from monitor.events import content, decoding
from monitor.events.catalog import EVENT_FIELDS
from monitor.events.traces.catalog import CONVENTIONS
from monitor.events.traces.reading import conventions
from monitor.files.answers import AnswerReader
from monitor.review import golden
from monitor.web.pages.overview import OverviewPages
from monitor.web.security.routes import NEEDS
from scripts.references.api import api_page, handlers
from scripts.references.evaluation_metrics import evaluation_metrics_page
from scripts.references.meanings import MissingMeaningError, member_meanings


class Light(StrEnum):
    RED = "red"
    """Stop."""
    GREEN = "green"


def nodes(source, kind):
    tree = ast.parse(textwrap.dedent(inspect.getsource(source)))
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def strings(trees):
    found = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {node.value for node in found if isinstance(node.value, str)}


def dictionary_keys(function):
    return strings(key for one in nodes(function, ast.Dict) for key in one.keys)


def calls(source, name):
    return [call for call in nodes(source, ast.Call) if ast.unparse(call.func).endswith(name)]


def test_a_member_without_its_meaning_is_an_error():
    with pytest.raises(MissingMeaningError, match="GREEN"):
        member_meanings(Light)


def test_a_route_without_its_meaning_is_an_error(monkeypatch):
    monkeypatch.setattr(OverviewPages.list_api, "__doc__", None)
    with pytest.raises(MissingMeaningError, match="GET /api/v1/services "):
        api_page()


def test_a_metric_without_its_meaning_is_an_error(monkeypatch):
    metrics = [*catalog.all_metrics(), catalog.Metric("brevity", "generation", "`answer`")]
    monkeypatch.setattr(catalog, "all_metrics", lambda: metrics)
    with pytest.raises(MissingMeaningError, match="brevity"):
        evaluation_metrics_page()


def test_every_guarded_json_route_is_on_the_page():
    served = (route for routes in handlers().values() for route in routes)
    listed = {f"{method} {resource.canonical}" for method, resource in served}
    assert {route for route in NEEDS if "/v1/" in route} <= listed


def test_a_route_names_each_parameter_that_it_allows():
    allowed = {
        handler: strings(calls(handler, "allow_only"))
        | set(BaselineRequest.model_fields if handler.__name__ == "change" else ())
        for handler in handlers()
    }
    assert {"since", "reviewed_only", "provisional"} <= set().union(*allowed.values())
    for handler, names in allowed.items():
        assert names <= set(re.findall(r"`(\w+)`", handler.__doc__)), handler.__qualname__


def test_the_event_fields_are_those_that_the_decoder_reads():
    read = strings([*calls(decoding, "get"), *calls(content.read_content, "get")])
    assert read - {"mapped"} == EVENT_FIELDS.keys() - {"latency_s"}


def test_the_export_fields_are_those_that_are_written():
    written = dictionary_keys(golden._event_fields) | dictionary_keys(golden._label_fields)
    assert written == golden.EXPORTED_FIELDS.keys()


def test_the_copied_fields_are_those_of_a_score_record():
    assert dictionary_keys(AnswerReader._answer) | {"scores"} == COPIED_FIELDS.keys()


def test_the_conventions_list_what_the_readers_read():
    listed = {name for one in CONVENTIONS for name in (*one.kind_attributes, *one.text_attributes)}
    assert {*conventions.INPUT, *conventions.OUTPUT} <= listed
    readers = Path(conventions.__file__).parent.glob("*.py")
    code = "".join(path.read_text(encoding="utf-8") for path in readers)
    assert [name for name in listed if name.removeprefix("gcp.vertex.agent.") not in code] == []
