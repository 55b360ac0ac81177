"""Trading a token for a cookie. The form itself is what a browser gets with a 401."""

import re

from aiohttp import web

from monitor.access.grants import Access
from monitor.web.pages.inputs import read_body
from monitor.web.pages.site import MAX_NAME_LENGTH, PageGroup, redirect, remember_name
from monitor.web.rendering import render
from monitor.web.security import sessions

_OWN_PATH = re.compile(r"([\w?][!-~]*)?", re.ASCII)


class SignInPages(PageGroup):
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/sign-in", self.start),
            web.post("/sign-in", self.sign_in),
            web.post("/sign-out", self.sign_out),
        ]

    async def start(self, request: web.Request) -> web.Response:
        return redirect(request, "")

    async def sign_in(self, request: web.Request) -> web.Response:
        settings, keyring, body = self.site.settings, self.site.keyring, await read_body(request)
        wanted = str(body.get("next", ""))
        path = wanted if _OWN_PATH.fullmatch(wanted) else ""
        if not (settings.api_token or settings.tokens):
            return redirect(request, path)
        author = str(body.get("author", "")).strip()
        grant = keyring.grant_of_secret(str(body.get("token", "")), "api_token")
        if keyring.is_in(author):
            author, problem = "", "The token was given as your name. Put it in its own field."
        elif grant is None:
            problem = "That is not the token."
        elif not grant.access.includes(Access.READ):
            problem = "That token can only send events."
        elif len(author) > MAX_NAME_LENGTH:
            problem = f"A name has up to {MAX_NAME_LENGTH} characters."
        else:
            response = redirect(request, path)
            remember_name(response, author)
            response.set_cookie(
                sessions.COOKIE,
                keyring.new_session(grant, self.site.now()),
                max_age=sessions.LIFETIME,
                path="",  # The browser then takes this page's folder, whatever the prefix is.
                secure=request.headers.get("Origin", "").startswith("https:"),
                httponly=True,
                samesite="Lax",  # Under Strict, the link in an alert would arrive signed out.
            )
            return response
        values = {"problem": problem, "author": author, "unsaved": None, "here": path}
        return render(request, "sign_in.html", 401, **values)

    async def sign_out(self, request: web.Request) -> web.Response:
        response = redirect(request, "")
        response.del_cookie(sessions.COOKIE, path="")
        return response
