"""Answers with a reference and a label, on which `answer_correctness` is fitted and measured."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from monitor.evaluation.metrics.wording import token_f1
from monitor.scoring.text.sentences import split_sentences
from training.written_sets import answer_twins, scenarios

_GRADES = ("faithfulness", "completeness", "appropriateness")
_LOWEST_ACCEPTED = 3  # Of 4.
_TURN = re.compile(r"(.+)<::>\d+")
_NUMBER = re.compile(r"(?<![\w.,])\d+(?!\w|\.\s+\S)")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")


@dataclass(frozen=True, slots=True)
class Example:
    kind: str
    group: str  # Examples of one group are never split between fitting and measuring.
    query: str
    answer: str
    reference: str
    is_accepted: bool


def load_examples(folder: Path, seed: int) -> list[Example]:
    graded = list(_graded(folder))
    chance = random.Random(seed)
    made = [*_swapped(graded, chance), *_with_changed_facts(graded, chance)]
    return [*graded, *made, *_short_answers(), *_twins()]


def _graded(folder: Path) -> Iterator[Example]:
    """MTRAG's model answers, without the turns of the golden set that the gate must pass."""
    held_out = {_turn(row)[0] for row in _read(folder / "mtrag_good_golden.jsonl")}
    rows = _read(folder / "mtrag.jsonl")
    references = {_turn(row)[0]: row["answer"] for row in rows if row["model"] == "reference"}
    for row in rows:
        turn, conversation = _turn(row)
        has_answer = row["answerability"] in ("ANSWERABLE", "PARTIAL")
        if row["model"] != "reference" and turn not in held_out and has_answer:
            is_accepted = all(median(row["grades"][name]) >= _LOWEST_ACCEPTED for name in _GRADES)
            texts = row["query"], row["answer"], references[turn]
            yield Example("graded", conversation, *texts, is_accepted)


def _swapped(graded: list[Example], chance: random.Random) -> Iterator[Example]:
    """A good answer to another turn of the same conversation."""
    accepted = defaultdict(list)
    for example in graded:
        if example.is_accepted:
            accepted[example.group].append(example)
    for example in {one.reference: one for one in graded}.values():
        if others := [one for one in accepted[example.group] if one.reference != example.reference]:
            answer = chance.choice(others).answer
            yield replace(example, kind="swapped", answer=answer, is_accepted=False)


def _with_changed_facts(graded: list[Example], chance: random.Random) -> Iterator[Example]:
    """A good answer with other numbers and names in place of those it shares with the reference."""
    names = sorted({name for one in graded for name in _NAME.findall(one.reference)})
    for example in graded:
        numbers = sorted(set(_NUMBER.findall(example.reference)))
        changes = {number: str(int(number) + chance.randint(2, 9)) for number in numbers}
        shared = sorted(set(_NAME.findall(example.reference)) & set(_NAME.findall(example.answer)))
        changes |= {name: chance.choice(names) for name in shared[:2]}
        answer = "".join(changes.get(part, part) for part in re.split(r"(\w+)", example.answer))
        if example.is_accepted and answer != example.answer:
            yield replace(example, kind="changed facts", answer=answer, is_accepted=False)


def _short_answers() -> Iterator[Example]:
    """Each question's first right answer is the reference for its others."""
    for number, scenario in enumerate(scenarios()):
        for asked in scenario["questions"]:
            reference, *right = asked["faithful"]
            for answer in (*right, *asked["unfaithful"]):
                texts = asked["question"], answer, reference
                yield Example("short answers", f"short-{number}", *texts, answer in right)


def _twins() -> Iterator[Example]:
    """The reference is the passages' sentences nearest to the right twin's, or that twin."""
    for row in answer_twins():
        query, answer = row.content.query or "", row.content.answer or ""
        stated = [one for context in row.content.contexts for one in _sentences(context.text)]
        nearest = {
            max((token_f1(sentence, one), one) for one in stated)[1]
            for sentence in _sentences(row.original or answer)
        }
        reference = " ".join(one for one in stated if one in nearest)
        yield Example("twins", row.group, query, answer, reference, not row.hallucinated)
        if row.original:
            yield Example("edited reference", row.group, query, answer, row.original, False)


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text)]


def _turn(row: dict[str, Any]) -> tuple[str, str]:
    """The ids of the turn and of its conversation."""
    found = _TURN.match(row["id"])
    if found is None:
        raise SystemExit(f"{row['id']!r} is not the id of an MTRAG turn.")
    return found[0], found[1]


def _read(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        raise SystemExit(f"{path} is missing. docs/training.md says what the folder must hold.")
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]
