"""Writing to standard output, to standard error and to files."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TextIO

from monitor.errors import UserError
from monitor.phrasing import printable


def note(text: str) -> None:
    """Print one line on standard error. It may quote a user's text."""
    print(printable(text), file=sys.stderr)


def write_stdout(text: str) -> None:
    """Write UTF-8 whatever the locale. A reader that leaves early changes no exit status."""
    try:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.flush()
    except BrokenPipeError:
        discard_stdout()


def discard_stdout() -> None:
    """Keep the flush at exit from failing, once a reader such as `head` has seen enough."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _privately(path: str, flags: int) -> int:
    """A new file is for its owner alone, since it holds users' text."""
    return os.open(path, flags, 0o600)


@contextmanager
def new_file(path: Path | None) -> Iterator[TextIO]:
    """Open standard output, or a file that must not exist. One that stays empty is removed."""
    if path is None or str(path) == "-":
        yield sys.stdout
        return
    try:
        file = open(path, "x", encoding="utf-8", opener=_privately)  # noqa: SIM115
    except FileExistsError:
        raise UserError(f"{path} exists and may hold edits. Move it, or name another.") from None
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with file:
            yield file
    finally:
        if not path.stat().st_size:
            path.unlink()


@contextmanager
def open_output(path: Path | None) -> Iterator[IO[bytes]]:
    """Open standard output, or a file that keeps its old content until the new is whole."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    try:
        with TemporaryFile() as draft:
            yield draft
            draft.seek(0)
            with open(path, "wb", opener=_privately) as file:
                shutil.copyfileobj(draft, file)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
