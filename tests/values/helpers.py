from pathlib import Path

from soulkeep.identity.files import MOTIVATION_FILE
from soulkeep.identity.layers import Layer
from soulkeep.service import evolution, guard, history, motivation, proposals

WEIGHTED = """\
---
identity:
  name: Kestrel
  purpose: Keep releases calm
values:
  candour: 0.8  # reviewed in 2026
  compliance: 0.3
personality_traits:
  openness: 0.6
behavioral_defaults:
  communication:
    warmth: moderate
---

Wait 3 days before deleting a branch.
"""


def weights(keep, soul):
    return motivation.motivation(keep, soul).values


def grant(operator, soul, layer=Layer.VALUE, name=None, mode=None, **limits):
    return evolution.govern(operator, soul, layer, name=name, mode=mode, limits=limits)


def file_of(keep, soul):
    return "SOUL.md" if "candour" in history.read(keep, soul).text else MOTIVATION_FILE


def typed(keep, soul, name, weight, **details):
    return motivation.request(keep, soul, Layer.VALUE, name, weight, reason="Asked to", **details)


def rewritten(keep, soul, old, new, **details):
    file = file_of(keep, soul)
    text = history.read(keep, soul, file).text
    assert old in text
    changed = text.replace(old, new)
    return proposals.propose(keep, soul, text=changed, file=file, reason="Asked to", **details)


def whole_file(keep, soul, name, weight, **details):
    old = f"{name}: {weights(keep, soul)[name]:g}"
    return rewritten(keep, soul, old, f"{name}: {weight:g}", **details)


def outside(keep, soul, name, weight):
    file, old = Path(soul, file_of(keep, soul)), f"{name}: {weights(keep, soul)[name]:g}"
    file.write_text(file.read_text().replace(old, f"{name}: {weight:g}"))
    (edit,) = guard.check(keep, soul).changes
    return proposals.show(keep, edit.proposal)
