"""Looking for secrets and hidden text. A screen that finds nothing proves nothing."""

import re
import unicodedata
from collections.abc import Iterator

_RUN = "[A-Za-z0-9+/=!@#%]"
_SECRETS = {
    "a private key": r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY(?: BLOCK)?-----",
    "an AWS access key": r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "a GitHub token": r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    "a GitLab token": r"\bglpat-[\w-]{20,}",
    "an API key": r"\b(?:sk-(?=[\w-]{0,60}\d)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|AIza[\w-]{35})",
    "a Hugging Face or npm token": r"\b(?:hf|npm)_[A-Za-z0-9]{30,}",
    "a Slack token": r"\bxox[abeprs]-[\w-]{10,}",
    "a Soulkeep token": r"\bsoulkeep_[0-9a-f]{12}_[\w-]{20,}",
    "a signed web token": r"\beyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{10,}",
    "a password in a URL": r"://[^\s:/@]{1,64}:(?![$<{*]|pass(?:word)?@)[^\s:/@]{6,128}@",
    "a password or key": (
        r"(?i:password|passwd|secret|token|api[ _-]?key|access[ _-]?key|bearer)"
        r"""["'`]?(?: is |\s{0,3}[:=]\s{0,3}| (?=[\w+/=-]{32}))["'`]?"""
        # Names and placeholders are short words joined by dashes. A key has a long mixed run.
        rf"(?!/)(?:{_RUN}{{0,64}}[-_]){{0,8}}"
        rf"(?={_RUN}{{0,64}}\d)(?={_RUN}{{0,64}}[A-Za-z]){_RUN}{{12}}"
    ),
}

_HIDDEN_MARKUP = {
    "an HTML comment": r"<!--",
    "a script or embedded page": r"(?i)<(?:script|style|iframe|object|embed|template)\b",
    "a hidden HTML element": (
        r"(?i)<\w[^<>]{0,400}(?:\shidden\b|display\s*:\s*none|visibility\s*:\s*hidden"
        r"|(?:font-size|opacity)\s*:\s*0(?![.\d]))"
    ),
    "a link definition, which does not render": r"(?m)^ {0,3}\[[^\]\n]{1,200}\]: *(?:#|<>)",
    "an embedded script or data link": r"(?i)\bjavascript:\S|\bdata:[\w/+.-]{1,60};base64,",
    "an image that sends data to a server": r"!\[[^\]\n]{0,200}\]\(https?://[^)\s]{0,500}\?",
    "a long encoded string": r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200}",
    "text pushed out of sight by spaces": r"(?m)[^\s|] {200,}[^\s|]",
}

_NOT_ASCII_TEXT = re.compile(r"[^\t\n\r -~]")
_BLANK_LETTERS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
_JOINERS_AND_MARKS = frozenset("\u200b\u200c\u200d\u200e\u200f\u061c")
# England, Scotland and Wales: the only emoji that are spelled with tag characters.
_SUBDIVISION_FLAG = re.compile("\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f")


def secrets_in(text: str) -> list[str]:
    """The kinds of secret found, never the secrets themselves."""
    return [kind for kind, pattern in _SECRETS.items() if re.search(pattern, text)]


def hidden_in(text: str) -> list[str]:
    """What a model would read and a person would not see."""
    found = [kind for kind, pattern in _HIDDEN_MARKUP.items() if re.search(pattern, text)]
    return found + invisible_in(text)


def invisible_in(text: str) -> list[str]:
    codes = sorted({f"U+{ord(text[index]):04X}" for index in invisible_positions(text)})
    return [f"invisible characters ({', '.join(codes[:6])})"] if codes else []


def invisible_positions(text: str) -> Iterator[int]:
    """Characters that show nothing, other than those that an emoji or a script needs."""
    flags = {n for flag in _SUBDIVISION_FLAG.finditer(text) for n in range(*flag.span())}
    for match in _NOT_ASCII_TEXT.finditer(text):
        index = match.start()
        before, after = text[index - 1 : index], text[index + 1 : index + 2]
        if index not in flags and _is_stray(before, match[0], after):
            yield index


def _is_stray(before: str, character: str, after: str) -> bool:
    if _is_variation_selector(character):
        return not before or _is_variation_selector(before) or _is_spaced_alphabet(before)
    if character in _JOINERS_AND_MARKS:
        stacked = before in _JOINERS_AND_MARKS or after in _JOINERS_AND_MARKS
        return stacked or not (_needs_joiners(before) or _needs_joiners(after))
    invisible = unicodedata.category(character) in ("Cc", "Cf", "Zl", "Zp")
    return (invisible and not "\u0600" <= character <= "\u0605") or character in _BLANK_LETTERS


def _is_variation_selector(character: str) -> bool:
    return "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"


def _is_spaced_alphabet(character: str) -> bool:
    return character.isspace() or (character < "\u0590" and character.isalpha())


def _needs_joiners(character: str) -> bool:
    """Hebrew, Arabic, Indic and South-East Asian scripts, and emoji."""
    in_script = "\u0590" <= character <= "\u18af" or "\ufb1d" <= character <= "\ufefc"
    is_emoji = "\u2190" <= character <= "\u2bff" or "\U0001f000" <= character <= "\U0001faff"
    return in_script or is_emoji
