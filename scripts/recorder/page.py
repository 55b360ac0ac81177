"""Writes docs/frameworks.md from the recordings.

python -m scripts.recorder.page
"""

from collections import defaultdict
from pathlib import Path

from scripts.recorder.replay import Recording, assemble, misreadings, recordings, versions
from scripts.recorder.setups import MAKERS, SETUPS, Setup

PATH = Path(__file__).parents[2] / "docs" / "frameworks.md"

_AS_IT_IS, _FROM_PROMPT = "As it is", "With `contexts_from_prompt`"
_NO_PASSAGES, _NOT_TRACED, _MISREAD = "No passages", "Not traced", "Misread"
_INTRODUCTION = """\
<!-- Written by `python -m scripts.recorder.page`. Change the code, not this page. -->

# Frameworks and instrumentations

These are the results of reading [OTLP traces](otlp.md) that real frameworks and instrumentations \
exported. In each of {count} recordings, a small application serves the same request against a \
mock LLM: as a chain, a stream or an agent, with a grader or a title after the answer, and so on. \
It is read rightly if it gives the exact question and answer, and the passages without a wrapper.

A cell says how many of its applications are read rightly with `contexts_from_prompt: true`."""
_RESULTS = f"""\
## Results

| Result | Means |
|---|---|
| {_AS_IT_IS} | It is read rightly with the default settings. |
| {_FROM_PROMPT} | The passages are only in the prompt. It is read rightly with \
[that setting](otlp.md#passages-in-the-prompt), and gets no faithfulness without it. |
| {_NO_PASSAGES} | The instrumentation does not export them. The answer gets no faithfulness \
unless you [mark them](otlp.md#marking-the-text-yourself). |
| {_NOT_TRACED} | The instrumentation does not export the answer. |
| {_MISREAD} | The trace has the texts, and they are read wrongly. |

An application marked † opens no span around its request, and exports it as several traces. One \
has the answer, but each counts as a request. A web framework's instrumentation opens that span.
LlamaIndex under OpenLLMetry needs it too if it streams, or [later requests join the streamed \
one's trace](otlp.md)."""
_RECORDING = """\
## Recording again

```sh
python -m scripts.recorder 'langchain/*'   # with no pattern, all of them
python -m scripts.recorder.page
```

The applications are in `scripts/recorder/apps/`, and the versions are pinned in \
`scripts/recorder/environments/`. Recording needs `uv`, and Node.js for the Vercel AI SDK. \
It writes `tests/recordings/`, which the tests replay."""


def result(recording: Recording) -> str:
    if misreadings(recording):
        return _MISREAD
    if recording.lacks:
        return _NOT_TRACED if "answer" in recording.lacks else _NO_PASSAGES
    return _FROM_PROMPT if misreadings(recording, contexts_from_prompt=False) else _AS_IT_IS


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _title(setup: Setup) -> str:
    return f"{setup.framework.title} {versions(setup)[setup.framework.package]}"


def _instrumentation(setup: Setup) -> str:
    known = versions(setup)
    packages = [f"`{package}` {known[package]}" for package in setup.packages]
    variables = [f"`{name}={value}`" for name, value in setup.variables.items()]
    variant = setup.instrumentation.partition("-")[2]
    name = f"{MAKERS[setup.maker]} ({variant})" if variant else MAKERS[setup.maker]
    return "<br>".join([name, *packages, *variables])


def _overview(results: dict[str, dict[str, list[str]]]) -> str:
    cells: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for setup in SETUPS:
        found = results[setup.name]
        right = len(found[_AS_IT_IS]) + len(found[_FROM_PROMPT])
        variant = setup.instrumentation.partition("-")[2]
        share = f"{right} of {sum(map(len, found.values()))}"
        cells[_title(setup)][setup.maker].append(f"{variant}: {share}" if variant else share)
    rows = [[title, *("<br>".join(row[one]) for one in MAKERS)] for title, row in cells.items()]
    return _table(["Framework", *MAKERS.values()], rows)


def _details(results: dict[str, dict[str, list[str]]]) -> str:
    rows = []
    for setup in SETUPS:
        found = results[setup.name]
        kinds = (_AS_IT_IS, _FROM_PROMPT, _NO_PASSAGES, _NOT_TRACED, _MISREAD)
        lines = [f"{kind}: {', '.join(found[kind])}" for kind in kinds if found[kind]]
        rows.append([_title(setup), _instrumentation(setup), "<br>".join(lines)])
    return _table(["Framework", "Instrumentation", "Applications"], rows)


def text() -> str:
    results: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for recording in recordings():
        mark = "†" if len(assemble(recording, True)) > 1 else ""
        results[recording.setup.name][result(recording)].append(f"`{recording.app}`{mark}")
    introduction = _INTRODUCTION.format(count=len(recordings()))
    parts = [introduction, _overview(results), _RESULTS, _details(results), _RECORDING]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PATH.write_text(text(), encoding="utf-8")
