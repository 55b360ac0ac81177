import json
import re

import pytest

from monitor.events.redaction import Redactor
from monitor.events.schema import Content, Context


def redact(text, scope="shop/r-1", **patterns):
    return Redactor.create(True, patterns).redact(text, scope)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *[
            ("EMAIL", v)
            for v in ("ana@example.org", "o'neil+x@mail.example.co.uk", "zoë@exämple.de")
        ],
        *[("PHONE", v) for v in ("+44 20 7946 0958", "+14155550132", "+1 (415) 555-0132")],
        *[
            ("PHONE", v)
            for v in ("(415) 555-0132", "415-555-0132", "1-800-555-0199", "415.555.0132")
        ],
        *[
            ("PHONE", v)
            for v in ("020 7946 0958", "07700 900123", "01 99 00 12 34", "415 555 0132")
        ],
        *[("CARD", v) for v in ("4111111111111111", "4111 1111 1111 1111", "3782-822463-10005")],
        ("SECRET", "sk-" + "a1B2" * 8),
        ("SECRET", "AKIA" + "ABCD2345" * 2),
        ("SECRET", "ghp_" + "x9" * 18),
        ("SECRET", "eyJ" + "hbGciOiJub25l.eyJzdWIiOiIxIn0.c2ln"),
        ("SECRET", "-----BEGIN RSA PRIVATE" + " KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----"),
    ],
)
def test_a_value_is_replaced_whole(kind, value):
    assert re.fullmatch(rf"Use \[{kind}_[0-9a-f]{{4}}\]\. Thanks", redact(f"Use {value}. Thanks"))


@pytest.mark.parametrize(
    "text",
    [
        "password=hunter22",
        '{"api_key": "hunter22"}',
        "My password is hunter22.",
        "postgresql://app:hunter22@db/main",
        "Authorization: Bearer hunter22hunter22hunter22",
    ],
)
def test_a_secret_is_known_by_what_introduces_it(text):
    assert "hunter" not in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "On 2026-11-30 at 09:15, 1,234,567.89 dollars, or 1 234 567 890 yen.",
        "From 1990-2005 and 01.02.2024, pages 100-200, ISBN 978-3-16-148410-0.",
        "Order 4111111111111112 and pi 3.14159265358979 at 192.168.100.200.",
        "The password is required, and a token: the thing you send.",
        "Meet @ noon, or ping @ana.smith. Growth was +12.5 points in Asia.",
    ],
)
def test_facts_that_look_alike_are_left(text):
    assert redact(text) == text


def test_equal_values_match_within_an_exchange_only():
    assert redact("+44 20 7946 0958") == redact("020 7946 0958") != redact("020 7946 0959")
    assert redact("Ana@Example.org") == redact("ana@example.org")
    assert redact("ana@example.org") != redact("ana@example.org", scope="shop/r-2")


def test_custom_patterns_are_named_and_may_match_part():
    text = redact("Ticket T-1234 for member 778", ticket=r"T-\d+", member=r"member (?P<value>\d+)")
    assert re.fullmatch(r"Ticket \[TICKET_\w{4}\] for member \[MEMBER_\w{4}\]", text)


@pytest.mark.parametrize("unit", ["a", "1", "1 ", "@a", "a@", "eyJ", "-", "://a:", "bearer ", "(1"])
def test_a_long_repetitive_text_finishes(unit):
    text = "private key " + unit * 100_000
    assert redact(text).startswith("private key ")


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("Call ", "415\u2011555\u20110132", " now"),
        ("Call ", "+33\u202f1\u202f99\u202f00\u202f12\u202f34", " now"),
        ("Tel.", "415-555-0132", ""),
        ("Ana,", "415-555-0132", ",Oslo"),
        ("Card no.", "4111111111111111", ""),
        ("卡号是", "4111111111111111", "谢谢"),
        ("请致电", "+86 138 0013 8000", "咨询"),
        ("退款请联系", "ana@example.org", "七天内有效"),
        ("密钥是", "sk-" + "a1B2" * 8, "请保密"),
        ("**Password:** ", "hunter22", ""),
        ("**Password**: `", "hunter22", "`."),
        ("The password is: ", "hunter22", "."),
        ("(password: ", "hunter22", ")."),
        ("-", "-----BEGIN PRIVATE" + " KEY-----\n" + "AbC1" * 16, " was cut off"),
    ],
)
def test_a_value_is_found_as_people_and_models_write_it(before, value, after):
    expected = re.escape(before) + r"\[[A-Z]+_[0-9a-f]{4}\]" + re.escape(after)
    assert re.fullmatch(expected, redact(before + value + after))


@pytest.mark.parametrize(
    "text",
    [
        "Call:\n415-555-0132\n4111 1111 1111 1111\tsk-" + "a1B2" * 8,
        "😀 zoë@exämple.de or +44\u00a020\u00a07946\u00a00958",
        "My password is hunter22",
    ],
)
def test_text_inside_json_is_redacted_as_it_is_outside(text):
    record = json.dumps({"note": text, "days": 7})
    assert json.loads(redact(record)) == {"note": redact(text), "days": 7}


@pytest.mark.parametrize(
    "text",
    [
        "Sales were 1 012 345 678 yen at +37.774929, -122.419416.",
        "See Physics Letters 45 (2019) 123-145.",
        "The file starts with -----BEGIN RSA PRIVATE" + " KEY----- and lasts 90 days.",
    ],
)
def test_amounts_citations_and_instructions_are_left(text):
    assert redact(text) == text


def test_a_secret_that_the_answer_repeats_bare_gets_the_same_placeholder():
    contexts = (Context("Wi-Fi password: hunter22. Password: minimum 8 letters."),)
    content = Content("Wi-Fi?", "Type hunter22, the minimum.", contexts)
    redacted = Redactor.create(True, {}).redact_content(content, "shop/r-1")
    [placeholder] = re.findall(r"\[SECRET_\w{4}\]", redacted.answer)
    assert redacted.contexts[0].text.startswith(f"Wi-Fi password: {placeholder}. ")
