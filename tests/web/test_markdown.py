import random
import re

import pytest

from monitor.web.highlights import answer_pieces
from monitor.web.markdown import MAX_CHARACTERS, format_answer
from tests.review.browsing import Page
from tests.support.events import exchange


def formatted(source):
    """Formats an answer whose claims are written «like this»."""
    spans = [found.span() for found in re.finditer("«[^»]*»", source)]
    claims = [
        {"start": start - 2 * n, "end": end - 2 * n - 2, "verdict": "supported"}
        for n, (start, end) in enumerate(spans)
    ]
    return format_answer(answer_pieces(re.sub("[«»]", "", source), claims))


def shown(source):
    parts = (f"«{one.text}»" if one.claims else one.text for one in formatted(source))
    return "".join(parts).replace(' dir="auto"', "")


@pytest.mark.parametrize(
    ("source", "html"),
    [
        (
            "It **is.** «It **is** so.»",
            "<p>It <strong>is.</strong> «It <strong>is</strong> so.»</p>",
        ),
        ("1. «1» litre\n7. «7»", '<ol><li value="1">«1» litre</li><li value="7">«7»</li></ol>'),
        ("[a](/kb/b) «b»", "<p><u>a</u> <small>(/kb/b)</small> «b»</p>"),
        ("# «AT&amp;T» amp", "<h3>«AT&amp;T» amp</h3>"),
        ("> a\r\n> «> b»", "<blockquote><p>a</p><blockquote><p>«b»</p></blockquote></blockquote>"),
        ("«`a` is 2*3*4» \\*", "<p>«<code>a</code> is 2*3*4» *</p>"),
        ("```sh\n«sh» <x>\n```", "<pre>«<code>sh</code>»<code> &lt;x&gt;</code></pre>"),
        ("«Red:\n- 😀 hot»", "<p>«Red:»</p><ul><li>«😀 hot»</li></ul>"),
        ("*a*\n\n[1]: «kb-7»", "<p><em>a</em></p><p>[1]: «kb-7»</p>"),
        (
            "|2|2|\n|-|-:|\n|2 \\| 2|«2»|",
            '<div class="scrolls"><table><thead><tr><th>2</th><th>2</th></tr></thead>'
            "<tbody><tr><td>2 | 2</td><td>«2»</td></tr></tbody></table></div>",
        ),
    ],
)
def test_claims_are_marked_at_their_own_place(source, html):
    assert shown(source) == html


@pytest.mark.parametrize(
    "source",
    [
        "Plain.\n\nText.",
        '{"answer": "**a**\\n"}',
        "|a|\n|-|\n|1|lost|",
        "```«lost»\n```",
        ">" * 50 + " lost",
        "*" * 100 + "a" + "*" * 100,
        "*a* " * MAX_CHARACTERS,
    ],
    ids=range(7),
)
def test_what_would_lose_text_or_gain_nothing_is_shown_as_sent(source):
    assert formatted(source) is None


def test_any_mixture_marks_the_right_words_and_has_only_our_tags():
    marks = [
        *("**", "*", "_", "`", "~~", "\\", "&amp;", "[", "](http://x/w1)", "![", " | ", " ", " "),
        *("\n", "\n\n", "\r\n", "\n- ", "\n1. ", "\n> ", "\n# ", "\n\t", "\n```\n", "\n|-|-|\n"),
        *("<img src=x>", "](javascript:x)", '" onclick="'),
    ]
    chance, count = random.Random(0), 0
    for _ in range(400):
        words = [f"«k{n}»" if chance.random() < 0.4 else f"k{n}" for n in chance.choices("12", k=9)]
        source = "".join(word + "".join(chance.choices(marks, k=2)) for word in words)
        if pieces := formatted(source):
            count += 1
            marked = [Page(one.text).text for one in pieces if one.claims]
            assert marked == re.findall("«(.*?)»", source), source
            for tag, attributes in Page("".join(one.text for one in pieces)).elements:
                assert tag not in ("a", "img") and attributes.keys() <= {"dir", "class", "value"}
    assert count > 250


async def test_the_pages_render_it_without_images_links_or_raw_html(new_site):
    site = await new_site()
    answer = "**Yes.**\n\n- ![logo](https://example.com/a.png) <iframe>\n- [go](javascript:x())"
    await site.add(exchange(answer=answer))
    audit = await site.post("audits", 201, service="shop")
    for path in ("/answers/shop/r-1", f"/audits/{audit['id']}/1"):
        page = await site.page(path)
        assert {"strong", "ul"} <= {tag for tag, _ in page.elements}
        assert "<iframe>" in page.text and "As it was sent**Yes.**" in page.text
        addresses = " ".join(page.values("src") + page.values("href"))
        assert "example.com" not in addresses and "javascript" not in addresses
        assert page.text.count("#1 ? unverifiable") == ("answers" in path)
