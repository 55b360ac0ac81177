import json

import pytest

from tests.servers.process import free_port
from tests.support.events import exchange, request, response
from tests.support.service import ServiceProcess, run_command

# The service has it too, and must not apply it to what `replay` has mapped.
MAPPING = {"answer": "answer.text", "service": "team"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    directory = tmp_path_factory.mktemp("replay")
    with ServiceProcess(directory, scripted=True, mapping=MAPPING) as running:
        yield running


def _replay(url, events, *flags):
    lines = "\n".join(event if isinstance(event, str) else json.dumps(event) for event in events)
    return run_command("replay", "-", "--url", url, *flags, input=lines)


def test_old_events_move_to_the_present_and_halves_keep_their_latency(service):
    halves = [
        request(service="halves", timestamp="2020-01-01T00:00:00Z"),
        response(service="halves", timestamp="2020-01-01T00:00:02.5Z"),
    ]
    assert _replay(service.url, halves, "--rate", 50).returncode == 0
    latency = service.scrape().total("rag_request_duration_seconds_sum", service="halves")
    assert latency == pytest.approx(2.5, abs=0.002)


def test_rows_that_are_not_accepted_are_named_by_line_and_the_rest_is_sent(service):
    rows = ["{oops", exchange(service="kept"), exchange(2, timestamp="2020-01-01")]
    result = _replay(service.url, rows, "--keep-timestamps")

    assert result.returncode == 2
    assert "line 1: not JSON" in result.stderr
    assert "line 3: too_old" in result.stderr
    assert result.stdout.startswith("Sent 1 event")
    assert service.scrape().total("rag_events_total", service="kept") == 1


def test_a_service_that_is_not_there_is_one_error():
    result = _replay(f"http://127.0.0.1:{free_port()}", [exchange()])
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot reach")
    assert "(Connection refused)" in result.stderr


def test_a_mapped_file_without_ids_counts_once_however_often_it_is_replayed(service):
    table = "team,query,answer,timestamp\n" + "twice,q,{'text': 'a'},01/02/2026\n" * 2
    for _ in range(2):
        result = run_command(
            "replay", "-", "--url", service.url, input=table, settings={"mapping": MAPPING}
        )
        assert (result.returncode, result.stdout[:13]) == (0, "Sent 2 events")
    assert service.scrape().total("rag_events_total", service="twice") == 2


def test_a_file_that_is_wrong_throughout_gets_one_message(service):
    result = _replay(service.url, [{"q": "q", "reply": "a"}] * 50)
    (message,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert "--map answer=NAME" in message
