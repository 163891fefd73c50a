"""One signed request, as Standard Webhooks defines it."""

import hmac
from base64 import b64encode
from contextlib import closing
from datetime import datetime, timedelta
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from msgspec import Struct

from soulkeep.service.webhooks.notices import Notice
from soulkeep.store.webhooks import Webhook

_TIMEOUT_SECONDS = 10


class Failure(Struct, frozen=True):
    problem: str
    retry_after: timedelta = timedelta()


def send(webhook: Webhook, message_id: str, notice: Notice, now: datetime) -> Failure | None:
    """No redirect is followed, and no reply is read."""
    body, timestamp = notice.body, str(int(now.timestamp()))
    mac = hmac.digest(webhook.secret, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    headers = {
        "content-type": "application/json",
        "user-agent": "Soulkeep",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(mac).decode()}",
    }
    url = urlsplit(webhook.url)
    kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
    try:
        with closing(kind(url.netloc, timeout=_TIMEOUT_SECONDS)) as connection:
            target = f"{url.path or '/'}?{url.query}".removesuffix("?")
            connection.request("POST", target, body, headers)
            response = connection.getresponse()
    except OSError as error:
        return Failure(error.strerror or str(error))
    except (HTTPException, UnicodeError):
        return Failure("it is not an HTTP server")
    if 200 <= response.status < 300:
        return None
    asked = response.getheader("retry-after", "")
    seconds = int(asked) if asked.isdecimal() and len(asked) < 6 else 0
    return Failure(f"status {response.status}", timedelta(seconds=seconds))
