"""Reading the TOML files that owners write."""

from typing import Any, TypeVar

import msgspec

from soulkeep.errors import BadInput
from soulkeep.identity.text import BOM

T = TypeVar("T")


def load_toml(text: str, name: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text.removeprefix(BOM))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{name} is not valid TOML: {error}.") from None
    except RecursionError:
        raise BadInput(f"{name} is nested too deeply.") from None


def convert(data: object, kind: type[T], name: str) -> T:
    try:
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(f"{name} is not valid: {str(error).replace('`$.', '`')}.") from None
