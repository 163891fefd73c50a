"""A real server on loopback, and the system's Chromium."""

import shutil
from contextlib import contextmanager
from threading import Event

from soulkeep.web.dashboard.routes import PAGES
from soulkeep.web.listening import Settings, serving
from tests.support import PASSPHRASE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def served(keep):
    troubles = []
    with serving(keep, Settings(port=0), Event(), troubles.append) as url:
        yield url
    assert not troubles


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)


def sign_in(page, url):
    """Returns the address that the session's pages are under."""
    page.goto(url)
    page.get_by_label("passphrase").fill(PASSPHRASE)
    page.keyboard.press("Enter")
    page.wait_for_url("**/s/**")
    return "/".join(page.url.split("/")[:5])


def every_page(soul, proposal, version):
    paths = [path.format(soul=soul, proposal=proposal, version=version) for path in PAGES]
    return [*paths, "/fleet?q=protect+credentials", f"/souls/{soul}/memory?q=late+release"]
