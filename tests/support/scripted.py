"""A scorer that does what the answer tells it to. As a program, `rag-monitor` with that scorer."""

import os
import signal
import time

import structlog

from monitor.scoring.results import Claim, Evidence, Outcome, Score, Verdict

CRASH = "<crash>"
HANG = "<hang>"
RAISE = "<raise>"
NAN = "<nan>"
SLOW = "<slow>"
CAUGHT = "<caught>"


class ScriptedScorer:
    """Otherwise, an answer is faithful if some context holds it word for word."""

    fingerprint = "scripted-1"

    def __init__(self, settings=None, time_limit=None, beside=()):
        pass

    def score(self, answers):
        return [self._score(content) for content in answers]

    def _score(self, content):
        answer = content.answer or ""
        if CRASH in answer:
            os.kill(os.getpid(), signal.SIGKILL)
        if HANG in answer:
            time.sleep(600)
        if SLOW in answer:
            time.sleep(0.02)
        if RAISE in answer:
            raise RuntimeError(answer)
        if CAUGHT in answer:
            try:
                raise LookupError(answer)
            except LookupError:
                structlog.get_logger().exception(answer)
                return Score(Outcome.ERROR, error="scoring raised LookupError")
        found = [
            Evidence(index, start, start + len(answer))
            for index, context in enumerate(content.contexts)
            if (start := context.text.find(answer)) >= 0
        ]
        verdict = Verdict.SUPPORTED if found else Verdict.UNVERIFIABLE
        return Score(
            Outcome.SCORED,
            faithfulness=float("nan") if NAN in answer else float(bool(found)),
            answer_relevancy=0.9,
            hallucinated=not found,
            hallucination_probability=0.05 if found else 0.95,
            context_relevancy=1.0,
            claims=(Claim(answer, 0, len(answer), verdict, tuple(found[:1])),),
            fingerprint=self.fingerprint,
        )


if __name__ == "__main__":
    import monitor.service
    from monitor.cli.app import main
    from tests.support import scripted

    monitor.service.load_scorer = scripted.ScriptedScorer
    main()
