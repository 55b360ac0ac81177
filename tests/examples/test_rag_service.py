import json
import urllib.error

import pytest

from examples.rag_service.chunking import Chunk, read_chunks, split_document
from examples.rag_service.generation import ABSTENTION, ChatModel, Extractor, invent
from tests.support.llm import LlmServer
from tests.support.rag_service import GOLDEN_SET

QUESTION = "How long is the warranty on the frame?"
SOURCES = [Chunk("a#b", "A > B", "It is red. It weighs 2.5 kg."), Chunk("a#c", "A > C", "Fine.")]


def test_chunks_follow_the_headings_and_a_long_section_is_cut_between_paragraphs():
    long = "word " * 100
    markdown = f"Intro.\n# Shop\n## Late fees\n{long}\n\n{long}\n### Abroad\nNone.\n## Hours\n9-5."
    assert [(chunk.id, chunk.title) for chunk in split_document("shop", markdown)] == [
        ("shop#shop", "shop"),
        ("shop#late-fees", "Shop > Late fees"),
        ("shop#late-fees-2", "Shop > Late fees"),
        ("shop#abroad", "Shop > Late fees > Abroad"),
        ("shop#hours", "Shop > Hours"),
    ]


def test_the_golden_set_names_only_chunks_that_exist_and_hold_its_required_points():
    chunks = {chunk.id: chunk.body for chunk in read_chunks(GOLDEN_SET.parent / "documents")}
    rows = [json.loads(line) for line in GOLDEN_SET.read_text(encoding="utf-8").splitlines()]
    assert len({row["id"] for row in rows}) == 50
    for row in (row for row in rows if not row.get("unanswerable")):
        text = " ".join(chunks[name] for name in row["relevant_ids"])
        for aliases in row.get("required_points", {}).values():
            assert any(alias in text for alias in aliases), row["id"]


def test_an_extractive_answer_cites_the_source_of_each_sentence():
    answer = Extractor(lambda query, sentences: [0.0, 5.0, 4.5]).answer("?", SOURCES)
    assert answer == "It weighs 2.5 kg [1]. Fine [2]."


def test_inventing_changes_figures_but_not_citations():
    assert invent("It takes 5 days [2].").startswith("It takes 11 days [2]. ")


def test_an_llm_gets_the_numbered_sources_and_the_key():
    with LlmServer() as llm:
        llm.script = lambda call: "It is red [1]."
        assert ChatModel(llm.url, "small", "k").answer("Colour?", SOURCES) == "It is red [1]."
    (call,) = llm.calls
    assert (call.path, call.headers["Authorization"]) == ("/v1/chat/completions", "Bearer k")
    assert "[2] A > C\nFine." in call.body["messages"][0]["content"]


@pytest.mark.models
class TestRunning:
    def test_it_answers_with_a_citation_and_reports_to_the_monitor(
        self, example_service, example_monitor
    ):
        reply = example_service.ask(QUESTION)
        assert "10 years" in reply["answer"] and "[1]" in reply["answer"]
        assert reply["contexts"][0]["id"] == "warranty#frame"
        assert len(reply["candidate_ids"]) == 8
        example_monitor.wait_for_metric(
            "rag_request_duration_seconds_count", 1, service="bike-help", stage="reranking"
        )

    def test_it_abstains_when_nothing_passes_the_floor(self, example_service):
        reply = example_service.ask("Who won the World Cup?")
        assert (reply["answer"], reply["contexts"]) == (ABSTENTION, [])

    def test_each_fault_breaks_its_own_stage_for_one_request(self, example_service):
        assert "warranty#frame" not in example_service.ask(QUESTION, "retriever")["candidate_ids"]
        invented, healthy = (
            example_service.ask(QUESTION, "generator"),
            example_service.ask(QUESTION),
        )
        assert "21 years" in invented["answer"] and "10 years" in healthy["answer"]
        assert invented["contexts"][0]["id"] == healthy["contexts"][0]["id"]

    @pytest.mark.parametrize(("query", "fault"), [("", "none"), (QUESTION, "gremlins")])
    def test_a_bad_request_is_refused(self, example_service, query, fault):
        with pytest.raises(urllib.error.HTTPError, match="400"):
            example_service.ask(query, fault)
