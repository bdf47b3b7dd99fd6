"""Python's values as the values of a scenario."""

import json
import os
import re
from collections.abc import Iterable, Mapping

# Text that `sim` reads as text without quotes. A sweep's table shows each value as it was given.
PLAIN = re.compile(r"(?!(true|false|inf|nan)$)([0-9.]+[a-zA-Z]+|[a-zA-Z][\w-]*)")


def assignments(settings: Mapping[str, object], prefix: str = "") -> list[str]:
    """As in a scenario's variant, a nested dict sets single keys, and a dotted key a whole table."""
    if not isinstance(settings, Mapping):
        raise TypeError('`set` takes a dict, such as {"pool.min_threads": 50}')
    found = []
    for key, value in settings.items():
        if isinstance(value, Mapping) and "." not in key:
            found += assignments(value, f"{prefix}{key}.")
        else:
            found.append(f"{prefix}{key}={to_toml(value)}")
    return found


def axis(key: str, values: Iterable[object]) -> str:
    if isinstance(values, str):
        return f"{key}={values}"
    spelt = (v if isinstance(v, str) and PLAIN.fullmatch(v) else to_toml(v) for v in values)
    return f"{key}={','.join(spelt)}"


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
