"""Prometheus, Alertmanager, and a webhook that stands where the pager would."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import yaml

from tests.servers.process import HOST, Server, require

_open = build_opener(ProxyHandler({})).open


class _PrometheusFamily(Server):
    def __init__(self, directory, config):
        super().__init__(directory)
        self.url = f"http://{self.address}"
        (directory / "config.yml").write_text(yaml.safe_dump(config))

    def is_ready(self):
        try:
            with _open(f"{self.url}/-/ready", timeout=5):
                return True
        except OSError:
            return False

    def get(self, path, **parameters):
        try:
            with _open(f"{self.url}{path}?{urlencode(parameters)}", timeout=60) as response:
                return json.load(response)
        except HTTPError as error:
            raise AssertionError(f"{path} {parameters}: {error.read().decode()}") from None


class Prometheus(_PrometheusFamily):
    """`config` is the content of prometheus.yml."""

    def __init__(self, directory, config):
        self._program = require("prometheus", package="prometheus")
        super().__init__(directory, config)

    def command(self):
        return [
            self._program,
            "--config.file=config.yml",
            "--storage.tsdb.path=data",
            "--enable-feature=exemplar-storage",
            # An alert that is not sent again within four times this counts as resolved.
            "--rules.alert.resend-delay=30s",
            f"--web.listen-address={self.address}",
            f"--web.external-url={self.url}",
        ]

    def query(self, expression):
        """The series of an instant query, as pairs of labels and value."""
        found = self.get("/api/v1/query", query=expression)["data"]["result"]
        return [(series["metric"], float(series["value"][1])) for series in found]

    def exemplars(self, expression):
        """The labels of the last hour's exemplars."""
        now = time.time()
        found = self.get("/api/v1/query_exemplars", query=expression, start=now - 3600, end=now)
        return [exemplar["labels"] for series in found["data"] for exemplar in series["exemplars"]]


class Alertmanager(_PrometheusFamily):
    """`config` is the content of alertmanager.yml."""

    def __init__(self, directory, config):
        names = "alertmanager", "prometheus-alertmanager"
        self._program = require(*names, package="prometheus-alertmanager")
        super().__init__(directory, config)

    def command(self):
        return [
            self._program,
            "--config.file=config.yml",
            "--storage.path=data",
            "--cluster.listen-address=",
            f"--web.listen-address={self.address}",
            f"--web.external-url={self.url}",
        ]


class Webhook:
    """Keeps the JSON body of each POST, by path."""

    def __enter__(self):
        received = self._received = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                received.append((self.path, json.loads(body)))
                self.send_response(204)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def bodies(self, path):
        return [body for posted_to, body in self._received if posted_to == path]
