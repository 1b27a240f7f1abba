"""Telling why a test failed."""

import os
import re
import tempfile
from collections.abc import Callable
from types import TracebackType
from typing import Any, TypeAlias, cast
from unittest import SkipTest, TestCase

from ._connection import Error
from ._controls import Controls

_ExcInfo: TypeAlias = tuple[type[BaseException], BaseException, TracebackType]

_PREFIX = "understudy: "


def write_trace(server: Controls, title: str) -> str:
    html = cast(str, server.send("TRACE", title))
    folder = os.environ.get("UNDERSTUDY_TRACE_DIR") or tempfile.gettempdir()
    os.makedirs(folder, 0o700, exist_ok=True)
    descriptor, path = tempfile.mkstemp(".html", f"understudy-{re.sub(r'[^A-Za-z0-9_.-]', '_', title)[:80]}-", folder)
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(html)
    return path


def explain(server: Controls, title: str) -> str:
    """The last events, and where the trace is. Trouble in getting them must not hide the test's own failure."""
    try:
        return "\n".join([f"{_PREFIX}the trace is in {write_trace(server, title)}", *server.log(20)])
    except (Error, OSError) as error:
        return f"{_PREFIX}there is no trace: {error}"


def annotate(error: BaseException | None, server: Controls, title: str) -> None:
    """Add the explanation to a failure's traceback, unless an inner block has."""
    explained = any(note.startswith(_PREFIX) for note in getattr(error, "__notes__", []))
    if isinstance(error, Exception) and not isinstance(error, SkipTest) and not explained:
        error.add_note(explain(server, title))


def watch(test: TestCase, on_failure: Callable[[BaseException], None]) -> None:
    """unittest tells a clean-up nothing of a failure, so this stands between the running test and its result."""
    outcome = getattr(test, "_outcome", None)
    if outcome and outcome.result:
        outcome.result = _WatchedResult(outcome.result, on_failure)


class _WatchedResult:
    def __init__(self, result: object, on_failure: Callable[[BaseException], None]) -> None:
        self._result = result
        self._on_failure = on_failure

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._result, name)
        if name not in ("addFailure", "addError", "addSubTest"):
            return attribute

        def add(*args: Any) -> None:
            if info := cast(_ExcInfo | None, args[-1]):
                self._on_failure(info[1])
            attribute(*args)

        return add
