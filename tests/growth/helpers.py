import json
from itertools import product

from soulkeep.service.growth.directives import directives
from soulkeep.service.models.settings import attach

_MOMENTS = "on Mondays,at standup,in review,after lunch,before merging,each sprint"
_THINGS = "changelog lockfile chart backlog schema runbook fixtures cache plan licence map glossary"
_VERBS = "Check Update Summarise Archive Compare Label Trim Export Date Sort Print Index"
LESSONS = [
    f"{verb} the {thing} {moment}."
    for moment, thing, verb in product(_MOMENTS.split(","), _THINGS.split(), _VERBS.split())
]


def learned(keep, soul):
    return {found.text: found for found in directives(keep, soul) if not found.human}


def scripted(keep, soul, *replies):
    """Attach an engine that gives these replies in turn, and return the prompts that it gets."""
    prompts, queue = [], iter(replies)

    def think(prompt):
        if "contradict" in prompt.splitlines()[0]:
            return '{"conflicts": []}'
        prompts.append(prompt)
        reply = next(queue)
        return reply if isinstance(reply, str) else json.dumps(reply)

    attach(keep, soul, think)
    return prompts
