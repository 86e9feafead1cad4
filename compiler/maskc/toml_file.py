"""A TOML file of the user's, whose errors name the line of a key."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from maskc.errors import MaskcError, Place, cited, reported_at
from maskc.files import parse_toml, read_text
from maskc.schemas import require_format, validate

_LONGEST_KEY = 200


class TomlFile:
    def __init__(self, path: Path, what: str, newest_format: int) -> None:
        """`what` is a noun for messages, such as "project"."""
        self.path = path
        text = read_text(path)
        self.lines = text.split("\n")
        self.fields = parse_toml(text, path, f"the {what}")
        with self.at("format"):
            require_format(self.fields.pop("format", newest_format), newest_format, f"this {what} has")

    def place_of(self, key: str, after: int = 0) -> Place:
        """Where the key is first set, from the line `after` on."""
        name = "[-_]".join(map(re.escape, key[:_LONGEST_KEY].split("_")))
        setting = re.compile(rf"""(?:^[ \t\[]*|[{{,] *)["']?{name}\b["']?[ \t]*[=.\]]""")
        for line in range(max(after, 1), len(self.lines) + 1):
            if setting.search(self.lines[line - 1]):
                return Place(str(self.path), line)
        return Place(str(self.path), after or None)

    def at(self, key: str, after: int = 0) -> AbstractContextManager[None]:
        return reported_at(self.place_of(key, after))

    def checked(self, fields: Mapping[str, Any], schema: type, after: int = 0) -> dict[str, Any]:
        """A key may be written with dashes. The result has underscores."""
        given, fields = fields, {key.replace("-", "_"): value for key, value in fields.items()}
        if twice := [key for key in given if "-" in key and key.replace("-", "_") in given]:
            raise MaskcError(f"{cited(twice[0])} is set twice, with - and with _", self.place_of(twice[0], after))
        return validate(schema, fields, lambda key: self.place_of(key, after))
