"""Regular expressions that are compiled at their first use. Compiling them all is a quarter of a cached check."""

import re
from typing import cast


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        setattr(self, name, member := getattr(re.compile(self.pattern, self._flags), name))
        return member


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Uncompiled(pattern, flags))
