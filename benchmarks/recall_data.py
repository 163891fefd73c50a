"""LoCoMo as memories and questions, in the shapes that recall is fitted and measured on.

The data is LoCoMo (Maharana et al. 2024, snap-research/LoCoMo, CC BY-NC 4.0). It is not part of
this repository: pass the path of a file in its JSON layout.
"""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from soulkeep.engines.embedders.minilm import REVISION, MiniLMEmbedder
from soulkeep.memory.entry import Memory, Tier
from soulkeep.memory.recall.english import FIRST_PERSON, STOP_WORDS
from soulkeep.memory.recall.terms import terms, words

UNANSWERABLE_CATEGORY = 5


class Question(Struct):
    text: str
    answer: str
    evidence: set[str]


class Sample(Struct):
    """One pair's whole history. A question's evidence holds ids of its memories."""

    memories: list[Memory]
    questions: list[Question]


def load(path: Path) -> list[Sample]:
    return [_sample(record) for record in json.loads(path.read_bytes())]


def _sample(record: dict[str, Any]) -> Sample:
    sessions = record["conversation"]
    memories = [
        Memory(
            id=f"{record['sample_id']}/{turn['dia_id']}",
            tier=Tier.EPISODIC,
            content=turn["text"],
            speaker=turn["speaker"],
            conversation=session,
            at=datetime.strptime(sessions[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(
                tzinfo=UTC
            ),
            extra={"photo": turn.get("blip_caption", "")},
        )
        for session, turns in sessions.items()
        if isinstance(turns, list)
        for turn in turns
    ]
    ids = {memory.id for memory in memories}
    questions = []
    for item in record["qa"]:
        cited = re.findall(r"D\d+:\d+", " ".join(item["evidence"]))
        evidence = ids & {f"{record['sample_id']}/{turn}" for turn in cited}
        if evidence and item["category"] != UNANSWERABLE_CATEGORY:
            questions.append(Question(item["question"], str(item["answer"]), evidence))
    return Sample(memories, questions)


def with_photos(sample: Sample) -> Sample:
    """Each turn followed by the caption of the photo that came with it."""
    memories = [
        replace(m, content=f"{m.content} {m.extra['photo']}".strip()) for m in sample.memories
    ]
    return Sample(memories, sample.questions)


def as_messages(sample: Sample) -> Sample:
    """Each sentence a message of its own, as people write in a chat."""
    return _split(sample, lambda turn: [replace(turn, content=s) for s in _sentences(turn)])


def as_facts(sample: Sample) -> Sample:
    """What speakers say of themselves, as third-person facts with no speaker or conversation."""
    return _split(sample, lambda turn: [replace(f, speaker=None) for f in _facts(turn)])


def as_notes(sample: Sample) -> Sample:
    """The turns with their speaker and time, but no conversation."""
    return Sample([_standalone(turn) for turn in sample.memories], sample.questions)


def as_mixture(sample: Sample) -> Sample:
    """Half of the conversations as turns, and the other half as facts with or without a speaker."""

    def pieces(turn: Memory) -> list[Memory]:
        draw = zlib.crc32(str(turn.at).encode()) % 4
        if draw < 2:
            return [turn]
        return [replace(fact, speaker=turn.speaker if draw == 2 else None) for fact in _facts(turn)]

    return _split(sample, pieces)


def as_keyword_search(sample: Sample) -> Sample:
    """Searches for a few of a memory's rarer words. Every memory that has them all is right."""
    sample = as_mixture(sample)
    holders = defaultdict(set)
    for turn in sample.memories:
        for term in terms(turn.content):
            holders[term].add(turn.id)
    searches = []
    for number, turn in enumerate(sample.memories[::10]):
        telling = [word for word in words(turn.content) if word not in STOP_WORDS]
        rare = [word for word in telling if len(holders[terms(word)[0]]) <= 8]
        if search := " ".join(rare[: 1 + number % 3]):
            evidence = set.intersection(*(holders[term] for term in terms(search)))
            searches.append(Question(search, "", evidence))
    return Sample(sample.memories, searches)


SHAPES: dict[str, Callable[[Sample], Sample]] = {
    "turns": lambda sample: sample,
    "turns with photos": with_photos,
    "short messages": as_messages,
    "facts": as_facts,
    "notes": as_notes,
    "turns and facts": as_mixture,
    "keyword search": as_keyword_search,
}


def _sentences(turn: Memory) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", turn.content.strip())


def _standalone(turn: Memory) -> Memory:
    return replace(turn, tier=Tier.SEMANTIC, conversation=None)


def _facts(turn: Memory) -> list[Memory]:
    facts = []
    for sentence in _sentences(turn):
        if FIRST_PERSON.search(sentence) and "?" not in sentence and len(terms(sentence)) > 2:
            text = re.sub(r"\b(?:my|our)\b", "their", sentence, flags=re.IGNORECASE)
            text = re.sub(r"\b(?:I|[Ww]e)\b(?:['’]\w+)?|\bme\b", "they", text)
            facts.append(replace(_standalone(turn), content=f"{turn.speaker} said that {text}"))
    return facts


def _split(sample: Sample, pieces_of: Callable[[Memory], list[Memory]]) -> Sample:
    """Cut turns up. Evidence goes to the piece that shares most with the question and answer."""
    pieces = {
        turn.id: [replace(piece, id=f"{turn.id}/{n}") for n, piece in enumerate(pieces_of(turn))]
        for turn in sample.memories
    }
    questions = []
    for question in sample.questions:
        wanted = terms(question.text) + 2 * terms(question.answer)
        evidence = {_closest(pieces[turn], wanted).id for turn in question.evidence if pieces[turn]}
        if evidence:
            questions.append(replace(question, evidence=evidence))
    return Sample([piece for turn in pieces.values() for piece in turn], questions)


def _closest(pieces: list[Memory], wanted: list[str]) -> Memory:
    def overlap(piece: Memory) -> tuple[int, int]:
        has = set(terms(piece.content))
        return sum(term in has for term in wanted), len(has)

    return max(pieces, key=overlap)


class CachedEmbedder(MiniLMEmbedder):
    """The default embedder, with the vectors of batches kept on disk from one run to the next."""

    def __init__(self) -> None:
        super().__init__()
        self._path = (
            platformdirs.user_cache_path("soulkeep", ensure_exists=True) / f"{REVISION}.npz"
        )
        self._vectors: dict[str, NDArray[np.float32]] = {}
        if self._path.exists():
            with np.load(self._path) as kept:
                self._vectors = dict(
                    zip(json.loads(kept["texts"].tobytes()), kept["vectors"], strict=True)
                )

    def embed_batch(self, texts: list[str]) -> list[NDArray[np.float32]]:
        if missing := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors.update(zip(missing, super().embed_batch(missing), strict=True))
            known = np.frombuffer(json.dumps(list(self._vectors)).encode(), np.uint8)
            np.savez(self._path, texts=known, vectors=np.array(list(self._vectors.values())))
        return [self._vectors[text] for text in texts]
