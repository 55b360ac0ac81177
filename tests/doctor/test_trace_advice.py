import pytest

from monitor.doctor.checkup import run_checks
from monitor.pipeline.ingest.trace_joiner import TraceJoiner
from tests.review.conftest import new_site
from tests.support.events import CONTEXT
from tests.support.spans import ANSWER, chat, rag_trace, span, to_protobuf

__all__ = ["new_site"]

ADVICE = "contexts_from_prompt: true"


async def _send(site, spans):
    joiner = TraceJoiner(site.runtime, site.settings)
    await joiner.submit((await joiner.decode(to_protobuf(spans, site.clock()), False, "")).spans)
    site.clock.now += 11
    await joiner.assemble()
    await site.score_all()


def _plain_calls(numbers):
    call = chat(ANSWER, system=f"Context: {CONTEXT}")
    return [span(1, 0, 0, 900, call, trace=f"{number:032x}") for number in numbers]


async def test_the_overview_and_doctor_name_the_setting_until_it_has_helped(
    store, new_site, capsys
):
    site = await new_site(store=store)
    await _send(site, [*_plain_calls([1, 2, 3]), *rag_trace()])
    page = (await site.page("/")).text
    assert "4 traces: 3 no retrieval, 1 complete" in page
    assert "3 of 4 recent traces show no retrieval" in page and ADVICE in page
    assert (await site.get("services/shop"))["traces"] == {"no_retrieval": 3, "complete": 1}
    capsys.readouterr()
    assert run_checks(site.settings, 100, 3, False)
    printed = capsys.readouterr().out
    assert "from shop are 4 traces: 3 no_retrieval, 1 complete" in printed and ADVICE in printed
    assert "mapping" not in printed

    site = await new_site(store=store, contexts_from_prompt=True)
    site.clock.now += 2 * 3600
    await _send(site, _plain_calls([4]))
    page = (await site.page("/")).text
    assert "5 traces: 3 no retrieval, 2 complete" in page and "show no retrieval" not in page
    assert run_checks(site.settings, 100, 3, False)
    assert "show no retrieval" not in capsys.readouterr().out


async def test_an_answers_page_says_how_to_record_what_its_trace_lacked(new_site):
    site = await new_site()
    no_capture = span(1, 0, 0, 900, {"gen_ai.operation.name": "chat"}, trace=f"{2:032x}")
    whole = [one | {"trace": f"{3:032x}"} for one in rag_trace()]
    await _send(site, [*_plain_calls([1]), no_capture, *whole])
    pages = [(await site.page(f"/answers/shop/{number:032x}")).text for number in (1, 2, 3)]
    assert [ADVICE in page for page in pages] == [True, False, False]
    assert ["CONTENT=SPAN_ONLY" in page for page in pages] == [False, True, False]


@pytest.mark.parametrize(("port", "said"), [(None, "gRPC is off"), (4317, "gRPC to port 4317")])
async def test_the_first_page_says_where_traces_go(new_site, port, said):
    page = (await (await new_site(grpc_port=port)).page("/")).text
    assert said in page and "/v1/traces" in page
