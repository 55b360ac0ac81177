"""Traces from outside this project's recorder."""

import os
from pathlib import Path

import pytest

from monitor.pipeline.ingest.trace_joiner import TraceJoiner
from monitor.store.schema.tables import endings, evaluations, texts

# A folder of OTLP bodies for each request. They hold frameworks' own prompts, so are not kept here.
CAPTURES = os.environ.get("TEST_TRACE_CAPTURES")


@pytest.mark.parametrize("folder", sorted(Path(CAPTURES).glob("*/")) if CAPTURES else [], ids=str)
@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
async def test_a_capture_gives_its_question_answer_and_passage(folder, new_pipeline):
    pipeline = new_pipeline(contexts_from_prompt=True, redelivery_horizon="36500d")
    joiner = TraceJoiner(pipeline.runtime, pipeline.settings)
    bodies = {path: path.read_bytes() for path in sorted(folder.iterdir())}
    for path, body in bodies.items():
        decoded = await joiner.decode(body, path.suffix == ".json", "here", ".logs." in path.name)
        assert not decoded.rejects + await joiner.submit(decoded.spans)
    pipeline.clock.now += 61
    await joiner.assemble()
    await pipeline.score_all()

    (text,), (evaluation,) = pipeline.rows(texts), pipeline.rows(evaluations)
    assert (text.query, text.answer) == (
        "How long is the warranty?",
        "The warranty lasts two years.",
    )
    ended = [(row.truncated, row.empty) for row in pipeline.rows(endings) if row.drift_pending]
    assert ended == [(False, False)]
    lines = [line for context in text.contexts for line in context["text"].splitlines()]
    if any(b"two-year warranty" in body for body in bodies.values()):
        assert "Every kettle has a two-year warranty." in lines
        assert evaluation.faithfulness is not None
    else:
        assert (lines, evaluation.faithfulness, evaluation.outcome) == ([], None, "unknown_context")
