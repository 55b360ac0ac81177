from types import SimpleNamespace

import pytest

from monitor.scoring.judge.client import Endpoint
from monitor.scoring.judge.scorer import JudgeScorer
from monitor.scoring.judge.settings import JudgeSettings
from tests.scoring.fakes import FakeScorer
from tests.support.llm import LlmServer, embed_words


@pytest.fixture
def llm():
    with LlmServer() as server:
        yield server


@pytest.fixture
def new_judge(llm):
    def build(profile="judge", time_limit=None, embed=embed_words, local=None, **settings):
        endpoint = Endpoint(JudgeSettings(**llm.settings | settings))
        return JudgeScorer(
            endpoint, local or FakeScorer(), SimpleNamespace(embed=embed), profile, time_limit
        )

    return build
