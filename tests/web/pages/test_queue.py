import csv
import io

import aiohttp
import pytest

from monitor.review.queue import browse
from monitor.store.database import StoreUnavailableError
from tests.support.events import exchange


async def test_the_csv_has_no_live_formula(new_site):
    site = await new_site()
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "＝1", 'say "hi",\n=1']
    await site.add(*(exchange(f"={n}", query=text) for n, text in enumerate(texts)))
    body = (await (await site.client.get("/queue.csv")).read()).decode("utf-8-sig")
    rows = sorted(csv.DictReader(io.StringIO(body, newline="")), key=lambda row: row["id"])
    assert [row["query"] for row in rows] == [f"'{text}" for text in texts[:-1]] + texts[-1:]
    assert (rows[0]["id"], rows[0]["faithfulness"]) == ("'=0", "1.0")


@pytest.mark.parametrize(
    "query",
    [
        "since=soon",
        "label=v8",
        "order=best",
        "after=nan_1",
        "after=1e+999_1",
        "limit=²",
        "servce=shop",
        "label=a=1&label=b=2",
        "since=1h&until=2h",
    ],
)
async def test_a_bad_filter_is_refused_by_name(new_site, query):
    reply = await (await new_site()).client.get(f"/api/v1/answers?{query}")
    assert reply.status == 400
    assert f"`{query.partition('=')[0]}`" in (await reply.json())["error"]


async def test_the_csv_has_every_match_however_many_steps_it_takes(site, monkeypatch):
    await site.add(*(exchange(str(n), query="needle" if n % 9 < 2 else "hay") for n in range(40)))
    monkeypatch.setattr("monitor.review.queue.MAX_EXAMINED", 5)
    monkeypatch.setattr("monitor.web.pages.queue._ROWS_AT_A_TIME", 3)
    for query, wanted in (
        ("", range(40)),
        ("q=needle&order=newest", [n for n in range(40) if n % 9 < 2]),
        ("q=nothing", []),
    ):
        body = (await (await site.client.get(f"/queue.csv?{query}")).read()).decode("utf-8-sig")
        assert sorted(int(row["id"]) for row in csv.DictReader(io.StringIO(body))) == list(wanted)


async def test_an_export_that_fails_part_way_says_so(new_site, monkeypatch):
    monkeypatch.setattr(aiohttp.log.server_logger, "disabled", True)  # It logs the failure.
    site = await new_site()
    await site.add(exchange(), exchange("r-2"))

    def fail_later(connection, wanted, after, _):
        if after:
            raise StoreUnavailableError("It is down.")
        return browse(connection, wanted, after, 1)

    monkeypatch.setattr("monitor.web.pages.queue.browse", fail_later)
    with pytest.raises(aiohttp.ClientPayloadError):
        await (await site.client.get("/queue.csv")).read()
    async with aiohttp.ClientSession(version=aiohttp.HttpVersion10) as proxy:
        text = await (await proxy.get(site.client.make_url("/queue.csv"))).text()
    assert text.splitlines()[-1].startswith('"INCOMPLETE')
