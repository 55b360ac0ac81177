"""Settings of the HTTP server."""

from pydantic import BaseModel, ByteSize, Field, SecretStr


class WebSettings(BaseModel):
    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(default=9724, ge=0, le=65535, description="The port. 0 takes a free one.")
    max_body_size: ByteSize = Field(
        default=ByteSize(32 * 2**20), gt=0, description="The largest request body, decompressed."
    )
    api_token: SecretStr | None = Field(
        default=None, min_length=1, description="The token for the review pages and the JSON API."
    )
    ingest_token: SecretStr | None = Field(
        default=None, min_length=1, description="The token for sending events over HTTP."
    )
    allow_unauthenticated: bool = Field(
        default=False,
        description="Off loopback, serve the routes that have no token set instead of refusing.",
    )
