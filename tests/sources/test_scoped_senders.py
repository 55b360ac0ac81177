"""A token for some services sends only their events, and reaches nothing of another's."""

import asyncio
import time

import grpc
import pytest

from monitor.client import Monitor
from monitor.store.schema.own_tables import own_scores
from monitor.store.schema.span_tables import waiting_spans
from monitor.store.schema.tables import votes
from tests.pipeline.own.test_evaluations import evaluation, logged
from tests.sources.test_otlp_grpc import _export
from tests.support.events import CONTEXT, exchange, vote
from tests.support.scrape import Scrape
from tests.support.spans import ANSWER, TRACE, rag_trace, to_protobuf
from tests.web.security.company import bearer, open_company

TOKENS = [
    {"name": name, "token": f"{name}-key", "services": services, "access": "ingest"}
    for name, services in (("legal", ["legal", "judge"]), ("shop", ["shop"]))
]
SETTINGS = {"tokens": TOKENS, "signals": {"tone": {"better": "higher"}}}


@pytest.fixture
async def company(store, clock, create_store):
    create_store(store)
    clock.now = time.time()  # The SDK dates its records itself.
    async with open_company(store, clock, **SETTINGS) as company:
        yield company


async def export(company, token, body, route="traces"):
    body = body if isinstance(body, bytes) else to_protobuf(body, company.clock())
    headers = bearer(token) | {"Content-Type": "application/x-protobuf"}
    assert (await company.client.post(f"/v1/{route}", data=body, headers=headers)).status == 200


async def assemble(company):
    company.clock.now += 100
    [joiner] = company.service._wiring.workers
    await joiner.assemble()


async def test_each_refusal_is_answered_and_counted(new_service):
    service, client = await new_service(tokens=TOKENS, role="ingest", grpc_port=0)
    events = [exchange(service="legal"), exchange(), vote(), exchange(service=None)]
    reply = await client.post("/v1/events", json=events, headers=bearer("legal-key"))
    result = await reply.json()
    assert (reply.status, result["accepted"]) == (202, 1)
    assert [one["index"] for one in result["rejected"]] == [1, 2, 3]
    assert result["rejected"][0]["reason"].startswith(
        "forbidden: the token is only for judge, legal"
    )

    def send_with_the_client():
        monitor = Monitor(service.url, service="shop", token="legal-key")
        monitor.record(query="Why?", answer="Because.")
        assert monitor.flush(60)  # It does not try again for ever.
        monitor.close()
        return monitor.stats

    assert (await asyncio.to_thread(send_with_the_client)).rejected == 1

    metadata = [("authorization", "Bearer legal-key")]
    refusal = await _export(service, metadata=metadata)
    assert refusal.code() == grpc.StatusCode.PERMISSION_DENIED and "only for" in refusal.details()
    mixed = [*rag_trace(), *rag_trace(service="legal", trace="1" * 32)]
    partly = await _export(service, to_protobuf(mixed, time.time()), metadata=metadata)
    assert partly.partial_success.rejected_spans == 3
    assert partly.partial_success.error_message.startswith("forbidden")
    scrape = Scrape.of(service.runtime.registry)
    assert scrape.total("rag_events_rejected_total", reason="forbidden") == 3 + 1 + 3 + 3
    assert scrape.total("rag_spans_total", result="stored") == 3
    assert scrape.total("rag_requests_total") == 1


async def test_the_same_trace_id_from_another_token_joins_and_displaces_nothing(company):
    for trace, shop in ((TRACE, "collector"), ("2" * 32, "shop-key")):
        # Another team is first, with an exchange of that id and then with the same span ids.
        await company.send(exchange(trace, service="judge"))
        await export(company, "legal-key", rag_trace("Law.", "No.", service="legal", trace=trace))
        retriever, *rest = rag_trace(trace=trace)
        await export(company, shop, [retriever])
        await export(company, shop, rest)
    for trace, shop in (("3" * 32, "collector"), ("4" * 32, "shop-key")):
        await export(
            company, "legal-key", rag_trace("Law.", "No.", service="legal", trace=trace)[1:]
        )
        await export(company, shop, rag_trace(trace=trace))
    await company.send(vote(TRACE, service="legal"))
    await assemble(company)

    for trace in (TRACE, "2" * 32, "3" * 32, "4" * 32):
        answer = await company.get(f"answers/shop/{trace}")
        assert (answer["answer"], answer["contexts"][0]["text"]) == (ANSWER, CONTEXT)
        assert (answer["trace_id"], answer["feedback"]) == (trace, None)
    own = await company.get(f"answers/legal/{'3' * 32}")
    assert (own["answer"], own["contexts"]) == ("No.", [])
    assert [row.service for row in company.rows(votes)] == ["legal"]

    await export(company, "shop-key", rag_trace(trace="4" * 32))  # A redelivery is still known.
    assert company.rows(waiting_spans) == []


async def test_an_evaluation_finds_only_an_answer_that_its_token_may_score(company):
    await export(company, "shop-key", rag_trace())
    await export(company, "legal-key", rag_trace(service="legal", trace="1" * 32))
    for token, trace in (("legal-key", TRACE), ("legal-key", "1" * 32)):
        score = logged(evaluation("tone", 0.25), service="judge", trace=trace)
        await export(company, token, score, "logs")
    await export(company, "collector", logged(evaluation("tone", 1.0), service="central"), "logs")
    scores = {(row.service, row.event_id, row.value) for row in company.rows(own_scores)}
    assert scores == {("judge", TRACE, 0.25), ("legal", "1" * 32, 0.25), ("shop", TRACE, 1.0)}


async def test_a_waiting_trace_is_erased_by_its_id(company):
    await export(company, "shop-key", rag_trace())
    await export(company, "legal-key", rag_trace(service="legal"))
    await company.client.post("/api/v1/erasures", json={"id": TRACE, "service": "legal"})
    await assemble(company)
    assert not (await company.get(f"answers/legal/{TRACE}"))["has_text"]
    assert (await company.get(f"answers/shop/{TRACE}"))["has_text"]
