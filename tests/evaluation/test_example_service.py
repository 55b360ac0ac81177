"""The gate on a real RAG service, with the real scorer."""

import json

import pytest

from tests.support.rag_service import GOLDEN_SET
from tests.support.service import run_command

pytestmark = [pytest.mark.models, pytest.mark.servers]


@pytest.fixture(scope="module")
def gate(example_service, tmp_path_factory, remembering_variables):
    settings = {"score_cache": tmp_path_factory.mktemp("cache") / "scores.db"}
    options = {"settings": settings, "variables": remembering_variables}

    def run(fault, questions=GOLDEN_SET):
        # How fast a shared test machine answers says nothing about the gate.
        flags = ["--threshold", "latency_p95=off", "--format", "json"]
        target = ["--target", example_service.url(fault)]
        result = run_command("gate", questions, *target, *flags, **options)
        assert result.stdout, result.stderr
        return result.returncode, json.loads(result.stdout)

    return run


def test_the_healthy_service_passes(gate):
    status, report = gate("none")
    assert status == 0, report["gate"]["message"]
    assert report["metrics"]["faithfulness"]["n"] >= 40


@pytest.mark.parametrize(
    ("fault", "stage", "blocks", "passes"),
    [
        ("retriever", "retrieval", "hit_rate@8", "faithfulness"),
        ("generator", "generation", "hallucination_rate", "hit_rate@8"),
    ],
)
def test_a_fault_is_blocked_at_its_own_stage(gate, tmp_path, fault, stage, blocks, passes):
    half = tmp_path / "golden.jsonl"
    half.write_bytes(b"\n".join(GOLDEN_SET.read_bytes().splitlines()[::2]))
    status, report = gate(fault, half)
    blocking = {finding["metric"] for finding in report["gate"]["findings"]}
    assert (status, report["gate"]["stage"]) == (1, stage)
    assert blocks in blocking and passes not in blocking
