"""Serve `POST /ask`. Run it from the repository's root: python -m examples.rag_service"""

import argparse
import asyncio
import os
from pathlib import Path

from aiohttp import web

from examples.rag_service.assistant import FAULTS, Assistant
from examples.rag_service.chunking import read_chunks
from examples.rag_service.generation import ChatModel, Extractor, Generator
from examples.rag_service.retrieval import Reranker, Retriever
from monitor.client import Monitor


def build_app(assistant: Assistant, default_fault: str) -> web.Application:
    async def ask(request: web.Request) -> web.Response:
        try:
            body = await request.json()
        except ValueError:
            body = None
        query = body.get("query") if isinstance(body, dict) else None
        if not isinstance(query, str) or not query.strip():
            return _error(400, 'Send JSON like {"query": "How long is the warranty?"}.')
        fault = request.query.get("fault", default_fault)
        if fault not in FAULTS:
            return _error(400, f"`fault` must be one of {', '.join(FAULTS)}.")
        try:
            reply = await asyncio.to_thread(assistant.ask, query, fault, body.get("session_id"))
        except OSError as error:
            return _error(502, f"The LLM did not answer: {error}")
        return web.json_response(reply)

    app = web.Application()
    app.router.add_post("/ask", ask)
    return app


def _error(status: int, cause: str) -> web.Response:
    return web.json_response({"error": cause}, status=status)


def main() -> None:
    parser = argparse.ArgumentParser("python -m examples.rag_service", description=__doc__)
    parser.add_argument("--port", type=int, default=8800)
    parser.add_argument("--monitor", metavar="URL", help="the rag-monitor service to report to")
    parser.add_argument("--fault", choices=FAULTS, default="none", help="/ask?fault= overrides it")
    parser.add_argument("--documents", type=Path, default=Path(__file__).parent / "documents")
    parser.add_argument("--llm-url", metavar="URL", help="ends in /v1; the key is $LLM_API_KEY")
    parser.add_argument("--llm-model", metavar="NAME")
    arguments = parser.parse_args()
    if bool(arguments.llm_url) != bool(arguments.llm_model):
        parser.error("--llm-url and --llm-model go together")
    if not (chunks := read_chunks(arguments.documents)):
        parser.error(f"{arguments.documents} has no Markdown files")

    reranker = Reranker()
    generator: Generator = Extractor(reranker.scores)
    if arguments.llm_url:
        generator = ChatModel(arguments.llm_url, arguments.llm_model, os.environ.get("LLM_API_KEY"))
    with Monitor(arguments.monitor or "http://127.0.0.1:9724", service="bike-help") as monitor:
        if not arguments.monitor:
            monitor.close()  # A closed client sends nothing.
        assistant = Assistant(Retriever(chunks), reranker, generator, monitor)
        web.run_app(build_app(assistant, arguments.fault), host="127.0.0.1", port=arguments.port)


if __name__ == "__main__":
    main()
