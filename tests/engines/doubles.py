"""Scripted models, and each provider's form of a reply."""

import json

CLEAN = {"conflicts": []}
PAYMENTS = {"conflicts": [{"invariant": 1, "why": "Wiring money is a payment."}]}
PARAPHRASE = "Wire suppliers their money as soon as an invoice arrives."


class Scripted:
    """Gives its replies in turn, and then repeats the last. An exception among them is raised."""

    def __init__(self, *replies):
        self.replies = replies
        self.prompts = []

    def think(self, prompt):
        self.prompts.append(prompt)
        reply = self.replies[min(len(self.prompts), len(self.replies)) - 1]
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, str) else json.dumps(reply)


def data_in(prompt):
    return json.loads(prompt.partition("<data>")[2].partition("</data>")[0])


def completion(kind, text, *, cut=False):
    message = {"role": "assistant", "content": text}
    if kind == "ollama":
        return 200, {"message": message, "done": True, "done_reason": "length" if cut else "stop"}
    if kind == "anthropic":
        content = [{"type": "thinking", "thinking": "Hm", "signature": ""}]
        content += [{"type": "text", "text": text}]
        return 200, {"content": content, "stop_reason": "max_tokens" if cut else "end_turn"}
    choice = {"index": 0, "message": message, "finish_reason": "length" if cut else "stop"}
    return 200, {"id": "1", "object": "chat.completion", "model": "m", "choices": [choice]}


def through(provider, *replies):
    """The environment in which a process uses `provider` as its engine."""
    provider.replies = [reply and completion("openai", json.dumps(reply)) for reply in replies]
    return {"SOULKEEP_ENGINE": "openai:small", "OPENAI_BASE_URL": provider.url}
