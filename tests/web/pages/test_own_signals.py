"""A team's own signals on the pages, for answers that our sample never took."""

import asyncio
import csv
import html
import io
import re

import pytest
from typer.testing import CliRunner

from monitor.cli.app import build_app
from monitor.events.sampling import sample_point
from tests.pipeline.drift.replicas import QUICK
from tests.pipeline.own.declared import OWN, traffic
from tests.support.fixtures import metric_reaches


async def text_of(client, path):
    reply = await client.get(path)
    assert reply.status == 200, await reply.text()
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", await reply.text())).split())


@pytest.fixture
async def fallen(new_service):
    """A service whose judge and citations fell with the prompt v8, and its incident's id."""
    service, client = await new_service(**OWN, **QUICK, sample_rate=0.2)
    events = traffic(120, judge=[4, 5]) + traffic(40, "v8", cites=False, judge=[1, 2], tone=[1])
    await client.post("/v1/events", json=events)
    for signal in ("judge", "cites"):
        await metric_reaches(service, "rag_drift_active", 1, signal=signal)
    incidents = (await (await client.get("/api/v1/incidents")).json())["incidents"]
    return service, client, incidents[0]["id"]


async def test_the_pages_show_each_in_its_own_units(fallen):
    _, client, incident = fallen
    overview = await text_of(client, "/")
    assert re.search(r"Judge ◆ Drifting 3\.75 in this range \(n=160\) · baseline 4\.50", overview)
    assert re.search(r"Cites ◆ Drifting 75% in this range", overview)
    assert "40 scores of tone went unused" in overview
    assert "Toxicity This signal of yours got no value" in overview
    view = await (await client.get("/api/v1/services/shop")).json()
    assert view["series"]["judge"]["overall"]["value"] == pytest.approx(3.75)
    assert view["unused_scores"] == [{"name": "tone", "reason": "undeclared", "count": 40}]

    page = await text_of(client, f"/incidents/{incident}")
    assert re.search(r"Judge fell from 4\.50 to 1\.\d\d|Cites fell from 100% to \d+%", page)
    assert "prompt=v8" in page
    worst = (await (await client.get(f"/api/v1/incidents/{incident}")).json())["worst_answers"]
    assert len(worst) == 20 and all(one["scores"]["cites"] == 0 for one in worst)
    answer = await text_of(client, f"/answers/shop/{worst[0]['id']}")
    assert re.search(r"Your signals Cites Fail Judge [12]\.00 Keeps addresses Pass", answer)

    form = {"signal": "judge", "reason": "A stricter judge.", "author": "Kim"}
    assert (await client.post(f"/incidents/{incident}/accept", data=form)).status == 200
    assert re.search(r"and set judge to 1\.\d\d", await text_of(client, f"/incidents/{incident}"))


async def test_the_queue_its_csv_and_the_report_have_them(fallen, tmp_path):
    service, client, _ = fallen
    found, after = [], ""
    while after is not None:
        page = await (
            await client.get(f"/api/v1/answers?order=judge&limit=70&after={after}")
        ).json()
        found, after = found + page["answers"], page["next"]
    judged = [answer["scores"]["judge"] for answer in found]
    assert judged == sorted(judged) and len({answer["id"] for answer in found}) == 160
    assert None in {answer["outcome"] for answer in found}
    assert "Fail cites" in await text_of(client, "/queue?order=cites&label=prompt=v8&since=1h")
    assert "Fail cites" not in await text_of(client, "/queue?order=cites&label=prompt=v7")
    sheet = await (await client.get("/queue.csv?order=judge&service=shop")).text("utf-8-sig")
    first = next(csv.DictReader(io.StringIO(sheet)))
    assert (first["scores.judge"], first["scores.cites"], first["scores.toxicity"]) == (
        "1.0",
        "0.0",
        "",
    )

    sampled = sum(sample_point("shop", answer["id"]) < 0.2 for answer in found)
    await metric_reaches(service, "rag_evaluations_total", sampled)
    arguments = ["report", "--store", str(tmp_path / "service.db")]
    report = (await asyncio.to_thread(CliRunner().invoke, build_app(), arguments)).stdout
    assert re.search(r"\| Judge \| 3\.75 \(3\.\d\d to 3\.\d\d\) \| 160 \|", report)
    assert re.search(r"\| prompt=v8 .*\| 1\.\d\d \(.*\) \| 0% ", report)
