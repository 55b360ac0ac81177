import json
import re

import phonenumbers
import pytest
from phonenumbers import PhoneNumberFormat, PhoneNumberType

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


@pytest.mark.parametrize(
    ("kind", "before", "value", "after"),
    [
        *[("PHONE", "", v, ".") for v in ("415-555-2671x12", "(415)555-2671ext.3", "415/555-2671")],
        ("PHONE", "", "+1 415 555 2671", " ext. 12"),
        ("PHONE", "tel:", "+1-415-555-2671;ext=12", ""),
        ("PHONE", "Jane,", "415-555-2671", ",42"),
        ("PHONE", "7,", "020 7946 0958", ",3,Leeds"),
        ("PHONE", "7,", "030/1234567", ",3"),
        ("PHONE", "7;Jane;", "+49 30 1234567", ";42"),
        *[
            ("PHONE", "It is ", v, " today")
            for v in (
                *(
                    "+49 30/1234567",
                    "+49 (0)30 / 123 45 67",
                    "0049 30 1234567",
                    "(+34) 612 345 678",
                ),
                *("030/1234567", "(030) 123 45 67", "06-12345678", "070-123 45 67", "612 34 56 78"),
                *("(11) 91234-5678", "8 (495) 123-45-67", "138 0013 8000", "98765 43210"),
                "０９０－１２３４－５６７８",
            )
        ],
        ("PHONE", "My phone number is ", "4155552671", "."),
        ("PHONE", '{"mobile_no": "', "512 345 678", '"}'),
        ("PHONE", "手机号：", "13800138000", "。"),
        ("PHONE", "?to=", "%2B1%20415%20555%202671", "&a=1"),
        ("PHONE", "?phone=", "415+555+2671", "&a=1"),
        *[
            ("CARD", "Use ", v, " please")
            for v in (
                *("3782 8224 6310 005", "3056 9309 0259 04", "4222 2222 2222 2"),
                *("6205 5000 0000 0000 004", "4111.1111.1111.1111", "41111111 11111111"),
                *("5555 - 5555 - 5555 - 4444", "2223 0031 2200 3222"),
            )
        ],
        ("CARD", "5000 ", "4111 1111 1111 1111", " 123 12/29"),
        ("CARD", "Jane,", "378282246310005", ",12"),
        ("EMAIL", "/reset?user=", "jane.doe%40example.com", "&step=2"),
        ("EMAIL", "?next=%2Fa%3Fu%3D", "jane%252Bx%2540example.com", ""),
        ("EMAIL", "<b>", "jane&#64;example.com", "</b>"),
        ("EMAIL", "", r"jane\_doe@example.com", ""),
        *[
            ("IBAN", "Pay to ", v, " BIC ABCD 30 days")
            for v in (
                *("DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "NO93 8601 1117 947"),
                *("FR14 2004 1010 0505 0001 3M02 606", "nl91 abna 0417 1643 00"),
                *("BE68-5390-0754-7034", "MT84 MALT 0110 0001 2345 MTLC AST0 01S"),
            )
        ],
        *[("SECRET", "Server=db;Uid=sa;Pwd=", v, ";Port=1") for v in ("ab1", "a,b&c d!")],
        ("SECRET", "Uid=sa;PWD={", "a;b}}c", "};Port=1"),
        ("SECRET", "Uid=sa;Pwd=", "ab&1", " is mine"),
        ("SECRET", "host=db password='", "correct horse", "' port=1"),
        ("SECRET", "AccountName=a;AccountKey=", "Zm9v+YmFy/YmF6==", ";Suffix=b"),
        ("SECRET", "DB_PASS=", "hunter22", ""),
        *[("SECRET", "redis://app:", v, "@db/0") for v in ("p%40s%2Fs", "p@ss")],
        ("SECRET", "?sv=1&sig=", "Zm9vYmFy%2BYmF6Zm9v%3D", "&se=2"),
        ("SECRET", "Authorization: Basic ", "YTpi", "\nHost: a"),
        ("SECRET", '{"proxy-authorization": "Basic ', "dXNlcjpwYXNz", '"}'),
        ("SECRET", "-H 'Authorization: Token ", "9944b091", "' -v"),
        ("SECRET", "Authorization: Digest ", 'username="ana", nc=01, response="6629fa"', "\n"),
        ("SECRET", "Cookie: ", "sid=31d4d96e; lang=en", "\nHost: a"),
        ("SECRET", "curl -u ana:", "hunter22", " localhost"),
        *[("SECRET", "Use Pwd=", v, ".") for v in ("a$b#1", "Tr0ub4dor&3", "a&b&c")],
        ("SECRET", "/login?password=", "hunter22", "&next=home"),
        ("SECRET", 'config["password"] = "', "hunter22", '"'),
        ("SECRET", 'os.environ["API_KEY"] = "', "hunter22", '"'),
        ("SECRET", "'password' => '", "hunter22", "',"),
        ("SECRET", "<db:Password>", "correct horse", "</db:Password>"),
        ("SECRET", 'headers["Authorization"] = "Basic ', "dXNlcjpwYXNz", '"'),
        ("SECRET", 'setHeader("Authorization", "Basic ', "dXNlcjpwYXNz", '")'),
        ("SECRET", '{"Authorization":["Basic ', "dXNlcjpwYXNz", '"]}'),
        ("SECRET", "AUTHORIZATION:  Basic  ", "dXNlcjpwYXNz", ""),
        *[("PHONE", "It is ", v, ".") for v in ("+43 1/58801-0", "+49 30 12345-0")],
        ("IBAN", "IBAN", "DE89370400440532013000", ""),
        ("IBAN", "Pay to ", "BE68.5390.0754.7034", "."),
    ],
)
def test_a_value_is_found_in_files_links_and_headers(kind, before, value, after):
    expected = re.escape(before) + rf"\[{kind}_[0-9a-f]{{4}}\]" + re.escape(after)
    assert re.fullmatch(expected, redact(before + value + after))


def test_every_countrys_numbers_are_found_as_libphonenumber_writes_them():
    missed, checked = [], 0
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        for kind in (PhoneNumberType.FIXED_LINE, PhoneNumberType.MOBILE):
            if (number := phonenumbers.example_number_for_type(region, kind)) is None:
                continue
            forms = ("E164", "INTERNATIONAL", "NATIONAL")
            bare, grouped, national = (
                phonenumbers.format_number(number, getattr(PhoneNumberFormat, form))
                for form in forms
            )
            digits = len(re.sub(r"\D", "", national))
            texts = [f"Try {bare}.", f"Try {grouped}."] if len(bare) > 8 else []
            texts += [f"Phone: {national}."] if digits >= 7 else []
            if digits >= 9 and re.match(r"\(?0[1-9]\d{0,4}\D", national):
                texts.append(f"Try {national}.")
            checked += len(texts)
            missed += [t for t in texts if not re.fullmatch(r"\D+ \[PHONE_\w{4}\]\.", redact(t))]
    assert checked > 1500
    assert not missed, " ".join(missed)


@pytest.mark.parametrize(
    "text",
    [
        "Order 112-4839201-5528817, order no. 0123-456789, invoice #030-1234567, ORD-2026-00417.",
        '{"order_id": "0412 345 678", "placed": 20261130091504, "ms": 1796030100123}',
        "On 01.02.2024 10:30, 05/12/2026 0900 or 03-04-2025 - 07-04-2025; call 2026-11-30.",
        "Open 0900-1700, or 08.30-12.00 and 09:00-17:30 01 02. Boston, MA 02134-1234.",
        "Version 10.0.19045.3803, 2024.01.15.1234 and 01.02.03; the phone costs 1 299 000 won.",
        "It costs 1 012 345 678,90 €, 12.345.678,42 or $4,111,111.11, up +1 200 or +0.5 - 0.75.",
        "In 2019 2020 2021 2026, see doi:10.1016/0370-2693(92)90087-5 and ISBN 0-306-40615-2.",
        "DE89 3704 0044 0532 0130 01 is mistyped, and 50%25 of 100%40 is no address.",
        "Authorization: Basic authentication is off. Boarding pass: required. PWD=/home/ana",
        "Prior authorization: required. Cookie: chocolate chip. The primary key: customer_id.",
        "Type <password> and press <b>Enter</b>. For authorization, basic details suffice.",
    ],
)
def test_orders_dates_versions_and_prices_are_left(text):
    assert redact(text) == text


def test_a_value_gets_one_placeholder_however_it_is_written():
    assert redact("jane%40example.com") == redact("jane@example.com")
    assert redact("415-555-2671x12") == redact("+1 (415) 555-2671")
    assert redact("DE89 3704 0044 0532 0130 00") == redact("de89370400440532013000")


@pytest.mark.parametrize(
    "unit",
    [
        "4111 ",
        "MT84 1234567 ",
        "+1 ",
        "01 ",
        "%25",
        "&#64;",
        ";pwd=",
        "pwd='",
        "pwd={",
        "cookie:a=",
        "pwd=a&",
        "password>",
    ],
)
def test_a_long_run_of_near_misses_finishes(unit):
    assert redact("Authorization: " + unit * 20_000).startswith("Authorization: ")


def test_a_passage_that_was_harmless_still_loses_a_secret_that_another_names():
    redactor, passage = Redactor.create(True, {}), Context("The router shows hunter22.")
    assert redactor.redact_content(Content("Wi-Fi?", None, (passage,)), "a").contexts == (passage,)
    for _ in range(2):
        content = Content("password=hunter22", None, (passage, Context("Mail ana@example.org")))
        assert not re.search("hunter|ana", str(redactor.redact_content(content, "b")))
