import gzip
import io
import json
import pprint
import sys
import tracemalloc
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from monitor.errors import UserError
from monitor.files import count_rows, read_rows

ROWS = [
    {"id": "007", "query": "Café’s hours?", "answer": 'Nine, "sharp"\nalways', "contexts": ["a"]},
    {"id": "8", "query": "Size?", "answer": "42", "contexts": ["b", "c"]},
]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = (
    "id,query,answer,contexts\n"
    '007,Café’s hours?,"Nine, ""sharp""\nalways",a\n'
    "8,Size?,42,\"['b', 'c']\"\n"
)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SHEET = [list(ROWS[0]), [*list(ROWS[0].values())[:3], "a"], [8, "Size?", 42, "['b' 'c']"]]
SAME_AS_CLEAN = {
    "JSON Lines": JSONL,
    "with a mark and Windows line ends": "\ufeff" + JSONL.replace("\n", "\r\n"),
    "with old Mac line ends": JSONL.replace("\n", "\r"),
    "with a fence, a comment and commas": "```json\n// x\n" + JSONL.replace("\n", ",\n\n") + "```",
    "printed by Python": "\n".join(map(repr, ROWS)),
    "in UTF-16": JSONL.encode("utf-16"),
    "in UTF-16 without a mark": JSONL.encode("utf-16-be"),
    "gzipped": gzip.compress(JSONL.encode()),
    "an array": json.dumps(ROWS),
    "a pretty array": json.dumps(ROWS, indent=2),
    "an array with a last comma": "[\n" + JSONL.replace("\n", ",\n") + "]",
    "an array in a fence, with comments": f"```json\n[// it's\n{json.dumps(ROWS)[1:]} /* . */\n```",
    "an array printed by Python": pprint.pformat(ROWS, width=60),
    "pretty objects": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "a wrapped array": json.dumps({"v": [1], "meta": {"a": "]"}, "cases": ROWS, "n": {"a": 2}}),
    "a pretty wrapped array": json.dumps({"data": {"items": ROWS}, "next": None}, indent=2),
    "pages of rows": "\n".join(json.dumps({"data": [row]}) for row in ROWS),
    "columns": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}),
    "a data frame": json.dumps({k: dict(enumerate(row[k] for row in ROWS)) for k in ROWS[0]}),
    "CSV": CSV,
    "CSV from Excel": ("sep=,\n" + CSV + ",,,\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "CSV in Windows' code page": CSV.encode("cp1252"),
    "CSV under a title": 'Our "best, 2026\nService,shop\n\n' + CSV,
    "CSV with other headers": CSV.replace("id,query,answer,contexts", "ID, Query ,ANSWER,Contexts"),
    "CSV joined by cat": CSV.replace("8,Size", "id,query,answer,contexts\n8,Size"),
    "marked CSV joined by cat": "\ufeff"
    + CSV.replace("8,Size", '\ufeff"id",query,answer,contexts\n8,Size'),
    "CSV with totals": CSV + "Total,,2,\n",
    "semicolons": 'id;query;answer;contexts\n007;Café’s hours?;"Nine, ""sharp""\nalways";a\n'
    "8;Size?;42;['b', 'c']",
    "xlsx": workbook(Notes=[["Read me"]], Rows=[["A title"], [], *SHEET]),
    "gzipped xlsx": gzip.compress(workbook(Rows=SHEET)),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_every_form_gives_the_rows_and_default_ids_of_the_clean_file(files, form):
    clean_ids = [row.default_id for row in files.rows(JSONL)]
    rows = files.rows(SAME_AS_CLEAN[form])
    assert [row.error or row.data for row in rows] == ROWS
    assert [row.default_id for row in rows] == clean_ids


def test_a_pretty_object_is_one_row_and_its_contexts_are_not_rows(files):
    row = {"contexts": [{"id": "1", "answer": "from a FAQ"}], "query": "q", "answer": "a"}
    assert files.one(json.dumps(row, indent=2)) == row


def test_equal_rows_on_one_line_get_their_own_ids_and_places(files):
    first, second = files.rows(json.dumps([{"answer": "a", "n": 2**70, "x": float("nan")}] * 2))
    assert first.default_id != second.default_id
    assert second.place == "line 1, item 2"


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ('{oops\n{"answer": "a"}', 1, "not JSON"),
        ('{"answer": "a"}\n\n{"answer": "cut', 3, "not JSON"),
        ('[\n{"answer": "a"},\n7]', 3, "not a JSON object"),
        ('{"answer": "a", "x": "é"}\n'.encode() + b'{"answer": "\xe2\x82', 2, "not UTF-8"),
        ('query,answer\n"two\nlines",a\nq,Yes, it is\n', 4, "has 3 cells and the header has 2"),
        ("query,answer\nq,a\nand more\n", 3, "has 1 cell"),
        ('query,answer\nq,a\nq,"open\nq,b\n', 3, "lines 3 to 4 cannot be read"),
        ('answer,contexts\na,b\na,"[\'see [1], cut off"\n', 3, "`contexts` starts like a list"),
        ("answer;latency_ms\na;7\na;1,840\n", 3, "could be 1840 or 1.840"),
    ],
)
def test_a_bad_row_is_named_by_its_line_and_the_others_are_read(files, content, line, cause):
    rows = files.rows(content)
    (bad,) = [row for row in rows if row.error]
    assert (bad.line, bad.data, len(rows)) == (line, {}, 2)
    assert cause in bad.error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"answer": "a"},\n{"answer": "b', "not JSON at line 2. The file is cut off"),
        ('[\n{"answer": "a"},\n{"answer": oops},\n{"answer": "a"}]', "not JSON at line 3"),
        ('[\n{"answer": "a"}\n{"answer": "b"}]', "not JSON at line 3"),
        ('[\n{"answer": "\\x"}]', "not JSON at line 2"),
        ('{"train": [{"answer": "a"}],\n"test": [{"answer": "b"}]}', "line 2 starts a second list"),
        (gzip.compress(JSONL.encode())[:-12], "cut off or damaged"),
        (workbook(Rows=SHEET)[:-100], "workbook is damaged"),
        (workbook(A=SHEET, B=SHEET), "Choose one with --sheet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"),
        (bytes(range(32)) * 9, "not text, or needs --encoding"),
        ("Dear team\nHere it is\n", "neither JSON nor the header"),
        ("answer,query,Answer\na,b,c\n", "two columns named Answer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_fault_of_the_whole_file_names_its_cause(files, content, cause):
    with pytest.raises(UserError, match=cause):
        files.rows(content)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("answer", "end"), [("\x1b[31mNo\x1b[0m", ""), ("No\a\b\x01", ""), ("No", "\x1a")]
)
def test_a_small_file_with_a_terminals_controls_is_text(files, answer, end, encoding):
    query = "Open?" if encoding == "ascii" else "What’s the café’s “breakfast” price in €?"
    content = f"query,answer\n{query},{answer}\n{end}".encode(encoding)
    assert files.one(content) == {"query": query, "answer": answer}


def test_json_lines_are_found_among_other_lines_but_not_inside_a_table(files):
    rows = files.rows('[INFO] started\nready\n{cut\n{"answer": "a"}')
    assert [row.data for row in rows] == [{}, {}, {}, {"answer": "a"}]
    cell = "Send:\n{'query': 1}\nto us"
    assert files.one(f'query,answer\nq,"{cell}"')["answer"] == cell


def test_rows_before_a_break_in_the_file_are_still_given(files):
    files.path.write_text('[{"answer": "a"}, {"answer": "b"}, {"ans')
    rows = read_rows(files.path)
    assert [next(rows).data["answer"], next(rows).data["answer"]] == ["a", "b"]
    with pytest.raises(UserError):
        next(rows)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Гарантия на чайник действует два года, а вернуть его можно в течение недели."),
        ("cp1251", "Привет мир"),
        ("cp1252", "The kettle’s warranty lasts two years, and a repair costs 5 € at the café."),
        ("mac_roman", "The kettle’s warranty lasts two years, and we don’t charge at the café."),
        ("cp932", "この電気ケトルの保証期間は二年間です。返品は一週間以内にお願いいたします。"),
        ("gbk", "这个电水壶的保修期是两年，如果您不满意，我们可以在一个星期内为您办理退货。"),
        (
            "cp1250",
            "Gwarancja na czajnik trwa dwa lata, a zwrócić go można w ciągu pięciu dni. Żółć.",
        ),
    ],
)
def test_a_code_page_is_detected_from_enough_text_or_can_be_named(files, encoding, text):
    content = f'query,answer\nq,"{text}"\n'
    assert files.one(content.encode(encoding), encoding=encoding)["answer"] == text
    longer = content + f'q,"{text}"\n' * 40
    assert files.data(longer.encode(encoding))[0]["answer"] == text
    assert "not UTF-8, so read as" in files.notes[0]


def test_a_windows_character_long_after_the_start_fails_its_row_until_the_encoding_is_named(files):
    content = ("query,answer\n" + f"q,{'a' * 1000}\n" * 300 + "q,It’s 5 €\n").encode("cp1252")
    (bad,) = [row for row in files.rows(content) if row.error]
    assert bad.line == 302 and "give --encoding" in bad.error
    assert files.data(content, encoding="cp1252")[-1]["answer"] == "It’s 5 €"


def test_a_file_that_starts_in_ascii_goes_on_in_utf8(files):
    content = "query,answer\n" + f"q,{'a' * 1000}\n" * 300 + "q,It’s 5 €\n"
    assert (files.data(content)[-1]["answer"], files.notes) == ("It’s 5 €", [])


@pytest.mark.parametrize("form", ["JSON Lines", "an array", "a pretty wrapped array", "CSV"])
def test_a_byte_order_mark_does_no_harm_in_a_named_encoding(files, form):
    assert files.data("\ufeff" + SAME_AS_CLEAN[form], encoding="utf-8") == ROWS


@pytest.mark.parametrize("form", ["gzipped", "xlsx", "CSV from Excel"])
def test_a_pipe_is_read_like_a_file_and_left_open(monkeypatch, form):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Pipe(SAME_AS_CLEAN[form])))
    assert [row.data for row in read_rows(Path("-"))] == ROWS
    assert not sys.stdin.closed


def test_in_a_named_encoding_damaged_bytes_fail_only_their_row(files):
    good = '{"answer": "é"}\n'.encode()
    rows = files.rows(good + b'{"answer": "\xe2\x82"}\n' + good, encoding="utf-8")
    assert [row.data for row in rows] == [{"answer": "é"}, {}, {"answer": "é"}]
    assert "not UTF-8" in rows[1].error


def test_an_array_gives_the_values_that_its_rows_would_as_lines(files):
    row = {"id": 2**70, "answer": "NaN, ] // \ud83d é", "reference": float("nan"), "n": -0.5}
    assert files.one(json.dumps([row])) == row | {"answer": "NaN, ] // \ufffd é", "reference": None}


def test_a_quote_is_text_in_tsv_that_has_no_quoting(files):
    rows = files.data('query\tanswer\nq\t"Yes" is right\nq\t"No\nq\t5" wide\n')
    assert [row["answer"] for row in rows] == ['"Yes" is right', '"No', '5" wide']


def test_a_cell_or_a_row_may_be_larger_than_any_buffer(files):
    text = "x" * 600_000
    assert files.one(f"answer,contexts\na,{text}\n")["contexts"] == [text]
    assert files.data([{"answer": text}, {"answer": "b"}]) == [{"answer": text}, {"answer": "b"}]


def test_worksheet_cells_read_as_they_are_shown(files):
    when = datetime.fromisoformat("2026-11-30T09:15:00")
    header = ["timestamp", "answer", None, "reference", "hallucinated", "faithfulness"]
    content = workbook(A=SHEET, B=[header, [when, "a_x000D_\nb", None, when.date(), True, 0.5]])
    assert files.one(content, sheet="b") == {
        "timestamp": "2026-11-30T09:15:00",
        "answer": "a\nb",
        "reference": "2026-11-30",
        "hallucinated": True,
        "faithfulness": 0.5,
    }


def test_a_percentage_reads_as_it_is_shown_and_a_sheet_may_understate_its_size(files):
    book = openpyxl.Workbook()
    for row in (["query", "answer"], ["VAT?", 0.2], ["Discount?", 0.2]):
        book.active.append(row)
    book.active["B2"].number_format = "0%"
    book.active.calculate_dimension = lambda: "A1:A1"
    book.save(saved := io.BytesIO())
    assert [row["answer"] for row in files.data(saved.getvalue())] == ["20%", "0.2"]


def one_column_workbook(texts, shared=False):
    """Excel saves each cell as an index into one table of strings. Exporters often do not."""
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    cells = [
        f'<c t="s"><v>{index}</v></c>' if shared else f'<c t="inlineStr"><is><t>{text}</t></is></c>'
        for index, text in enumerate(texts)
    ]
    rows = "".join(f"<row>{cell}</row>" for cell in cells)
    strings = "".join(f"<si><r><t>{text}</t></r></si>" for text in texts if shared)
    with zipfile.ZipFile(io.BytesIO(workbook(A=[]))) as empty:
        parts = {name: empty.read(name).decode() for name in empty.namelist()}
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        "<Override", f'<Override PartName="/xl/s.xml" ContentType="{kind}"/><Override', 1
    )
    parts["xl/s.xml"] = f"<sst {space}>{strings}</sst>"
    parts["xl/worksheets/sheet1.xml"] = (
        f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>"
    )
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("save", "share"),
    [
        (lambda texts: "\n".join(json.dumps({"answer": text}) for text in texts).encode(), 1 / 3),
        (lambda texts: json.dumps({"rows": [{"answer": text} for text in texts]}).encode(), 1 / 3),
        (lambda texts: "\n".join(["answer", *texts]).encode(), 1 / 3),
        (lambda texts: one_column_workbook(["answer", *texts]), 1 / 3),
        (lambda texts: one_column_workbook(["answer", *texts], shared=True), 4 / 3),
    ],
    ids=["JSON Lines", "a wrapped array", "CSV", "xlsx", "xlsx with shared strings"],
)
def test_of_a_file_only_a_workbooks_shared_strings_are_held_in_memory(files, save, share):
    texts = [f"{number} {'x' * 4000}" for number in range(3000)]
    # The first file that a process reads loads chardet's tables: 22 MiB, whatever the file's size.
    files.path.write_bytes(save(texts[:1]))
    assert len(list(read_rows(files.path))) == 1
    files.path.write_bytes(save(texts))
    tracemalloc.start()
    try:
        for row, text in zip(read_rows(files.path), texts, strict=True):
            assert row.data["answer"] == text
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < files.path.stat().st_size * share
    assert count_rows(files.path) == len(texts)
