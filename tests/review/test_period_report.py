import time

from monitor.durations import DAY, HOUR, format_time
from monitor.pipeline.drift.worker import DriftWorker
from tests.review.browsing import Page, command
from tests.support.events import exchange


async def test_the_report_compares_releases_and_names_the_failing_topic(
    site, store, clock, tmp_path
):
    clock.now = time.time()
    bad = {"query": "Where is my <b>parcel</b> | [x](y)?", "answer": "On the moon."}
    await site.add(
        *(exchange(f"a{n}", timestamp=clock.now - 3 * DAY) for n in range(5)),
        *(exchange(f"b{n}", labels={"prompt": "v7"}) for n in range(20)),
        *(exchange(f"c{n}", labels={"prompt": "v8"}, **(bad if n < 5 else {})) for n in range(20)),
    )
    text = command("report", "--store", store, "--since", "2d").stdout
    rows = {row[0]: row[1:] for line in text.splitlines() if (row := line.strip("| ").split(" | "))}
    assert (rows["Faithfulness"][0][:4], *rows["Faithfulness"][1:3]) == ("0.88", "40", "1.00")
    assert (rows["prompt=v7"][2][:4], rows["prompt=v8"][2][:4]) == ("1.00", "0.75")
    assert rows["parcel"][:3] == ["100%", "100%", "5"]
    assert r"&lt;b&gt;parcel&lt;/b&gt; \| \[x\](y)" in text

    assert command("report", "--store", store, "-o", tmp_path / "month.html").exit_code == 0
    page = Page((tmp_path / "month.html").read_text(encoding="utf-8"))
    assert bad["query"] in page.text
    assert {tag for tag, _ in page.elements} & {"svg", "style", "link", "script", "img"} == {
        "svg",
        "style",
    }


async def test_the_report_has_every_release_of_its_period_and_nothing_after(site, store, clock):
    clock.now = time.time()
    start = clock.now // DAY * DAY - 5 * DAY
    await site.add(
        *(
            exchange(
                str(n),
                timestamp=start + n * 6 * HOUR,
                labels={"prompt": f"v{n}"},
                **({} if n else {"answer": "On the moon."}),
            )
            for n in range(-3, 16)
        )
    )
    period = ("--since", format_time(start), "--until", format_time(start + 3 * DAY))
    text = command("report", "--store", store, *period).stdout
    rows = {row[0]: row[1:] for line in text.splitlines() if (row := line.strip("| ").split(" | "))}
    assert [name for name in rows if "prompt=" in name] == [f"prompt=v{n}" for n in range(12)]
    assert rows["prompt=v0"][2][:4] == "0.00"
    assert rows["Faithfulness"][1:3] == ["12", "1.00"]
    assert "12 requests" in text
    assert f"to {format_time(start + 3 * DAY)[:10]} 00:00 UTC" in text
    assert "score_retention" not in text

    long = command("report", "--store", store, "--since", "400d", "--until", "2099-01-01").stdout
    assert "19 requests" in long and "may be missing from this period" in long
    backwards = command("report", "--store", store, "--since", "1d", "--until", "2d")
    assert "--since must be before --until" in str(backwards.exception)


async def test_the_report_keeps_a_service_that_has_retired_since(new_site, clock, tmp_path):
    site, clock.now = await new_site(), time.time() - 20 * DAY
    await site.add(exchange())
    drift = DriftWorker(site.runtime, site.settings)
    for days in (0, 20):
        clock.now += days * DAY
        while await drift.step():
            pass
    assert (await site.get("services"))["services"] == []
    report = ("report", "--store", tmp_path / "monitor.db", "--since")
    assert "1 request" in command(*report, "30d").stdout
    assert "shop" not in command(*report, "5d").stdout


async def test_the_report_goes_by_each_services_settings(site, store, clock, tmp_path):
    clock.now, config = time.time(), tmp_path / "settings.yaml"
    config.write_text("services: {legal: {drift_release_labels: [corpus], score_retention: 40d}}")
    await site.add(
        *(
            exchange(str(n), service=name, labels={"prompt": f"p{n % 2}", "corpus": f"c{n % 2}"})
            for name in ("legal", "shop")
            for n in range(10)
        )
    )

    def mentions(service):
        flags = ("--store", store, "--config", config, "--since", "50d", "--service", service)
        text = command("report", *flags).stdout
        return [words in text for words in ("corpus=c1", "prompt=p1", "from this period")]

    assert (mentions("legal"), mentions("shop")) == ([True, False, True], [False, True, False])
