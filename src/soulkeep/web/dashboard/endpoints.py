"""From a request to a page: the session, the form's token, and what a failure looks like."""

import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import quote

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from soulkeep.errors import SoulkeepError, WrongSecret
from soulkeep.remote.wire import status_of
from soulkeep.service.dashboard.inbox import count_waiting
from soulkeep.web.dashboard.rendering import render
from soulkeep.web.dashboard.session import BrowserSession, require_own_form, set_cookie
from soulkeep.web.dashboard.visit import Done, View, Visit, fields_in, require_storable
from soulkeep.web.door import Door

Handler = Callable[[Visit], View | Done]

_SIGN_IN_COOKIE = "soulkeep-form"


class Endpoints:
    def __init__(self, door: Door) -> None:
        self._door = door

    async def sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            return _sign_in_page(request)
        try:
            form = fields_in(await request.body())
            require_own_form(form.get("csrf", ""), request.cookies.get(_SIGN_IN_COOKIE, ""))
            signed_in = await self._door.sign_in(request, form.get("passphrase", ""))
        except SoulkeepError as error:
            return _sign_in_page(request, error)
        session = BrowserSession(request, signed_in.token)
        response = RedirectResponse(session.home + _address(request), 303)
        session.begin(response)
        return response

    async def sign_out(self, request: Request) -> Response:
        response = RedirectResponse("/", 303)
        with suppress(WrongSecret):
            session = BrowserSession.of(request)
            require_own_form(fields_in(await request.body()).get("csrf", ""), session.csrf)
            session.end(response)
            await self._door.sign_out(session.token)
        return response

    def signed_in(
        self, handler: Handler, fallback: Handler | None = None
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            try:
                sent = await request.body() if fallback else request.scope["query_string"]
                return await to_thread.run_sync(self._answer, request, sent, handler, fallback)
            except SoulkeepError as error:
                if isinstance(error, WrongSecret) and not fallback:
                    return RedirectResponse(_address(request), 303)
                return HTMLResponse(render("problem", problem=error), status_of(error))

        return endpoint

    def _answer(
        self, request: Request, sent: bytes, handler: Handler, fallback: Handler | None
    ) -> Response:
        session = BrowserSession.of(request)
        keep = self._door.admit(session.token)
        visit = Visit(keep, require_storable({**fields_in(sent), **request.path_params}))
        if fallback:
            require_own_form(visit["csrf"], session.csrf)
        result = _attempt(visit, handler, fallback)
        response: Response
        if isinstance(result, Done):
            response = RedirectResponse(session.home + result.path, 303)
            session.leave_note(response, result.note)
            return response
        frame = {"session": session, "visit": visit, "now": keep.now()}
        html = render(result.template, waiting=count_waiting(keep), **frame, **result.context)
        response = HTMLResponse(html, result.status)
        if session.note:
            session.leave_note(response, "")
        return response


def _attempt(visit: Visit, handler: Handler, fallback: Handler | None) -> View | Done:
    try:
        return handler(visit)
    except SoulkeepError as error:
        shown = _attempt(visit, fallback, None) if fallback else View("problem")
        assert isinstance(shown, View), "a fallback is a page"
        return View(shown.template, status_of(error), **{**shown.context, "problem": error})


def _sign_in_page(request: Request, problem: SoulkeepError | None = None) -> Response:
    csrf = request.cookies.get(_SIGN_IN_COOKIE, "")
    csrf = csrf if csrf.isascii() and csrf.isalnum() else secrets.token_hex()
    html = render("sign_in", csrf=csrf, problem=problem)
    response = HTMLResponse(html, status_of(problem) if problem else 200)
    set_cookie(request, response, _SIGN_IN_COOKIE, csrf, "/")
    return response


def _address(request: Request) -> str:
    """The page that was asked for, without any session's prefix."""
    path, query = request.scope["path"], quote(request.scope["query_string"], safe="%&=+")
    if "key" in request.path_params:
        path = "/" + path.split("/", 3)[3]
    return quote(path) + (f"?{query}" if query else "")
