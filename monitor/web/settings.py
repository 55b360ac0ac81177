"""Settings of the HTTP server and its pages."""

from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ByteSize, Field, PrivateAttr, SecretStr, field_validator

from monitor.drift.settings import DriftSettings
from monitor.pipeline.settings import PipelineSettings


class ServerSettings(BaseModel):
    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(default=9724, ge=0, le=65535, description="The port. 0 takes a free one.")
    grpc_port: int | None = Field(
        default=None,
        ge=0,
        le=65535,
        description="A port for OTLP over gRPC, usually 4317. It needs the `grpc` extra.",
    )
    max_body_size: ByteSize = Field(
        default=ByteSize(32 * 2**20), gt=0, description="The largest request body, decompressed."
    )
    api_token: SecretStr | None = Field(
        default=None, min_length=1, description="The token for the review pages and the JSON API."
    )
    ingest_token: SecretStr | None = Field(
        default=None, min_length=1, description="The token for sending events over HTTP."
    )
    metrics_token: SecretStr | None = Field(
        default=None, min_length=1, description="The token for `/metrics`, which is otherwise open."
    )
    allow_unauthenticated: bool = Field(
        default=False,
        description="Off loopback or with `tokens`, serve the routes that have no token set "
        "instead of refusing.",
    )
    allowed_hosts: list[str] = Field(
        default=[],
        description="Public host names, besides `external_url`'s, under which routes that have "
        "no token may be reached. `*` allows any.",
    )
    user_header: str | None = Field(
        default=None,
        description="A header in which your proxy names the signed-in person, such as "
        "`X-Forwarded-Email`. Labels, and baseline changes made on the pages, record it.",
    )
    trace_url: str | None = Field(
        default=None,
        description="The link from an answer to its trace, with `{trace_id}` and maybe "
        "`{span_id}`, `{service}` and `{id}`: `https://jaeger.example.com/trace/{trace_id}`.",
    )

    @field_validator("trace_url")
    @classmethod
    def _is_link(cls, url: str | None) -> str | None:
        if url is not None and urlsplit(url).scheme not in ("http", "https"):
            raise ValueError("it must start with http:// or https://")
        return url


class WebSettings(ServerSettings, PipelineSettings, DriftSettings):
    """The server's settings, with those of the parts that the pages show."""

    _bound_port: int | None = PrivateAttr(None)

    def note_bound_port(self, port: int) -> None:
        """Remember the port that `port: 0` got."""
        for settings in self.variants():
            settings._bound_port = port

    def _overridden(self, overrides: Mapping[str, Any]) -> Self:
        overridden = super()._overridden(overrides)
        overridden._bound_port = self._bound_port
        return overridden

    @property
    def public_url(self) -> str:
        """`external_url` if it is set, or else where the server listens."""
        if "external_url" in self.model_fields_set:
            return self.external_url
        host = "localhost" if self.host in ("", "127.0.0.1", "0.0.0.0", "::") else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self._bound_port or self.port}"

    @property
    def path_prefix(self) -> str:
        """The path of `external_url`, under which the routes also answer: `/rag`, or empty."""
        return urlsplit(self.external_url).path
