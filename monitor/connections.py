"""Saying why a request to another server failed."""

import os

import aiohttp


def failure_cause(error: Exception) -> str:
    """The system's words for a failed connection, or else the error's type. It quotes no reply."""
    number = type(error) is aiohttp.ClientConnectorError and error.errno
    return os.strerror(number) if number else type(error).__name__
