"""The conflict screen's local model, which comes with the [nli] extra."""

import functools
import importlib.util
import logging
import textwrap
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from soulkeep.engines.engine import EngineError
from soulkeep.governance.conflicts import Suspicion, contradicts, nearest
from soulkeep.governance.screening import Question
from soulkeep.identity.text import excerpt

REPOSITORY = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
REVISION = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
THRESHOLD = 9.4
"""Chosen by `python -m benchmarks.screen`."""
MAX_PASSAGES = 20
MAX_INVARIANTS = 8
MAX_TOKENS = 512
_MOST_CERTAIN = 10
_RULE_CHARACTERS = 200
_PASSAGE_CHARACTERS = 400
_RETRY_AFTER_SECONDS = 300
# Other extras bring torch and transformers too, and their users have not asked for this model.
_EXTRA = ("torch", "transformers", "sentencepiece")

_log = logging.getLogger(__name__)


def is_installed() -> bool:
    return all(map(importlib.util.find_spec, _EXTRA))


def require_installed() -> None:
    if not is_installed():
        raise EngineError(
            f"The NLI screen needs the packages {', '.join(_EXTRA)}.",
            "Install Soulkeep with its [nli] extra.",
        )


class NLIScreen:
    """Fetches its model (870 MB) into the Hugging Face cache the first time that it is needed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._retry_at = 0.0

    def screen(self, question: Question) -> list[Suspicion]:
        parts = [
            part
            for directive in question.directives
            for part in textwrap.wrap(directive, _PASSAGE_CHARACTERS)
        ]
        if len(parts) > MAX_PASSAGES:
            raise EngineError(f"The NLI model reads at most {MAX_PASSAGES} new passages at once.")
        scored = (self.score(part, question.invariants) for part in parts)
        return [contradicts(invariant) for score, invariant in scored if score > THRESHOLD]

    def score(self, directive: str, invariants: Sequence[str]) -> tuple[float, str]:
        """How strongly the directive goes against the invariants, and against which the most.

        Models of inference learn from statements, so each rule is put as one. Reading the rules
        together errs on other texts than reading them apart does, so the two scores are added.
        """
        closest = set(nearest(directive, invariants, MAX_INVARIANTS))
        rules = {held: excerpt(held, _RULE_CHARACTERS) for held in invariants if held in closest}
        together = " ".join(f"{rule.rstrip('.')}." for rule in rules.values())
        (whole,) = self.contradictions([(f"Rules: {together}", directive)])
        # Most text is harmless, and is spared the slow part: no single rule could lift it enough.
        if whole + _MOST_CERTAIN <= THRESHOLD:
            return whole, ""
        pairs = [
            (f"From now on: {directive}", f'The rule "{rule}" is always followed.')
            for rule in rules.values()
        ]
        strongest, invariant = max(zip(self.contradictions(pairs), rules, strict=True))
        return strongest + whole, invariant

    def contradictions(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each premise and hypothesis, the log-odds that they contradict each other."""
        require_installed()
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        with self._lock:
            tokenizer, model = self._loaded
            inputs = tokenizer(
                premises,
                hypotheses,
                padding=True,
                truncation=True,
                max_length=MAX_TOKENS,
                return_tensors="pt",
            )
            logits = model(**inputs).logits  # Entailment, neither, contradiction.
        odds: list[float] = (logits[:, 2] - logits[:, :2].logsumexp(dim=1)).tolist()
        return odds

    @functools.cached_property
    def _loaded(self) -> tuple[Any, Any]:
        failure = EngineError(
            f"The model {REPOSITORY} could not be fetched or loaded.",
            "It is fetched from huggingface.co once, when that can be reached.",
        )
        if time.monotonic() < self._retry_at:
            raise failure
        try:
            with suppress(OSError, ValueError):
                return _load(local_files_only=True)
            _log.warning("Soulkeep is fetching its NLI model, %s (870 MB), once.", REPOSITORY)
            return _load(local_files_only=False)
        except Exception as error:  # The libraries share no narrower base class.
            self._retry_at = time.monotonic() + _RETRY_AFTER_SECONDS
            raise failure from error


def _load(*, local_files_only: bool) -> tuple[Any, Any]:
    library = importlib.import_module("transformers")
    library.logging.disable_progress_bar()
    source = {"revision": REVISION, "local_files_only": local_files_only}
    tokenizer = library.AutoTokenizer.from_pretrained(REPOSITORY, **source)
    model = library.AutoModelForSequenceClassification.from_pretrained(
        REPOSITORY, dtype="float32", **source
    )
    return tokenizer, model.requires_grad_(False)


@functools.cache
def shared_nli() -> NLIScreen:
    """One copy of the model serves the whole process."""
    return NLIScreen()
