"""The dashboard without a browser: cookies, redirects, and the forms that its pages really hold."""

from html.parser import HTMLParser

import httpx

from tests.support import PASSPHRASE


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.response, self.status = response, response.status_code
        self.forms, self.tags, self.older, self._pieces = [], set(), None, []
        self.feed(response.text)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.add(tag)
        if tag == "form":
            self.forms.append((attrs.get("action", str(self.response.url)), {}))
        elif tag == "input" and attrs.get("type") == "hidden":
            self.forms[-1][1][attrs["name"]] = attrs["value"]
        elif attrs.get("rel") == "next":
            self.older = attrs["href"]

    def handle_data(self, data):
        self._pieces.append(data)

    def form(self, ending):
        return next((form for form in self.forms if form[0].endswith(ending)), None)


class Owner(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, trust_env=False, timeout=120)
        self.home = ""

    def sign_in(self, passphrase=PASSPHRASE, at="/"):
        page = self.submit(Page(self.get(at)), "", passphrase=passphrase)
        if page.response.history:
            self.home = "/".join(page.response.url.path.split("/")[:3])
            self.csrf = page.form("/sign-out")[1]["csrf"]
        return page

    def open(self, path):
        return Page(self.get(self.home + path))

    def submit(self, page, ending, /, **typed):
        """Send the first form on the page whose action has this ending."""
        action, hidden = page.form(ending)
        return Page(self.post(action, data=hidden | typed))

    def leaf_through(self, path):
        pages = [self.open(path)]
        while pages[-1].older:
            pages.append(Page(self.get(pages[-1].older)))
        return pages
