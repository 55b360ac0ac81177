import io
import zipfile

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from monitor.errors import UserError
from monitor.evaluation.generation.corpus import Corpus, read_corpus

TEXT = "The café opens at 9.\n\nIt is shut on Mondays."


def pdf(text):
    writer = PdfWriter()
    page = writer.add_blank_page(300, 300)
    font = {"/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})
    fonts = DictionaryObject({NameObject("/F"): font})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    drawing = ContentStream(None, writer)
    drawing.set_data(f"BT /F 9 Tf ({text}) Tj ET".encode())
    page.replace_contents(drawing)
    writer.write(data := io.BytesIO())
    return data.getvalue()


def docx(body):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<document xmlns="{space}">{body}</document>')
    return data.getvalue()


FILES = {
    "plain.md": (TEXT.encode(), TEXT),
    "windows.TXT": (TEXT.replace("\n", "\r\n").encode("cp1252"), TEXT),
    "marked.txt": (TEXT.encode("utf-8-sig"), TEXT),
    "wide.txt": (TEXT.encode("utf-16"), TEXT),
    "page.html": (
        b"<nav>Home</nav><script>x()</script><p>The <b>caf&eacute;</b>\n opens at 9.</p>"
        b"<p>It is shut on Mondays.",
        TEXT,
    ),
    "word.docx": (
        docx("<p><t>The café </t><t>opens at 9.</t></p><p><t>It is shut on Mondays.</t></p>"),
        TEXT,
    ),
    "print.pdf": (pdf("It is shut on Mondays."), "It is shut on Mondays."),
}


@pytest.mark.parametrize("name", FILES)
def test_documents_read_alike_however_they_were_saved(tmp_path, name):
    data, text = FILES[name]
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / name).write_bytes(data)
    (passage,) = read_corpus(tmp_path, None, print).passages
    assert (passage.source, passage.text) == (f"sub/{name}", text)


def test_files_that_are_left_out_are_named_and_hidden_ones_are_never_read(tmp_path):
    (tmp_path / ".git").mkdir()
    bad = {"broken.pdf": b"%PDF-1.4", "scan.pdf": pdf(""), "empty.md": b"\n", "logo.png": b"x"}
    hidden = {".notes.md": b"Private.", ".git/log.txt": b"Private too."}
    for name, data in {**bad, **hidden, "good.md": TEXT.encode()}.items():
        (tmp_path / name).write_bytes(data)
    notes = []
    assert [passage.text for passage in read_corpus(tmp_path, None, notes.append).passages] == [
        TEXT
    ]
    assert all(name in " ".join(notes) for name in bad)


@pytest.mark.parametrize(("name", "cause"), [("", "no document to read"), ("gone", "no folder")])
def test_a_folder_without_documents_is_an_error(tmp_path, name, cause):
    with pytest.raises(UserError, match=cause):
        read_corpus(tmp_path / name, None, print)


def test_passages_are_verbatim_bounded_and_cover_the_document():
    sections = (f"## Part {n}\n\n" + f"Rule {n} holds here. " * 40 * n for n in range(1, 6))
    document = "\n\n".join(sections) + "\n" + "".join(map(str, range(2000)))
    texts = [passage.text for passage in Corpus({"a.md": document}).passages]
    assert all(text in document and len(text) <= 2400 for text in texts)
    assert "".join("".join(texts).split()) == "".join(document.split())
    assert sum(text.startswith("## Part") for text in texts) >= 4
