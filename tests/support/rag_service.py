"""The example RAG service as a process of its own. It loads two real models."""

import json
import socket
import sys
import urllib.request

import pytest

from tests.servers.process import HOST, Server
from tests.support.service import ROOT, ServiceProcess, environment

GOLDEN_SET = ROOT / "examples" / "rag_service" / "golden.jsonl"


class ExampleService(Server):
    def __init__(self, directory, *flags):
        super().__init__(directory)
        self._flags = flags

    def url(self, fault="none"):
        """For `eval --target`. The faults are `retriever` and `generator`."""
        return f"http://{self.address}/ask?fault={fault}"

    def ask(self, query, fault="none"):
        request = urllib.request.Request(self.url(fault), json.dumps({"query": query}).encode())
        with urllib.request.urlopen(request, timeout=120) as reply:
            return json.load(reply)

    def command(self):
        program = [sys.executable, "-m", "examples.rag_service"]
        return [*program, "--port", str(self.port), *self._flags]

    def process_options(self):
        return {"env": environment()}

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


@pytest.fixture(scope="session")
def example_monitor(tmp_path_factory):
    with ServiceProcess(tmp_path_factory.mktemp("example-monitor"), scripted=True) as monitor:
        yield monitor


@pytest.fixture(scope="session")
def example_service(tmp_path_factory, example_monitor):
    directory = tmp_path_factory.mktemp("example")
    with ExampleService(directory, "--monitor", example_monitor.url) as service:
        yield service
