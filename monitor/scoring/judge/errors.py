"""Why the judge gave no result. No message holds a key, users' text or the server's own words."""


class JudgeError(Exception):
    """This request has no usable reply. The message is a clause that names the cause."""


class JudgeUnavailableError(JudgeError):
    """The fault is not in this request, so the next ones are likely to fail too."""
