"""The queue, its CSV and the report, by document."""

import csv
import io
import time

import pytest

from monitor.review import queue
from monitor.review.documents import groups
from tests.review.browsing import Page, command
from tests.review.documents.library import failing, suspects, traffic
from tests.support.events import vote

FORMULA = '=HYPERLINK("http://x/a|b")'


async def spreadsheet(site, **parameters):
    reply = await site.client.get("/queue.csv", params=parameters)
    return list(csv.DictReader(io.StringIO(await reply.text("utf-8-sig"))))


@pytest.mark.parametrize("examined", [5000, 7])
async def test_queue_and_its_csv_filter_by_id_or_by_key(site, monkeypatch, examined):
    stale = failing(FORMULA)
    await site.add(*traffic(40), *stale, *failing(FORMULA, 2, service="legal"))
    [suspect] = await suspects(site)
    listed = (await site.get("answers", service="shop", document=FORMULA))["answers"]
    assert {one["id"] for one in listed} == {one["id"] for one in stale}
    assert all(one["documents"][0] == FORMULA for one in listed)
    assert FORMULA in (await site.page(f"/queue?document={suspect['key']}")).text
    assert (await site.get("answers", document="%"))["answers"] == []

    monkeypatch.setattr(queue, "MAX_EXAMINED", examined)
    rows = await spreadsheet(site, document=suspect["key"])
    assert len(rows) == 14
    assert all(row["documents"].startswith(f"'{FORMULA}\n") for row in rows)


async def test_queue_and_its_csv_count_the_matches_by_document(site, monkeypatch):
    stale = failing(FORMULA)
    await site.add(*traffic(40), *stale, vote(stale[0]["id"]), *failing("kb-1", 2, service="legal"))
    found = await site.get("answers", group="document", service="shop")
    counts = [(one["id"], one["answers"], one["unsupported"]) for one in found["documents"]]
    assert (counts[:2], found["is_complete"]) == ([("terms", 52, 14), (FORMULA, 12, 12)], True)
    disliked = await site.get("answers", group="document", feedback="down")
    assert {one["id"]: one["voted_down"] for one in disliked["documents"]} == dict.fromkeys(
        (FORMULA, "kb-0", "terms"), 1
    )

    monkeypatch.setattr(groups, "MAX_EXAMINED", 5)
    assert "Only the newest answers" in (await site.page("/queue?group=document")).text
    rows = await spreadsheet(site, group="document")
    assert [(row["id"], row["answers"]) for row in rows[:2]] == [
        ("terms", "52"),
        (f"'{FORMULA}", "12"),
    ]
    assert {row["service"] for row in rows if row["id"] == "kb-1"} == {"shop", "legal"}


@pytest.mark.parametrize("kind", ["markdown", "html"])
async def test_report_lists_the_documents_at_fault_or_covers_one(new_site, clock, kind):
    clock.now = time.time() - 7200
    site = await new_site()
    stale = failing("<b>fees</b>")
    await site.add(*traffic(60), *stale, vote(stale[0]["id"]), *traffic(5, service="legal"))

    def report(*flags):
        return command("report", "--store", site.database.name, "--format", kind, *flags)

    whole, own = (Page(report(*flags).stdout).text for flags in ((), ("--document", "<b>fees</b>")))
    assert all(
        words in whole for words in ("Documents at fault", "<b>fees</b>", "12 of 12", "legal")
    )
    assert all(words in own for words in ("drew on <b>fees</b>", "Without it", "0.00", "0.95"))
    assert "legal" not in own
    unknown = report("--document", "kb-99")
    assert unknown.exit_code != 0
    assert "kb-99" in unknown.output + str(unknown.exception)
