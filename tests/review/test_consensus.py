import json
import time

from monitor.evaluation.calibrating.labels import read_labelled
from monitor.files import ReadOptions, read_rows, row_decoder
from tests.review.browsing import command
from tests.support.events import exchange


async def golden(site):
    text = await (await site.client.get("/api/v1/golden")).text()
    return [json.loads(line) for line in text.splitlines()]


async def test_each_persons_label_stays_and_the_majority_decides(site):
    await site.add(exchange(), exchange("r-2", query="Other?"))
    await site.label("r-2", faithful=True)
    await site.label("r-1", faithful=False, relevant=True, reference="One year.", note="Old page")
    answer = await site.label("r-1", author="Grace", faithful=True, note="Fine")
    said = [(r["author"], r["faithful"], r["reference"], r["note"]) for r in answer["reviews"]]
    assert said == [("Ada", False, "One year.", "Old page"), ("Grace", True, None, "Fine")]
    assert answer["label"] == answer["reviews"][-1]
    assert answer["consensus"] == {
        "faithful": None,
        "relevant": True,
        "reference": "One year.",
        "disagreement": ["faithful"],
    }
    [listed] = (await site.get("answers", status="disagreed"))["answers"]
    assert (listed["id"], listed["reviewers"], listed["disagreed"]) == (
        "r-1",
        ["Ada", "Grace"],
        True,
    )
    assert len((await site.get("answers", status="reviewed"))["answers"]) == 2
    [tied] = [row for row in await golden(site) if row["id"] == "r-1"]
    assert "hallucinated" not in tied
    assert (tied["note"], tied["reviewer"]) == ("Ada: Old page\nGrace: Fine", "Ada, Grace")

    await site.label("r-1", author="Lin", faithful=False)
    [settled] = [row for row in await golden(site) if row["id"] == "r-1"]
    assert (settled["hallucinated"], settled["disagreement"]) == (True, ["faithful"])
    assert (await site.label("r-1", author="Grace"))["consensus"]["disagreement"] == []


async def test_a_form_erases_only_what_it_showed(new_site):
    site = await new_site()
    await site.add(exchange())
    await site.label("r-1", faithful=False, note="From my laptop")

    async def save(seen):
        form = {"author": "Ada", "faithful": "yes", "note": "", "seen": seen}
        await site.client.post("/answer/label?service=shop&id=r-1", data=form)
        label = (await site.get("answers/shop/r-1"))["label"]
        return label["faithful"], label["note"]

    assert await save("0") == (True, "From my laptop")
    page = await site.page("/answers/shop/r-1")
    [seen] = [own["value"] for _, own in page.elements if own.get("name") == "seen"]
    assert await save(seen) == (True, None)


async def test_identical_answers_share_a_row_that_has_all_their_labels(new_site, clock, tmp_path):
    site, clock.now = await new_site(), time.time()
    await site.add(exchange("a"), exchange("b"), exchange("c"), exchange("tie", query="Other?"))
    await site.label("a", faithful=False, reference="One year.")
    clock.now += 3600
    await site.label("b", faithful=False, author="Grace")
    clock.now += 1
    await site.label("c", faithful=True, author="Lin")
    await site.label("tie", faithful=True)
    await site.label("tie", faithful=False, author="Lin")
    [row] = [row for row in await golden(site) if row["id"] != "tie"]
    assert (row["id"], row["hallucinated"], row["reference"]) == ("c", True, "One year.")
    assert [(r["id"], r["author"]) for r in row["reviews"]] == [
        ("a", "Ada"),
        ("b", "Grace"),
        ("c", "Lin"),
    ]
    assert "One year." in await (await site.client.get("/api/v1/golden?since=1m")).text()

    file = tmp_path / "golden.jsonl"
    result = command("golden", "export", "--store", tmp_path / "monitor.db", "-o", file)
    assert "Reviewers disagree on 2." in result.stderr
    rows = read_rows(file, ReadOptions())
    labelled, unlabelled = read_labelled(file, rows, row_decoder(site.settings))
    assert ([one.hallucinated for one in labelled], unlabelled) == ([True], 1)
