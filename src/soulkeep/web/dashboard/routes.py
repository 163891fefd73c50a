"""Every page and form of the dashboard."""

from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from soulkeep.web.dashboard.endpoints import Endpoints, Handler
from soulkeep.web.dashboard.pages import audit, editing, fleet, history, inbox, memory, soul
from soulkeep.web.dashboard.session import PREFIX
from soulkeep.web.door import Door

PAGES: dict[str, Handler] = {
    "/": inbox.inbox,
    "/proposals/{proposal}": inbox.proposal,
    "/fleet": fleet.fleet,
    "/audit": audit.log,
    "/souls/{soul}": soul.files,
    "/souls/{soul}/edit": editing.editor,
    "/souls/{soul}/prompt": soul.prompt,
    "/souls/{soul}/history": history.versions,
    "/souls/{soul}/history/{version}": history.version,
    "/souls/{soul}/drift": history.drift,
    "/souls/{soul}/alerts": history.alerts,
    "/souls/{soul}/review": history.weekly_review,
    "/souls/{soul}/memory": memory.memories,
}
FORMS: dict[str, tuple[Handler, Handler]] = {
    "/proposals/{proposal}/approve": (inbox.approve, inbox.proposal),
    "/proposals/{proposal}/reject": (inbox.reject, inbox.proposal),
    "/proposals/{proposal}/accept": (inbox.accept, inbox.proposal),
    "/audit/verify": (audit.verify, audit.log),
    "/souls/{soul}/edit": (editing.save, editing.editor),
    "/souls/{soul}/pin": (soul.pin, soul.files),
    "/souls/{soul}/unpin": (soul.unpin, soul.files),
    "/souls/{soul}/history/{version}/undo": (history.undo, history.version),
    "/souls/{soul}/history/{version}/restore": (history.restore, history.version),
    "/souls/{soul}/baseline": (history.set_baseline, history.drift),
    "/souls/{soul}/memory/preview": (memory.preview, memory.memories),
    "/souls/{soul}/memory/erase": (memory.erase, memory.preview),
}
"""Each form's action, and the page that shows what went wrong if it fails."""


def dashboard_routes(door: Door) -> list[BaseRoute]:
    """A page's address without a session's prefix asks for the passphrase, and then leads to it."""
    serve = Endpoints(door)
    return [
        Mount("/static", StaticFiles(packages=[(__package__, "static")])),
        Route(f"{PREFIX}/sign-out", serve.sign_out, methods=["POST"]),
        *(Route(path, serve.sign_in, methods=["GET", "POST"]) for path in PAGES),
        *(Route(PREFIX + path, serve.signed_in(page)) for path, page in PAGES.items()),
        *(
            Route(PREFIX + path, serve.signed_in(*handlers), methods=["POST"])
            for path, handlers in FORMS.items()
        ),
    ]
