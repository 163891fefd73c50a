"""The conflict screen's local model, which comes with the [nli] extra."""

import functools
import importlib.util
import threading
from collections.abc import Sequence
from typing import Any

from soulkeep.engines.engine import EngineError
from soulkeep.governance.conflicts import Suspicion, contradicts
from soulkeep.governance.screening import Question

REPOSITORY = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
MAX_TOKENS = 256
BATCH = 16


def is_installed() -> bool:
    return all(importlib.util.find_spec(package) for package in ("torch", "transformers"))


def require_installed() -> None:
    if not is_installed():
        raise EngineError(
            "The NLI screen needs the torch and transformers packages.",
            "Install Soulkeep with its [nli] extra.",
        )


class NLIScreen:
    """Fetches its model into the Hugging Face cache the first time that it is needed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def screen(self, question: Question) -> list[Suspicion]:
        pairs = [(new, held) for new in question.directives for held in question.invariants]
        inferred = zip(pairs, self.infer(pairs), strict=True)
        return [contradicts(held) for (_, held), odds in inferred if odds[2] == max(odds)]

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        """For each premise and hypothesis, the logits of entailment, neither and contradiction."""
        require_installed()
        with self._lock:
            tokenizer, model = self._loaded
            logits: list[list[float]] = []
            for start in range(0, len(pairs), BATCH):
                premises, hypotheses = map(list, zip(*pairs[start : start + BATCH], strict=True))
                inputs = tokenizer(
                    premises,
                    hypotheses,
                    padding=True,
                    truncation=True,
                    max_length=MAX_TOKENS,
                    return_tensors="pt",
                )
                logits += model(**inputs).logits.tolist()
            return logits

    @functools.cached_property
    def _loaded(self) -> tuple[Any, Any]:
        try:
            library = importlib.import_module("transformers")
            library.logging.disable_progress_bar()
            tokenizer = library.AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)
            model = library.AutoModelForSequenceClassification.from_pretrained(
                REPOSITORY, revision=REVISION, dtype="float32"
            )
        except Exception as error:  # The libraries share no narrower base class.
            raise EngineError(
                f"The model {REPOSITORY} could not be fetched or loaded ({type(error).__name__}).",
                "It is fetched from huggingface.co once, when that can be reached.",
            ) from error
        return tokenizer, model.requires_grad_(False)


@functools.cache
def shared_nli() -> NLIScreen:
    """One copy of the model serves the whole process."""
    return NLIScreen()
