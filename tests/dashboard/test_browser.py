from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from soulkeep.service import fleets, outcomes, proposals, rules
from soulkeep.service import owner as owners
from soulkeep.service.memory import reading, writing
from tests.dashboard.browsing import CHROMIUM, chromium, every_page, sign_in
from tests.dashboard.scene import adopted
from tests.support import SOUL, text_of

pytestmark = pytest.mark.skipif(
    not CHROMIUM, reason="Chromium is not on the PATH: .ci/install-chromium installs it"
)

MARKUP = '"><marquee onstart=alert(1)>{{7*7}}'


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, url):
    """Anything that the content security policy blocks fails the test."""
    said = []
    with browser.new_context() as context:
        opened = context.new_page()
        opened.on("console", lambda message: said.append(message.text))
        opened.on("pageerror", lambda error: said.append(error.message))
        yield opened
    assert said == []


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def test_review_approve_roll_back_and_erase_without_scripts(browser, url, host, soul, tmp_path):
    file = tmp_path / "Wren" / "SOUL.md"
    proposals.propose(host, soul, add="Send small pull requests", reason="They merge sooner")
    writing.remember(host, soul, "The staging database is restored on Sundays")
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        sign_in(page, url)
        assert "Send small pull requests" in page.locator(".added").inner_text()
        assert page.locator(".quote").first.inner_text() == "Never send payments."
        press(page, "Approve")
        assert "Send small pull requests" in text_of(file)

        for link in ("Fleet", "Wren", "History"):
            page.get_by_role("link", name=link, exact=True).click()
        press(page, "Roll back to v1")
        assert text_of(file) == SOUL

        page.get_by_role("link", name="Memory").click()
        page.get_by_role("searchbox").fill("staging database")
        press(page, "Search")
        assert "Why it scored" in page.locator("summary").inner_text()
        press(page, "Erase:")
        assert reading.count(host, soul) == 1
        press(page, "Erase for good")
        assert reading.count(host, soul) == 0


def test_edit_and_approve_by_keyboard_keeps_the_files_bytes(page, url, keep, operator, tmp_path):
    original = "\ufeff" + f"\n{SOUL}".replace("\n", "\r\n")
    soul = adopted(operator, tmp_path, "Wren", original)
    waiting = proposals.propose(keep, soul, text=original.replace("three", "ten"), reason="Room")
    sign_in(page, url)

    def activate(name):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == name:
                with page.expect_navigation():
                    return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reached {name}")

    activate("Edit and approve")
    box = page.locator("textarea")
    box.fill(box.input_value().replace("ten lines", "six lines"))
    activate("Save and approve")
    assert text_of(tmp_path / "Wren" / "SOUL.md") == original.replace("three", "six")
    assert proposals.show(keep, waiting.id).status == "applied"


def test_markup_stays_text_and_every_page_fits_a_phone(page, url, host, operator, tmp_path):
    text = f"{SOUL}\n- Quote </textarea></pre>{MARKUP} {'w' * 200}\n"
    soul = adopted(operator, tmp_path, MARKUP, text)
    fleets.enrol(operator, soul, MARKUP, specialization=MARKUP)
    rules.pin(operator, soul, "Quote")
    owners.edit(operator, soul, f"{text}- Also {MARKUP}\n", reason=MARKUP)
    outcomes.record_outcome(host, soul, True, tag="quoting", note=MARKUP)
    waiting = proposals.propose(
        host, soul, add=f"Say {MARKUP}", reason=MARKUP, evidence=["quoting"]
    )
    writing.remember(host, soul, f"A late release {MARKUP}", speaker=MARKUP)
    page.set_viewport_size({"width": 360, "height": 640})
    home = sign_in(page, url)
    for path in [*every_page(soul, waiting.id, 2), f"/fleet?q={MARKUP}"]:
        assert page.goto(home + path).status == 200
        assert page.locator("marquee").count() == 0, path
        assert "credentials" in path or '"><marquee' in page.locator("main").inner_text(), path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_bookmark_resumes_the_session_until_it_ends(page, url, soul, clock):
    home = sign_in(page, url)
    page.goto(f"{url}/fleet", wait_until="commit")
    page.wait_for_url(f"{home}/fleet")
    clock.advance(hours=13)
    page.goto(f"{url}/audit", wait_until="commit")
    page.wait_for_function("() => localStorage.length === 0 && document.readyState === 'complete'")
    page.get_by_label("passphrase").wait_for()


def test_a_server_on_another_port_is_sent_no_part_of_the_session(browser, url, soul):
    page, heard = browser.new_page(), []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()

    key = sign_in(page, url).rpartition("/")[2]
    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        with page.expect_navigation():
            page.evaluate(f"location.href = 'http://127.0.0.1:{server.server_port}/s/'")
        server.shutdown()
    assert "soulkeep-form" in heard[0], "cookies do cross ports"
    assert not any(key in headers or "soulkeep-session" in headers for headers in heard)
