import hashlib
import json
import time
from contextlib import closing

import pytest
import sqlalchemy as sa
from confluent_kafka.admin import AdminClient

from monitor.doctor.checkup import run_checks
from monitor.doctor.contexts import check_contexts
from monitor.doctor.report import Checklist
from monitor.events.content import read_content
from monitor.settings import Settings
from monitor.store.database import Database
from monitor.store.migrations import upgrade
from tests.servers.process import HOST, free_port
from tests.support.events import CONTEXT, exchange, vote
from tests.support.service import run_command
from tests.support.spans import rag_trace, to_protobuf

WHOLE = {"latency_ms": 1840, "labels": {"prompt": "v3"}}


@pytest.fixture
def doctor(capsys, tmp_path):
    """Runs the checks without models. Gives whether they passed, and what was printed."""

    def run(**settings):
        passed = run_checks(Settings(**{"store": str(tmp_path / "a.db")} | settings), 100, 3, False)
        return passed, capsys.readouterr().out

    return run


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
async def test_a_block_for_a_service_that_was_never_seen_is_pointed_out(
    doctor, new_pipeline, store
):
    await new_pipeline().send(exchange(service="legal"), exchange())
    services = {"Legal": {"sample_rate": 1}, "shop": {"sample_rate": 0}}
    passed, printed = doctor(store=store, services=services)

    assert passed and "Legal has 100% scored. Set for it: sample_rate." in printed
    assert "Did you mean legal?" in printed and "names shop" not in printed
    assert "No answer of shop will be sampled" in printed


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
async def test_tokens_are_listed_with_what_they_leave_open(doctor, new_pipeline, store):
    await new_pipeline().send(exchange(service="legal"))
    entry = {"name": "desk", "token": "hunter2", "services": ["Legal"], "access": "read"}
    passed, printed = doctor(store=store, tokens=[entry], host="0.0.0.0")

    assert passed and "The token `desk` has `read` access to Legal." in printed
    for warning in ("/metrics needs no token", "No token may send", "Did you mean legal?"):
        assert warning in printed
    assert "hunter2" not in printed and "not loopback" not in printed


def _topic_of(kafka, *events):
    topic = kafka.create_topic(partitions=2)
    kafka.produce(topic, [json.dumps(event).encode() for event in events], partition=1)
    return topic


@pytest.mark.models
def test_a_healthy_set_up_passes_and_is_left_as_it_was(apache_kafka, tmp_path):
    topic = _topic_of(apache_kafka, exchange(**WHOLE), vote())
    flags = ["--kafka", apache_kafka.address, "--topic", topic, "--group", topic]
    done = run_command("doctor", *flags, "--profile", "fast", cwd=tmp_path)

    assert (done.returncode, done.stderr) == (0, "")
    for expected in ("1 exchange, 1 feedback", CONTEXT, "told a faithful", "All checks passed"):
        assert expected in done.stdout
    assert not list(tmp_path.iterdir())
    admin = AdminClient(apache_kafka.client_settings())
    assert topic not in [group.group_id for group in admin.list_consumer_groups().result().valid]


def test_every_fault_is_reported_in_one_run_and_no_secret(tmp_path):
    settings = {
        "store": f"postgresql://ann:hunter2@{HOST}:{free_port()}/monitor",
        "kafka": f"{HOST}:{free_port()}",
        "kafka_username": "ann",
        "kafka_password": "hunter2",
        "word_model": tmp_path / "absent",
    }
    done = run_command("doctor", "--profile", "fast", settings=settings)
    assert done.returncode == 2
    assert "3 failures" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr


def test_a_foreign_topic_shows_the_fields_to_map_and_a_typo_its_neighbour(apache_kafka, doctor):
    topic = _topic_of(apache_kafka, {"rid": 7, "out": {"text": "Two years.", "took": 1.8}})
    passed, printed = doctor(kafka=apache_kafka.address, topic=[topic, f"{topic}x"])
    assert not passed
    assert "In 1 record: rid, out.text, out.took" in printed
    assert f"Did you mean {topic}?" in printed

    mapping = {"id": "rid", "answer": "out.text", "latency_ms": "out.took"}
    passed, printed = doctor(kafka=apache_kafka.address, topic=[topic], mapping=mapping)
    assert passed
    for expected in ('"Two years."', "looks like seconds", "no `query`", "have no contexts"):
        assert expected in printed


def test_users_text_is_redacted_and_cannot_drive_the_terminal(apache_kafka, doctor):
    hostile = "\x1b[2J[bold]ann@example.com\n  FAIL\u202e"
    topic = _topic_of(apache_kafka, exchange("a\x1bb", answer=hostile, labels={"\x07": "\r"}))
    _, printed = doctor(kafka=apache_kafka.address, topic=[topic])
    assert r'"\x1b[2J[bold][EMAIL_' in printed
    assert printed.replace("\n", "").isprintable() and "\n  FAIL" not in printed
    assert "kettle" not in doctor(kafka=apache_kafka.address, topic=[topic], keep_text=False)[1]


def test_a_topic_of_traces_is_assembled_and_missing_text_is_named(apache_kafka, doctor):
    topic = apache_kafka.create_topic()
    traces = [rag_trace(), rag_trace("__REDACTED__", trace="01" * 16)]
    apache_kafka.produce(topic, [to_protobuf([s], time.time()) for t in traces for s in t])
    passed, printed = doctor(kafka=apache_kafka.address, trace_topic=[topic])
    assert passed and CONTEXT in printed
    assert "1 of 2 recent traces have documents that are only ids" in printed


def test_an_old_store_is_not_migrated(store, doctor):
    with closing(Database(store)) as database:
        assert "`serve` will create" in doctor(store=store)[1]
        with database.engine.begin() as connection:
            upgrade(connection, "0001")
        passed, printed = doctor(store=store)
        assert passed and "has schema 0001. `serve` will migrate" in printed
        assert not sa.inspect(database.engine).has_table("waiting_spans")


async def test_the_stored_answers_are_examined_too(new_pipeline, store, doctor):
    await new_pipeline().send(exchange(contexts=["kb-7", "https://example.com/kb/8"]))
    passed, printed = doctor(store=store)
    assert passed and "1 answer waiting" in printed and "only ids" in printed


def test_a_store_at_rest_and_a_file_that_is_none_stay_untouched(tmp_path, doctor):
    with closing(Database(str(tmp_path / "a.db"))) as database:
        database.open()
    (tmp_path / "notes.txt").write_text("Not a database. " * 100)

    def files():
        return {
            path.name: hashlib.sha256(path.read_bytes()).digest() for path in tmp_path.iterdir()
        }

    before = files()
    assert doctor()[0]
    assert not doctor(store=str(tmp_path / "notes.txt"))[0]
    assert files() == before


_LONG = [
    f"Model {n} has a two-year warranty, which covers the element and lid. " * n for n in (2, 3, 4)
]


@pytest.mark.parametrize(
    ("contexts", "warning"),
    [
        (_LONG, None),
        (["保修期为两年。", '{"stock":3}', "Two years, parts and labour"], None),
        ([{"id": "kb-7", "score": 0.8}, 17], "only ids"),
        (["User Guide v2.pdf", "docs/returns#3"], "only ids"),
        ([text[:40] + "…" for text in _LONG], "cut-off snippets"),
        ([text[:77] for text in _LONG], "at 77 characters"),
        ([_LONG[0][:100]], "at 100 characters"),
        ([], "no contexts"),
    ],
)
def test_contexts_that_make_good_answers_look_hallucinated_are_named(contexts, warning, capsys):
    check_contexts(Checklist(), [read_content(exchange(contexts=contexts))])
    printed = capsys.readouterr().out
    assert warning in printed if warning else not printed
