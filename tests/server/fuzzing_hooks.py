"""Loaded by schemathesis. Most requests name real things, so that they get past the lookups."""

import json
import os
from pathlib import Path

import schemathesis

REAL = json.loads(os.environ["REAL_VALUES"])


@schemathesis.hook
def map_body(context, body):
    if not isinstance(body, dict):
        return body
    named = (key for key, value in body.items() if isinstance(value, str) and len(value) % 5 != 4)
    return body | {key: REAL[key] for key in named if key in REAL}


@schemathesis.hook
def after_call(context, case, response):
    with Path("answers").open("a") as answers:
        answers.write(f"{case.path} {response.status_code}\n")
