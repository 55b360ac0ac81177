"""A RAG endpoint whose replies a test decides."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.evaluation.support import good
from tests.servers.process import HOST


class Endpoint(ThreadingHTTPServer):
    """Answers by `reply(request)`, which gives JSON, bytes, or a status."""

    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_port}/ask"
        self.reply = lambda request: good(int(request["id"][1:]), latency_ms={"retrieval": 4})
        self.requests = []

    def handle_error(self, request, address):
        """A client that has stopped waiting is what one test wants."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((request, self.headers))
        reply = self.server.reply(request)
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass
