from collections.abc import Sequence
from datetime import timedelta
from typing import cast

from ._connection import Connection, Reply, Word


def milliseconds(duration: float | timedelta) -> int:
    """A number is in seconds, as elsewhere in Python."""
    return round(1000 * (duration.total_seconds() if isinstance(duration, timedelta) else duration))


class Controls:
    """The controls that apply to a whole server, cluster or Sentinel set-up, or to one node of it."""

    def __init__(self, connection: Connection, scope: Sequence[Word] = ()) -> None:
        self._connection = connection
        self._scope = scope

    def send(self, *words: str | bytes | float) -> Reply:
        """Send `TEST` with these words."""
        return self._connection.call("TEST", *self._scope, *words)

    def inject(
        self,
        *,
        error: str | None = None,
        delay: float | timedelta | None = None,
        hang: bool = False,
        drop: bool = False,
        drop_reply: bool = False,
        command: str | Sequence[str] | None = None,
        key: str | bytes | None = None,
        client: str | None = None,
        count: int | None = None,
        rate: float | None = None,
    ) -> None:
        """Make commands fail in one of the first five ways, until `clear_faults` or a reset.

        `command` takes names or categories such as `@write`, and `key` and `client` take glob patterns.
        `count` ends the fault after so many strikes, and `rate` is the share of the matches to strike.
        """
        commands = [command] if command is None or isinstance(command, str) else command
        if not commands:
            raise ValueError("a fault's command is an empty list")
        options: list[tuple[str, Word | None]] = [
            ("ERROR", error),
            ("DELAY", None if delay is None else milliseconds(delay)),
            *(("COMMAND", name) for name in commands),
            ("KEY", key),
            ("CLIENT", client),
            ("COUNT", count),
            ("RATE", rate),
        ]
        flags = [name for name, wanted in [("HANG", hang), ("DROP", drop), ("DROP-REPLY", drop_reply)] if wanted]
        self.send("FAULT", *flags, *(word for name, value in options if value is not None for word in (name, value)))

    def clear_faults(self) -> None:
        self.send("FAULT", "CLEAR")

    def outage(self) -> None:
        """Drop every client and refuse new ones, until `end_outage`, `restart` or a reset."""
        self.send("OUTAGE")

    def end_outage(self) -> None:
        self.send("OUTAGE", "END")

    def restart(self, *, keep_data: bool = True) -> None:
        """Lose connections, scripts and changes to settings and users, and unless `keep_data` the keys and functions too."""
        self.send("RESTART", *([] if keep_data else ["NODATA"]))

    def await_blocked(self, key: str | bytes, clients: int = 1, timeout: float | timedelta = 5) -> None:
        """Return once so many clients, or for 0 none, are blocked on the key."""
        self.send("AWAIT", "BLOCKED", key, clients, milliseconds(timeout))

    def await_subscribed(self, channel: str | bytes, clients: int = 1, timeout: float | timedelta = 5) -> None:
        """Return once so many clients, or for 0 none, would get a message sent to the channel."""
        self.send("AWAIT", "SUBSCRIBED", channel, clients, milliseconds(timeout))

    def hold_replication(self) -> None:
        """Cause stale reads, until `release_replication`."""
        self.send("REPLICATION", "HOLD")

    def release_replication(self) -> None:
        self.send("REPLICATION", "RELEASE")

    def show(self, pattern: str = "*") -> str:
        """The keys that match, with their values, for people to read."""
        return cast(str, self.send("SHOW", pattern))

    def log(self, count: int = 100) -> list[str]:
        """The last events since the reset, one line each, oldest first."""
        return cast(list[str], self.send("LOG", "TEXT", count))

    def unsupported(self) -> list[str]:
        """The commands that clients have sent and the server lacks."""
        return cast(list[str], self.send("UNSUPPORTED"))
