import pytest

from monitor.review.worker import ReviewWorker
from monitor.store.schema.review_tables import audit_draws, audits, labels
from tests.support.events import exchange


async def test_an_audit_counts_only_its_own_blind_labels(site):
    # The scorer flags every fourth answer, and people find nothing wrong with any.
    await site.add(*(exchange(str(n), **({} if n % 4 else {"answer": "Two."})) for n in range(200)))
    worker = ReviewWorker(site.runtime, site.settings)
    audit = await site.post("audits", 201, service="shop")
    path = f"audits/{audit['id']}"
    assert (audit["pool"]["count"], audit["pool"]["flagged_rate"]) == (200, 0.25)

    held = await site.post(f"{path}/next", author="Grace")
    assert held.keys() == {"position", "id", "query", "answer", "contexts", "history"}
    page = await site.page(f"/{path}/{held['position']}")
    assert held["answer"] in page.text
    assert page.values("data-verdict") == []
    for _ in range(25):
        draw = await site.post(f"{path}/next")
        assert draw["id"] != held["id"]
        before = (await site.post(f"{path}/{draw['position']}", faithful=True))["estimate"]
    # The held draw keeps no label out, and widens the interval as a skip does.
    assert (before["labelled"], before["skipped"]) == (25, 1)
    assert "last opened by Grace" in (await site.page(f"/{path}")).text

    await site.label(held["id"], faithful=False, reference="Two years.")
    await site.label(draw["id"], faithful=False)
    assert (await site.get(path))["estimate"] == before
    skipped = (await site.post(f"{path}/{held['position']}", faithful=None))["estimate"]
    assert skipped == before
    assert "1 skipped answer" in (await site.page(f"/{path}")).text
    estimate = (await site.post(f"{path}/{held['position']}", faithful=True))["estimate"]
    assert (estimate["rate"], estimate["skipped"], estimate["missed"]) == (0, 0, 0)
    assert estimate["high"] < skipped["high"]
    label = (await site.get(f"answers/shop/{held['id']}"))["label"]
    assert (label["faithful"], label["reference"]) == (True, "Two years.")

    await site.post("audits", 201, service="shop")
    await worker.refresh()
    scrape = site.scrape()
    assert scrape.total("rag_audit_labels", service="shop") == estimate["labelled"] == 26
    assert scrape.total("rag_audit_hallucination_high_ratio") == pytest.approx(estimate["high"])
    assert "Audit up to" in (await site.page("/")).text


async def start(site, count):
    await site.add(*(exchange(str(n)) for n in range(count)))
    return f"audits/{(await site.post('audits', 201, service='shop'))['id']}"


async def label_all(site, path):
    while position := (await site.post(f"{path}/next"))["position"]:
        view = await site.post(f"{path}/{position}", faithful=True)
    return view["estimate"]


async def test_three_answers_drawn_a_thousand_times_give_no_estimate(new_site):
    site = await new_site()
    path = await start(site, 3)
    assert await label_all(site, path) is None
    text = (await site.page(f"/{path}")).text
    assert "Of the 3 labelled, people found 0 hallucinated" in text and "1,000" not in text


async def test_agreement_rests_on_answers_even_in_an_earlier_versions_audit(new_site):
    site = await new_site()
    path = await start(site, 21)
    estimate = await label_all(site, path)
    assert (estimate["labelled"], estimate["draws"]) == (21, 1000)
    text = (await site.page(f"/{path}")).text
    assert "from 21 labelled answers" in text and "100% 85% to 100%" in text

    saved = {name: value for name, value in estimate.items() if name not in ("draws", "agreement")}
    outdate = audits.update().values(estimate=saved | {"labelled": 1000})
    await site.database.write(lambda store: store.execute(outdate))
    await ReviewWorker(site.runtime, site.settings).refresh()
    assert (await site.get(path))["estimate"] == estimate


async def test_an_audit_keeps_each_persons_verdict_and_text(site):
    path = await start(site, 1)

    async def decide(author, faithful, **text):
        await site.post(f"{path}/1", author=author, faithful=faithful, **text)
        [verdict] = {row.verdict for row in site.rows(audit_draws)}
        return verdict

    await site.label("0", author="Lin", faithful=False, reference="Two years.", note="Lin's")
    assert await decide("Ada", None, note="Which kettle?") == "skipped"
    assert await decide("Ada", True) == "faithful"
    assert await decide("Bo", None) == "faithful"
    assert await decide("Grace", False) == "skipped"
    assert "Reviewers disagree on 1 answer" in (await site.page(f"/{path}")).text
    assert not {"Lin's", "Marked", "Grace"} & set((await site.page(f"/{path}/1")).text.split())
    assert await decide("Lin", True) == "faithful"
    reviews = (await site.get("answers/shop/0"))["reviews"]
    assert [(r["author"], r["faithful"], r["note"], bool(r["audit_id"])) for r in reviews] == [
        ("Lin", False, "Lin's", False),
        ("Ada", True, "Which kettle?", True),
        ("Grace", False, None, True),
        ("Lin", True, None, True),
    ]

    # An earlier version's verdict has no label of its audit, and counts all the same.
    await site.database.write(lambda store: store.execute(labels.delete()))
    assert await decide("Grace", False) == "skipped"
    assert await decide("Bo", True) == "faithful"


async def test_a_draw_that_is_passed_over_holds_no_label_back(new_site):
    site = await new_site()
    path = await start(site, 300)
    firsts = {row.event_id: row.position for row in reversed(site.rows(audit_draws))}
    positions = sorted(firsts.values())
    for position in (*positions[1:28], positions[-1]):
        estimate = (await site.post(f"{path}/{position}", faithful=True))["estimate"]
    assert (estimate["labelled"], estimate["skipped"]) == (27, 1)
    assert "Not counted yet: 1 answer" in (await site.page(f"/{path}")).text
