from concurrent.futures import ThreadPoolExecutor

from monitor.evaluation.cache import ScoreCache, cache_key
from tests.evaluation.support import INVENTED, ReferenceScorer, golden, good


def test_a_rerun_scores_only_what_changed_and_reports_the_same(cli):
    path = cli.file(golden(5, 2, answer=INVENTED))
    first = cli.eval(path)
    cli.scorer.seen.clear()
    second = cli.eval(path)
    assert (second.out, cli.scorer.seen) == (first.out, [])
    assert "Reused" in second.err
    cli.gate([good(3), good(4, answer="Changed.")], "--metrics", "faithfulness")
    assert [content.answer for content in cli.scorer.seen] == ["Changed."]


def test_another_scorer_reuses_nothing(cli):
    cli.eval(golden(3))
    cli.scorer = ReferenceScorer("fake-2")
    assert "Reused" not in cli.eval(golden(3)).err


def test_an_error_is_tried_again(cli):
    for _ in range(2):
        cli.eval([good(0, answer="FAIL")], "--metrics", "faithfulness")
    assert len(cli.scorer.seen) == 2


def test_the_cache_holds_no_text(cli):
    cli.eval(golden(5, 2, answer=INVENTED))
    stored = (cli.folder / "scores.db").read_bytes().lower()
    assert b"faithfulness" in stored
    assert b"refunds" not in stored and b"unicorns" not in stored


def test_the_cache_can_be_turned_off(cli):
    cli.eval(golden(2), "--no-cache")
    assert not (cli.folder / "scores.db").exists()


def test_a_damaged_cache_costs_time_and_nothing_else(cli):
    (cli.folder / "scores.db").write_text("not a database " * 100)
    result = cli.gate(golden())
    assert result.status == 0 and "score cache" in result.json["notes"][-1]


def test_the_scores_used_longest_ago_make_room(tmp_path):
    cache, favourite = ScoreCache(tmp_path / "scores.db", 100_000), cache_key(0, 0)
    for batch in range(40):
        cache.put({cache_key(batch, index): "x" * 500 for index in range(20)})
        assert cache.get([favourite])
    assert list(cache.get([cache_key(1, 0), cache_key(39, 0)])) == [cache_key(39, 0)]
    assert (tmp_path / "scores.db").stat().st_size < 150_000


def test_runs_can_share_the_file(tmp_path):
    def run(name):
        cache = ScoreCache(tmp_path / "scores.db", 10**8)
        for index in range(15):
            cache.put({cache_key(name, index): index})
        return cache.fault, sorted(cache.get([cache_key(name, i) for i in range(15)]).values())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(4))) == [(None, list(range(15)))] * 4
