"""Python's values as the values of a scenario."""

import json
import os
from collections.abc import Iterable, Mapping


def to_toml(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, Mapping):
        pairs = (f"{to_toml(key)} = {to_toml(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, Iterable):
        return f"[{', '.join(map(to_toml, value))}]"
    if value is None:
        raise ValueError("a scenario has no value for None: leave the key out to get its default")
    # Numbers and truth values, NumPy's included.
    return str(value).lower()
