"""A claim is one thing said about one subject. Claims are what conflict, not whole memories."""

import re

from msgspec import Struct

from soulkeep.memory.recall.terms import terms, words

USER = "User"


class Claim(Struct, frozen=True, kw_only=True):
    subject: str
    relation: str
    value: str
    denied: bool = False
    exclusive: bool = False
    """The subject has one such value at a time, as with an employer and unlike an allergy."""
    statement: str = ""
    """The claim as a sentence in the third person. Reading it gives this claim again."""

    @property
    def slot(self) -> str:
        """Claims can conflict only within one slot."""
        return f"{name_key(self.subject)}|{self.relation}"

    @property
    def value_key(self) -> str:
        """Equal for "Peanuts" and "a peanut"."""
        return " ".join(terms(self.value)) + _signs(self.value)

    def repeats(self, earlier: "Claim") -> bool:
        return self._same_matter(earlier) and self.denied == earlier.denied

    def overturns(self, earlier: "Claim") -> bool:
        if self._same_matter(earlier):
            return self.denied != earlier.denied
        if self.slot != earlier.slot or self.denied or earlier.denied:
            return False
        return self.exclusive or (self.relation == "prefers" and self._is_rival_of(earlier))

    def _is_rival_of(self, earlier: "Claim") -> bool:
        """Light mode rivals dark mode, and "tea over coffee" rivals coffee."""
        (new, passed_over), (old, _) = _choice(self.value), _choice(earlier.value)
        return old == passed_over or (len(new) > 1 and new[1:] == old[1:])

    def _same_matter(self, other: "Claim") -> bool:
        return self.slot == other.slot and self.value_key == other.value_key


def name_key(name: str) -> str:
    """Equal for names that differ only in case, accents or punctuation."""
    return " ".join(words(name)).removeprefix("the ") + _signs(name)


def _choice(preference: str) -> tuple[list[str], list[str]]:
    chosen, *others = re.split(" (?:over|to|rather than|instead of) ", preference)
    return terms(chosen), terms(" ".join(others))


def _signs(name: str) -> str:
    # C, C# and C++ are three things.
    return name[len(name.rstrip("+#")) :]
