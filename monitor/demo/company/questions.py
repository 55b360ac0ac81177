"""What the second act asks the service, through the API that anyone can call."""

import aiohttp

from monitor.canary.releases import read_query
from monitor.remote.calls import JsonReply, call_expecting
from monitor.remote.canaries import RemoteCanaries


class Questions:
    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self._session = session
        self._url = url

    async def services(self) -> list[JsonReply]:
        return list((await self._get("services", "services"))["services"])

    async def verdict(self, service: str, prompt: str) -> JsonReply:
        query = read_query(service, "prompt", prompt, None)
        return await RemoteCanaries(self._session, self._url).verdict(query)

    async def open_incident(self, service: str) -> JsonReply | None:
        incidents = (await self._get(f"incidents?service={service}", "incidents"))["incidents"]
        found = next((one for one in incidents if one["state"] == "firing"), None)
        return found and await self._get(f"incidents/{found['id']}", "id")

    async def documents(self, service: str) -> JsonReply:
        return await self._get(f"services/{service}/documents", "documents")

    async def _get(self, path: str, field: str) -> JsonReply:
        return await call_expecting(field, self._session, "GET", self._url, f"/api/v1/{path}", None)
