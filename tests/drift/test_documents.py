import json

import pytest

from benchmarks.documents import naming
from tests.review.browsing import command
from tests.review.documents.library import INVENTED, traffic


@pytest.mark.parametrize("fault", naming.FAULTS)
def test_documents_are_named_only_where_they_explain_the_fall(random, fault):
    for _ in range(2):
        culprits, named = naming.incident(random, fault)
        assert named == culprits


def backtest(tmp_path, rows, *flags):
    path = tmp_path / "scores.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    result = command("backtest", path, *flags)
    assert result.exit_code == 0, result.output
    return result.stdout


def scored(events, **fields):
    return [
        {"faithfulness": float(one["answer"] != INVENTED), "contexts": one["contexts"]} | fields
        for one in events
    ]


def test_backtest_names_the_documents_from_contexts_or_from_their_names(tmp_path):
    rows = scored([*traffic(1200), *traffic(200, ["kb-3", "kb-7"])])
    [line] = map(json.loads, backtest(tmp_path, rows, "--format", "jsonl").splitlines())
    assert (line["stage"], sorted(line["documents"])) == ("corpus", ["kb-3", "kb-7"])
    for row in rows:
        row["documents"] = [context["id"] for context in row.pop("contexts")]
    assert "corpus: kb-" in backtest(tmp_path, rows)


@pytest.mark.parametrize(("relevancy", "stage"), [(0.9, "corpus"), (0.0, "retrieval")])
def test_new_document_is_at_fault_unless_it_is_the_stray_of_a_broken_search(
    tmp_path, relevancy, stage
):
    rows = scored(traffic(1400), context_relevancy=0.9)
    for row in rows[1200::3]:
        row |= {"faithfulness": 0.0, "context_relevancy": relevancy, "contexts": ["Not found."]}
    lines = map(json.loads, backtest(tmp_path, rows, "--format", "jsonl").splitlines())
    assert {line["stage"] for line in lines} == {stage}
