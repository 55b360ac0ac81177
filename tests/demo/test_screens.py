import io
from types import SimpleNamespace

import pytest
from prometheus_client import CollectorRegistry
from rich.console import Console

from monitor.demo.readings import Readings
from monitor.demo.screens import LiveScreen
from monitor.events.schema import Content
from monitor.scoring.results import Outcome, Score


def last_frame(scores, width):
    runtime = SimpleNamespace(registry=CollectorRegistry(), score_listeners=[])
    readings = Readings(runtime)
    for prompt, score in scores:
        job = SimpleNamespace(
            event_id="r", labels={"prompt": prompt}, content=Content("Why?", "Because [/1].")
        )
        runtime.score_listeners[0]([(job, score)])
    console = Console(file=io.StringIO(), width=width, height=24, force_terminal=False)
    with LiveScreen(console, readings) as screen:
        screen.update()
    return console.file.getvalue().splitlines()


@pytest.mark.parametrize("width", [60, 80, 200])
def test_chart_keeps_the_latest_fall_in_view_at_any_width(width):
    good, bad = Score(Outcome.SCORED, faithfulness=1), Score(Outcome.SCORED, faithfulness=0.2)
    lines = last_frame([("v7", good)] * 600 + [("v8", bad)] * 60, width)
    top, *_, bottom = (line.split("┤")[1].rstrip() for line in lines if "┤" in line)
    (axis,) = (line for line in lines if "prompt" in line)
    assert set(bottom) == {"█"}
    assert len(bottom) - len(top) >= 10
    assert "prompt v7" in axis and "prompt v8" in axis


def test_answers_without_a_score_are_never_drawn_as_a_number():
    lines = last_frame([("v7", Score(Outcome.REFUSAL))] * 8, 80)
    (row,) = (line for line in lines if line.startswith("faithfulness"))
    assert row.split()[1:3] == ["–", "–"]
