"""Reads the labelled sets. The public ones lie in a folder that the caller names."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from monitor.events.schema import Content, Context, Turn

RAGTRUTH_TASKS = ("QA", "Summary", "Data2txt")
EXAMPLES = Path(__file__).with_name("examples.yaml")


@dataclass(frozen=True, slots=True)
class Row:
    content: Content
    task: str
    group: str  # Rows of one group are never split between fitting and measuring.
    hallucinated: bool = False
    relevant: bool = True
    spans: tuple[tuple[int, int], ...] | None = None  # None where only whole answers have labels.
    answerable: bool = True


def load(folder: Path, name: str) -> list[Row]:
    path = folder / f"{name}.jsonl"
    if not path.is_file():
        raise SystemExit(f"{path} is missing. docs/accuracy.md says what the folder must hold.")
    with path.open(encoding="utf-8") as file:
        return [_row(json.loads(line), name) for line in file]


def scenarios() -> list[dict[str, Any]]:
    return list(yaml.safe_load(EXAMPLES.read_text(encoding="utf-8")))


def examples() -> list[Row]:
    return [
        Row(
            Content(asked["question"], answer, tuple(map(Context, scenario["contexts"]))),
            task="examples",
            group=f"example-{number}",
            hallucinated=label == "unfaithful",
            spans=((0, len(answer)),) if label == "unfaithful" else (),
        )
        for number, scenario in enumerate(scenarios())
        for asked in scenario["questions"]
        for label in ("faithful", "unfaithful")
        for answer in asked[label]
    ]


def _row(data: dict[str, Any], name: str) -> Row:
    history = tuple(
        Turn("user" if turn["speaker"] == "user" else "assistant", turn["text"])
        for turn in data.get("history") or ()
    )
    contexts = tuple(map(Context, data["contexts"] or ()))
    conversation, is_turn, _ = data["id"].partition("<::>")
    return Row(
        Content(data["query"], data.get("answer"), contexts, history),
        task=data["task"] if name == "ragtruth" else name,
        group=data.get("source_id") or (conversation if is_turn else data["query"]),
        hallucinated=bool(data.get("hallucinated")),
        relevant=data.get("relevant") is not False,
        spans=tuple((s["start"], s["end"]) for s in data["spans"]) if name == "ragtruth" else None,
        answerable=data.get("answerability", "ANSWERABLE") == "ANSWERABLE",
    )
