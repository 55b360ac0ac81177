"""Trading the token for a cookie. The form itself is what a browser gets with a 401."""

import re

from aiohttp import web

from monitor.web.pages.inputs import read_body
from monitor.web.pages.site import MAX_NAME_LENGTH, PageGroup, redirect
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
        token, body = self.site.settings.api_token, await read_body(request)
        wanted = str(body.get("next", ""))
        path = wanted if _OWN_PATH.fullmatch(wanted) else ""
        if token is None:
            return redirect(request, path)
        author, problem = str(body.get("author", "")).strip(), None
        if self.site.holds_a_token(author):
            author, problem = "", "The token was given as your name. Put it in its own field."
        elif not sessions.is_token(str(body.get("token", "")), token):
            problem = "That is not the token."
        elif len(author) > MAX_NAME_LENGTH:
            problem = f"A name has up to {MAX_NAME_LENGTH} characters."
        if problem:
            values = {"problem": problem, "author": author, "unsaved": None, "here": path}
            return render(request, "sign_in.html", 401, **values)
        response = redirect(request, path, author)
        response.set_cookie(
            sessions.COOKIE,
            sessions.new_session(token, self.site.now()),
            max_age=sessions.LIFETIME,
            path="",  # The browser then takes this page's folder, whatever the prefix is.
            secure=request.headers.get("Origin", "").startswith("https:"),
            httponly=True,
            samesite="Lax",  # Under Strict, the link in an alert would arrive signed out.
        )
        return response

    async def sign_out(self, request: web.Request) -> web.Response:
        response = redirect(request, "")
        response.del_cookie(sessions.COOKIE, path="")
        return response
