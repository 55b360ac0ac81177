"""`gen_ai.evaluation.result` events, as OpenTelemetry's own SDK encodes them."""

import time

import pytest
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.trace import NonRecordingSpan, SpanContext, set_span_in_context

from tests.pipeline.own.declared import OWN, counted
from tests.support.events import exchange
from tests.support.fixtures import metric_reaches
from tests.support.spans import TRACE, rag_trace, span, to_protobuf

EVENT = "gen_ai.evaluation.result"
PROTOBUF = {"Content-Type": "application/x-protobuf"}


def evaluation(name, value=None, **more):
    key = "gen_ai.evaluation.score." + ("label" if isinstance(value, str) else "value")
    return {"gen_ai.evaluation.name": name} | ({} if value is None else {key: value}) | more


def logged(*evaluations, service="shop", scope="judge", trace=TRACE):
    exporter = InMemoryLogRecordExporter()
    provider = LoggerProvider(Resource({"service.name": service}), shutdown_on_exit=False)
    provider.add_log_record_processor(SimpleLogRecordProcessor(exporter))
    parent = trace and set_span_in_context(NonRecordingSpan(SpanContext(int(trace, 16), 3, True)))
    for attributes in evaluations:
        provider.get_logger(scope).emit(event_name=EVENT, attributes=attributes, context=parent)
    return encode_logs(exporter.get_finished_logs()).SerializeToString()


@pytest.mark.parametrize("settings", [{}, {"sample_rate": 0, "feedback_window": 0}])
async def test_evaluations_and_checks_reach_the_exchange_of_a_trace(new_service, settings):
    service, client = await new_service(**OWN | settings, role="ingest", trace_grace=0)
    spans = rag_trace(answer="Ask anna@example.com [1].", root={"rag.labels.prompt": "v7"})
    spans.append(span(4, 1, 1900, 1950, events=[(EVENT, evaluation("Toxicity", 0.25))]))
    by_response = {"gen_ai.response.id": "chatcmpl-1"}
    exports = [
        ("logs", logged(evaluation("judge", 4))),  # Before its trace.
        ("traces", to_protobuf(spans, time.time())),
        ("logs", logged(evaluation("blocked", "fail"), service="evaluator")),
        ("logs", logged(evaluation("judge", 2, **by_response), trace=None)),
        ("logs", logged(evaluation("tone", **{"error.type": "timeout"}))),
        ("logs", logged(evaluation("faithfulness", 1.0), scope="rag-monitor")),
        ("logs", logged(evaluation("faithfulness", 1.0, **{"rag.evaluation.purpose": "sample"}))),
    ]
    await client.post("/v1/events", json=exchange("chatcmpl-1", answer=None, latency_ms=5))
    for kind, body in exports * 2:
        reply = await client.post(f"/v1/{kind}", data=body, headers=PROTOBUF)
        assert (reply.status, await reply.read()) == (200, b"")

    scrape = await metric_reaches(service, "rag_requests_total", 2)
    answer = await (await client.get(f"/api/v1/answers/shop/{TRACE}")).json()
    expected = {"toxicity": 0.25, "judge": 4, "blocked": 0, "cites": 1, "keeps_addresses": 0}
    assert answer["scores"] == expected
    assert counted(scrape, "judge") == (2, 6)
    assert {s.labels["service"] for s in scrape.matching("rag_events_total")} == {"shop"}
    assert [s.labels["score"] for s in scrape.matching("rag_own_scores_unused_total")] == ["tone"]


async def test_an_evaluation_of_nothing_is_rejected_with_its_cause(new_service):
    _, client = await new_service(**OWN, role="ingest")
    body = logged(evaluation("judge", 4), trace=None)
    reply = await client.post("/v1/logs", data=body, headers=PROTOBUF)
    assert b"an evaluation needs a trace id" in await reply.read()
