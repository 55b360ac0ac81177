import json
import time
from types import SimpleNamespace

import pytest

from monitor.doctor.records import RecordCheck
from monitor.doctor.report import Checklist
from monitor.settings import Settings
from tests.support.events import CONTEXT

SERVED = {
    "head": {"kind": "SERVED", "rid": 7, "promptRev": 41},
    "asked": "Warranty?",
    "said": "Two years.",
    "search": {"hits": {"total": 1, "hits": [{"_source": {"body": CONTEXT}}]}},
    "took": 900,
    "status": "OK",
    "failure": None,
}
RATED = {"head": {"kind": "RATED", "rid": 7}, "vote": {"stars": 5, "value": 5}}
TOPIC = [*[SERVED] * 6, RATED, RATED, {"head": {"kind": "PING"}}]
TYPES = {"SERVED": "exchange", "RATED": "feedback", "PING": "ignore"}
MAPPING = {
    "id": "head.rid",
    "type": "head.kind",
    "service": "=shop",
    "query": "asked",
    "answer": "absent | said",
    "contexts": "search.hits.hits",
    "contexts.text": "_source.body",
    "latency_ms": "took",
    "labels.prompt": "head.promptRev",
    "error": "failure",
    "rating": "vote.stars",
}


@pytest.fixture
def check(capsys):
    def run(values, mapping=MAPPING, show=3, **given):
        place = {"topic": "t", "partition": 0, "timestamp": int(time.time() * 1000), "headers": ()}
        encoded = [v if isinstance(v, bytes) else json.dumps(v).encode() for v in values]
        records = [SimpleNamespace(value=v, offset=n, **place) for n, v in enumerate(encoded)]
        settings = Settings(mapping=mapping, type_mapping=TYPES, **given)
        RecordCheck(Checklist(), settings, show).check(records, holds_traces=False)
        return capsys.readouterr().out

    return run


def test_a_right_mapping_has_no_warning_and_shows_a_record_of_each_type(check):
    printed = check(TOPIC, show=1)
    assert "warn" not in printed and "FAIL" not in printed
    assert (printed.count("exchange shop/7"), printed.count("feedback shop/7")) == (1, 1)
    assert "shop/7" not in check(TOPIC, show=0)
    assert "warn" not in check([SERVED])


def test_the_counts_add_up(check):
    assert "10 records read as 6 exchange, 2 feedback, 1 ignored, 1 rejected" in check(
        [*TOPIC, b'{"head']
    )
    assert "warn  1 record read as 1 ignored" in check(TOPIC[-1:])


@pytest.mark.parametrize(
    ("mistake", "warning", "hint"),
    [
        ({"error": "status"}, "6 of 6 count as failed", 'such as "OK"'),
        ({"labels.prompt": "head.promptrev"}, "matches 0 of 9 records", "mean head.promptRev?"),
        ({"contexts.text": "_source.bdy"}, "matches 0 of 6 contexts", "mean _source.body?"),
        ({"contexts": "search.hits.hits[*].body"}, "matches 0 of 9 records", "Correct the path"),
        ({"contexts.text": "search.hits.hits[*]._source.body"}, "0 of 6", "mean _source.body?"),
        ({"contexts": "search.hits"}, "`contexts.text` is not used", "probably search.hits.hits."),
        ({"rating": "vote.value"}, "2 ratings of 2 to 5", "`rating_scale: stars`"),
    ],
)
def test_a_mapping_that_reads_the_wrong_thing_is_warned_of(check, mistake, warning, hint):
    printed = check(TOPIC, MAPPING | mistake)
    assert warning in printed and hint in printed and "FAIL" not in printed


def test_a_path_that_loses_every_answer_fails(check):
    assert "FAIL  6 of 6 have no `answer`" in check(TOPIC, MAPPING | {"answer": "reply"})


def test_a_mistyped_service_is_named_before_the_first_start_but_a_quiet_one_is_not(check):
    assert "Did you mean shop?" in check(TOPIC, services={"Shops": {}})
    assert "warn" not in check(TOPIC, services={"legal": {}, "shop": {}, "shops": {}})


def test_a_label_that_is_not_tested_as_a_release_is_named(check):
    mapping = MAPPING | {"labels.build": "head.promptRev"}
    assert "not tested as releases: build." in check(TOPIC, mapping)
    assert "not tested" not in check(TOPIC, mapping, drift_release_labels=["build", "prompt"])


def test_a_typo_that_loses_every_vote_is_named(check):
    assert "Did you mean vote.stars?" in check(TOPIC, MAPPING | {"rating": "vote.star"})


def test_without_a_mapping_every_types_fields_are_listed_and_a_stray_record_is_a_warning(check):
    printed = check([*TOPIC, b'{"head'], {})
    assert "search.hits.hits[*]._source.body" in printed
    assert "In 2 records: vote.stars, vote.value" in printed
    assert "FAIL  9 of 10" in printed and "warn  1 of 10 would be rejected as not_json" in printed
