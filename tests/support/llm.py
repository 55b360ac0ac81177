"""An OpenAI-compatible server on loopback, whose "model" compares words."""

import json
import re
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def check(self):
        return self.body["messages"][-1]["content"].partition("\n")[0].split()[-1]

    @property
    def material(self):
        return json.loads(self.body["messages"][-1]["content"].partition("\n")[2])

    @property
    def task(self):
        """The field that the prompt's example of a reply has after `check`."""
        return re.search(r'\{"check": "\.\.\.", "(\w+)"', self.body["messages"][0]["content"])[1]

    def signed(self, **fields):
        return json.dumps({"check": self.check, **fields})


@dataclass
class Response:
    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


HANG_UP = Response(0)


def completion(content, finish_reason="stop", tokens=100, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": tokens - 10, "completion_tokens": 10} if tokens else None
    return Response(body={"choices": [choice], "usage": usage})


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def embed_words(texts):
    """Stands in for the embedding model: the cosine is the share of words in common."""
    vectors = np.zeros((len(texts), 4096), dtype=np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        vector[[zlib.crc32(word.encode()) % len(vector) for word in words(text)]] = 1
    return list(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def sensible_reply(call):
    """Claims are the parts between "and"s, and a sentence with all their words supports them."""
    material = call.material
    if call.task == "sentences":
        entries = [_read_sentence(int(n), text) for n, text in material["sentences"].items()]
        return call.signed(sentences=entries)
    if call.task == "verdicts":
        shown = {int(n): text for context in material["contexts"] for n, text in context.items()}
        rulings = [_rule(int(n), text, shown) for n, text in material["claims"].items()]
        return call.signed(verdicts=rulings)
    if call.task == "pairs":
        facts = re.findall(r"\w[^.]*\.", material["passage"])
        pairs = [{"quotes": [f], "question": f"Why: {f[:-1]}?", "answer": f} for f in facts]
        unasked = [pair for pair in pairs if pair["question"] not in material["already_asked"]]
        return call.signed(pairs=unasked[: material["count"]])
    if call.task == "unanswerable":
        return call.signed(unanswerable=[f"Who wrote {material['document']}?"])
    if call.task == "answered":
        return call.signed(answered=False)
    return call.signed(questions=[material["claims"][0]] * 3)


def _read_sentence(number, text):
    kind = {"Sorry": "declines", "Hello": "other"}.get(text[:5], "factual")
    parts = text.rstrip(".").split(" and ") if kind == "factual" else []
    claims = [{"quote": part, "claim": f"{part}."} for part in parts]
    return {"sentence": number, "kind": kind, "claims": claims}


def _rule(number, claim, shown):
    for verdict, wanted in (
        ("supported", words(claim)),
        ("contradicted", {word for word in words(claim) if not word.isdigit()}),
    ):
        if found := [n for n, text in shown.items() if wanted <= words(text)]:
            return {"claim": number, "evidence": found[:1], "verdict": verdict}
    return {"claim": number, "evidence": [], "verdict": "unverifiable"}


class LlmServer(ThreadingHTTPServer):
    """Set `script` to a function of a `Call`: it gives text, a `Response`, or None as usual."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.settings = {"judge_url": self.url, "judge_model": "small"}
        self.script = lambda call: None
        self.calls = []
        self.closing = threading.Event()  # A script that hangs waits for this.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def on(self, task, script):
        self.script = lambda call: script(call) if call.task == task else None

    def calls_for(self, task):
        return [call for call in self.calls if call.task == task]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(self.path, dict(self.headers), body)
        self.server.calls.append(call)
        response = self.server.script(call)
        if not isinstance(response, Response):
            response = completion(sensible_reply(call) if response is None else response)
        if response is HANG_UP or self.server.closing.is_set():
            return
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        self.send_response(response.status)
        for name, value in {"Content-Length": len(text.encode()), **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
