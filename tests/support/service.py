"""`rag-monitor` as a process of its own, the way that users run it."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

from tests.servers.process import Server, wait_for
from tests.support.exceptions import LOGGED
from tests.support.scrape import Scrape

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "monitor"]


def environment(settings=None, **variables):
    """Ours, with these settings in place of any that the developer has set."""
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("RAG_MONITOR_", "OTEL_"))}
    for name, value in (settings or {}).items():
        text = json.dumps(value) if isinstance(value, dict | list) else str(value)
        clean[f"RAG_MONITOR_{name.upper()}"] = text
    return clean | {"PYTHONPATH": str(ROOT)} | variables


def run_command(*arguments, settings=None, input=None, cwd=None, variables=None):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=environment(settings, **variables or {}),
        input=input,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=500,
    )


class ServiceProcess(Server):
    """`serve` with these flags and settings, on a store in `directory` unless `store` is given.

    With `scripted=True` its scorer is the quick fake of tests.support.scripted.
    """

    def __init__(self, directory, *flags, scripted=False, variables=None, **settings):
        super().__init__(directory)
        self.url = f"http://{self.address}"
        self.settings = {"store": directory / "monitor.db", **settings}
        self._program = [sys.executable, "-m", "tests.support.scripted"] if scripted else COMMAND
        self._flags = flags
        self._variables = variables or {}
        self._lines_checked = 0

    @property
    def process(self):
        return self._process

    def command(self):
        return [*self._program, "serve", "--port", str(self.port), *self._flags]

    def process_options(self):
        return {"env": environment(self.settings, **self._variables)}

    def stop(self, how=None):
        if self._process is None:
            return
        super().stop(how)
        lines = self.log().splitlines()[self._lines_checked :]
        self._lines_checked += len(lines)
        LOGGED.extend(json.loads(line)["exception"] for line in lines if '"exception": ' in line)

    def is_ready(self):
        return self.answers("/readyz")

    def answers(self, path):
        try:
            return self.fetch(path)[0] == 200
        except OSError:
            return False

    def fetch(self, path, body=None, headers=None):
        """The status and text of a GET, or of a POST of bytes or JSON."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", **(headers or {})}
        request = urllib.request.Request(self.url + path, data, headers)
        try:
            with urllib.request.urlopen(request, timeout=60) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as reply:
            return reply.code, reply.read().decode()

    def send(self, events):
        status, text = self.fetch("/v1/events", events)
        assert status == 202, text
        return json.loads(text)

    def scrape(self):
        return Scrape(self.fetch("/metrics")[1])

    def wait_for_metric(self, name, at_least, **labels):
        def reached():
            scrape = self.scrape()
            return scrape if scrape.total(name, **labels) >= at_least else None

        return wait_for(
            reached, f"{name}{labels} to reach {at_least}; the log is in {self.directory}"
        )

    def log_entries(self):
        return [json.loads(line) for line in self.log().splitlines()]
