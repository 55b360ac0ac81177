"""Finds the parts of a model's output that are meant for the user."""

import re
from collections.abc import Iterator

from monitor.scoring.text.sentences import Span

_THOUGHT = (
    r"(?:\w{1,12}[:_])?(?:think(?:ing)?|thoughts?|reason(?:ing)?|scratch_?pad|analysis|reflection"
    r"|monologue|plan(?:ning)?|rationale)(?:_(?:process|content|steps))?"
)
_APPARATUS = (
    r"tool_(?:call|use)|function_calls?|(?:relevant_)?quotes|sources|citations|references"
    r"|confidence|follow_?up_questions"
)
_WRAPPER = r"(?:final_?)?(?:answer|response)|output|result|reply|solution|final"

# Other marks of reasoning, each with the mark that ends it.
_DELIMITERS = (
    (r"\[THINK\]", r"\[/THINK\]"),
    (r"◁think▷", r"◁/think▷"),
    (r"<\|(?:begin_of_thought|START_THINKING)\|>", r"<\|(?:end_of_thought|END_THINKING)\|>"),
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|(?:end|call)\|>|(?=<\|channel\|>final)"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<details[^<>]{0,200}reasoning[^<>]{0,200}>", r"</details>"),
    (r"<details>\s{0,9}<summary>\W{0,9}(?:Thinking|Thought|Reasoning)", r"</details>"),
    (r"```(?:think(?:ing)?|reasoning|thoughts?)\b", r"```"),
)
# Without special tokens, only the start of an output can be told from prose.
_PREAMBLES = (
    (re.compile(r"\s*(?:assistant)?analysis(?=[A-Z])"), re.compile(r"assistantfinal|\Z")),
    (re.compile(r"\s*Thinking\.\.\."), re.compile(r"\.\.\.done thinking\.")),
    (
        re.compile(r"[\s*#]*(?:Thoughts?|Thinking|Reasoning|Thought process)\**[:\n]", re.I),
        re.compile(r"^[*# ]{0,9}(?:Final )?(?:Answer|Response)\**(?::\**|$)", re.I | re.M),
    ),
)
_MARK = re.compile(
    r"(?=[<\[◁`])(?:"
    + "".join(f"(?P<opens{n}>{opening})|" for n, (opening, _) in enumerate(_DELIMITERS))
    + r"(?P<code>```(?s:.*?)(?:```|\Z)|`[^`\n]{1,200}`)"
    rf"|<(?P<block>(?i:{_THOUGHT}|{_APPARATUS}))(?: [^<>\n]{{0,200}})?(?<!/)>"
    rf"|(?P<closes></(?i:{_THOUGHT})>|\[/THINK\]|◁/think▷)"
    rf"|</?(?i:{_WRAPPER})>|<\|start\|>assistant|<\|channel\|>final|<\|\w{{1,30}}\|>|</s>)"
)
_ENDS = {f"opens{n}": re.compile(closing) for n, (_, closing) in enumerate(_DELIMITERS)}
_NAMES_A_TAG = re.compile(r" (?:tags?|tokens?|blocks?|elements?|and|or)\b")


def outside_reasoning(text: str) -> list[Span]:
    """The spans left without reasoning blocks, the tags around an answer, and special tokens."""
    kept: list[Span] = []
    start = position = _after_preamble(text)
    has_marks = any(map(text.__contains__, "<[◁`"))  # Far quicker than the search.
    while has_marks and (mark := _MARK.search(text, position)):
        position = mark.end()
        if mark["code"] or _is_mention(text, mark):
            continue
        kept.append((start, mark.start()))
        if mark["closes"]:  # The prompt opened the block.
            kept.clear()
        elif closing := _closing(mark):
            closed = closing.search(text, position)
            position = closed.end() if closed else len(text)
        start = position
    return [(first, last) for first, last in [*kept, (start, len(text))] if first < last]


def _after_preamble(text: str) -> int:
    ends: Iterator[re.Match[str] | None] = (
        closing.search(text) for opening, closing in _PREAMBLES if opening.match(text)
    )
    return next((end.end() for end in ends if end), 0)


def _is_mention(text: str, mark: re.Match[str]) -> bool:
    """Whether a sentence speaks of the tag, or uses it as a blank: "pass --tier <plan>"."""
    before = text[max(mark.start() - 2, 0) : mark.start()]
    if len(before) < 2 or before[1] not in " \"'=/" or before[0] in ".!?>\n ":
        return False
    return bool(mark["block"] or _NAMES_A_TAG.match(text, mark.end()))


def _closing(mark: re.Match[str]) -> re.Pattern[str] | None:
    if name := mark["block"]:
        # A model may forget to close its thoughts before it opens its answer.
        return re.compile(rf"</{name}\s*>|(?<=\n)(?=<(?:final_)?answer>(?! tag))", re.IGNORECASE)
    return _ENDS.get(mark.lastgroup or "")
