"""The error that users see as one line, and how every other error is shown."""

import traceback
from importlib.util import find_spec


class UserError(Exception):
    """A fault that the user can fix. The message names the cause and says what to do."""


def require_extra(extra: str, module: str, needed_by: str) -> None:
    """Raise `UserError` if the module that this extra brings is not installed."""
    if find_spec(module) is None:
        raise UserError(
            f"{needed_by} needs the `{extra}` extra: pip install '.[{extra}]' in the checkout."
        )


class ConflictError(UserError):
    """Someone else has changed what the user was about to change."""


class ForbiddenError(UserError):
    """The caller's token does not allow it."""


def format_frames(error: BaseException) -> str:
    """The traceback with its causes, and without the messages, which could quote an answer."""
    frames = "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__
    if error.__cause__ is None or error.__cause__ is error:
        return frames
    return f"{format_frames(error.__cause__)}\n{frames}"
