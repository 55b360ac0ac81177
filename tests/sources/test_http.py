import gzip
import json
from unittest.mock import Mock

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from tests.support.events import exchange, vote
from tests.support.fixtures import metric_reaches
from tests.support.scrape import Scrape

TWO = [exchange(1), exchange(2)]
LINES = "\n".join(map(json.dumps, TWO))


async def test_every_form_of_body_is_read(new_service):
    service, client = await new_service()
    bodies = [
        (json.dumps(TWO, indent=2).encode(), {}),
        (LINES.encode(), {}),
        (("\ufeff" + LINES + "\n\n").replace("\n", "\r\n").encode(), {}),
        (LINES.encode("utf-16"), {}),
        (gzip.compress(LINES.encode()), {"Content-Encoding": "gzip"}),
    ]
    for body, headers in bodies:
        reply = await client.post("/v1/events", data=body, headers=headers)
        assert (reply.status, await reply.json()) == (202, {"accepted": 2, "rejected": []})
    scrape = await metric_reaches(service, "rag_evaluations_total", 2)
    assert scrape.total("rag_events_total") == 2


async def test_bad_events_are_named_counted_and_kept_while_good_ones_are_stored(new_service):
    service, client = await new_service(max_event_size=1000)
    lines = [b"{oops", json.dumps(exchange()).encode(), b'{"answer": "\xff"}', b"7"]
    lines.append(json.dumps(exchange(answer="a" * 1000)).encode())
    reply = await client.post("/v1/events", data=b"\n".join(lines))

    result = await reply.json()
    assert (reply.status, result["accepted"]) == (202, 1)
    reasons = {item["index"]: item["reason"].partition(":")[0] for item in result["rejected"]}
    assert reasons == {0: "not_json", 2: "not_utf8", 3: "wrong_shape", 4: "too_large"}
    await metric_reaches(service, "rag_events_rejected_total", 4)
    oldest = (await (await client.get("/api/v1/rejects")).json())["rejects"][-1]
    assert (oldest["reason"], oldest["excerpt"]) == ("not_json", "{oops")
    assert oldest["position"].endswith(":0")


async def test_a_body_with_nothing_valid_is_400_and_one_too_large_is_413(new_service):
    _, client = await new_service(max_body_size=100_000)
    gzipped = {"Content-Encoding": "gzip"}
    for status, body, headers in [
        (400, b"", {}),
        (400, b"[]", {}),
        (400, b'{\n  "answer": "a",\n  oops\n}', {}),
        (400, LINES.encode("utf-16")[:-1], {}),
        (400, b"not gzip", gzipped),
        (413, b" " * 100_001, {}),
        (413, gzip.compress(b" " * 50_000_000), gzipped),
    ]:
        reply = await client.post("/v1/events", data=body, headers=headers)
        assert reply.status == status, body[:20]
        assert len((await reply.json()).get("rejected", [])) <= 1


async def test_type_mapping_sees_the_type_in_a_cloud_events_header(new_service):
    service, client = await new_service(type_mapping={"com.shop.rated": "feedback"})
    headers = {"Ce-Type": "com.shop.rated"}
    await client.post("/v1/events", json={"id": "r-1", "rating": "down"}, headers=headers)
    await metric_reaches(service, "rag_feedback_total", 1)


async def test_feedback_needs_no_type_on_its_own_route(new_service):
    service, client = await new_service()
    reply = await client.post("/v1/feedback", json={"id": "r-1", "rating": "up"})
    assert reply.status == 202
    await metric_reaches(service, "rag_feedback_total", 1, service="default", rating="up")


async def test_openmetrics_carries_trace_ids_and_survives_awkward_labels(new_service):
    service, client = await new_service()
    name, trace_id = 'a"b\\c\nd', "4bf92f3577b34da6a3ce929d0e0e4736"
    await client.post("/v1/events", json=exchange(service=name, trace_id=trace_id, latency_ms=50))
    await client.post("/v1/events", json=exchange(2, trace_id="t" * 200, latency_ms=50))
    await metric_reaches(service, "rag_evaluations_total", 2)

    reply = await client.get("/metrics", headers={"Accept": "application/openmetrics-text"})
    families = text_string_to_metric_families(await reply.text())
    exemplars = {
        (sample.name, sample.labels["service"], sample.exemplar.labels["trace_id"])
        for family in families
        for sample in family.samples
        if sample.exemplar
    }
    assert ("rag_request_duration_seconds_bucket", name, trace_id) in exemplars
    assert ("rag_faithfulness_ratio_bucket", name, trace_id) in exemplars
    assert {exemplar[1] for exemplar in exemplars} == {name}


async def test_a_known_service_is_exported_at_zero_by_a_new_process(new_service):
    _, client = await new_service()
    await client.post("/v1/events", json=vote())
    replica, _ = await new_service()
    scrape = await metric_reaches(replica, "rag_scorer_up", 1)
    assert [sample.value for sample in scrape.matching("rag_request_errors_total")] == [0]


async def test_erasure_by_the_api(new_service):
    _, client = await new_service()
    await client.post("/v1/events", json=[exchange(1, user_id=7), exchange(2, user_id=8)])
    erasure = await client.post("/api/v1/erasures", json={"user_id": 7})
    assert (await erasure.json())["erased"] == 1
    assert (await client.post("/api/v1/erasures", json={})).status == 400


@pytest.mark.parametrize(("role", "status"), [("ingest", 202), ("score", 404)])
async def test_only_ingest_roles_take_events(new_service, role, status):
    _, client = await new_service(role=role)
    assert (await client.post("/v1/events", json=exchange())).status == status


async def test_an_event_that_nests_too_deeply_takes_no_other_with_it(new_service):
    _, client = await new_service()
    good = json.dumps(exchange())
    deep, deeper = ('{"a": ' + "[" * depth + "]" * depth + "}" for depth in (100, 5000))
    for body in (f"[{deep}, {good}]", f"{deeper}\n{good}"):
        result = await (await client.post("/v1/events", data=body)).json()
        assert (result["accepted"], [item["index"] for item in result["rejected"]]) == (1, [0])


async def test_numeric_ids_past_64_bits_stay_distinct(new_service):
    service, client = await new_service()
    first = 20261130091500000001
    for body in (exchange(first), exchange(first + 1), [exchange(first + 2), exchange(first + 3)]):
        await client.post("/v1/events", json=body)
    assert Scrape.of(service.runtime.registry).total("rag_events_total") == 4


async def test_an_ignored_type_is_counted_apart_and_is_no_reject(new_service):
    service, client = await new_service(role="ingest", type_mapping={"PING": "ignore"})
    for body, accepted in ([{"type": "PING"}], 0), ([{"type": "PING"}, exchange()], 1):
        reply = await client.post("/v1/events", json=body)
        assert reply.status == 202
        assert await reply.json() == {"accepted": accepted, "rejected": [], "ignored": 1}
    scrape = await metric_reaches(service, "rag_events_ignored_total", 2, type="PING")
    assert scrape.total("rag_events_rejected_total") == 0


@pytest.mark.parametrize(("scale", "warnings"), [("thumbs", 1), ("stars", 0)])
async def test_stars_among_thumbs_are_logged_once(new_service, monkeypatch, scale, warnings):
    log = Mock()
    monkeypatch.setattr("monitor.pipeline.ingest.writer.log", log)
    _, client = await new_service(role="ingest", rating_scale=scale)
    await client.post("/v1/events", json=[vote(rating=1), vote(rating=None, stars=5)])
    assert not log.warning.called
    for rating in (5, "3"):
        await client.post("/v1/events", json=vote(rating=rating))
    assert log.warning.call_count == warnings
