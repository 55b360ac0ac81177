"""Compiling users' patterns with RE2, whose time is linear in the text for any pattern."""

from typing import Any

import re2


def compile_re2(pattern: str, case_sensitive: bool) -> Any:
    """A pattern that searches UTF-8 bytes. Raises `ValueError`."""
    options = re2.Options()
    options.case_sensitive, options.log_errors, options.never_capture = case_sensitive, False, True
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        [cause] = error.args
        raise ValueError(
            f"{pattern!r} is not an RE2 pattern: {cause.decode(errors='replace')}. "
            "RE2 has no lookaround and no backreferences"
        ) from None
