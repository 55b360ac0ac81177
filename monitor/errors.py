"""The error that users see as one line, never as a traceback."""


class UserError(Exception):
    """A fault that the user can fix. The message names the cause and says what to do."""
