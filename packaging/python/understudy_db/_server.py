import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from types import TracebackType
from typing import Any, Self, TypeAlias, cast
from unittest import TestCase

from ._binary import binary_path
from ._connection import Connection, Error
from ._controls import Controls, milliseconds
from ._failure import annotate, watch, write_trace

Config: TypeAlias = Mapping[str, str | int | bool]


class UnusedFaultWarning(UserWarning):
    """A test injected a fault that never struck, and so proved nothing about it."""


def start(config: Config | None = None) -> "Server":
    """Start a server on a free port, with nothing on disk. `config` has directives as in redis.conf."""
    return _start("run", config or {})


def start_cluster(config: Config | None = None, *, shards: int = 3, replicas: int = 0) -> "Server":
    return _start("cluster", {"shards": shards, "replicas": replicas, **(config or {})})


def start_sentinel(config: Config | None = None, *, replicas: int = 1, master_name: str = "mymaster") -> "Server":
    """Start a primary, its replicas and their sentinels."""
    return _start("sentinel", {"replicas": replicas, "master-name": master_name, **(config or {})})


def _start(subcommand: str, options: Config) -> "Server":
    args = [subcommand]
    for name, value in options.items():
        args += [f"--{name}", ("yes" if value else "no") if isinstance(value, bool) else str(value)]
    return Server(args)


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set variables for a while, and leave the others as they come to be."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def _in_force(frozen: Callable[[], datetime]) -> bool:
    from freezegun.api import freeze_factories

    return frozen in freeze_factories


class Server(Controls):
    """A server, a cluster or a Sentinel set-up, which ends with this process. Nodes are named by their ports.

    As a context manager, it puts `env` into `os.environ`, and stops at the end. An exception that passes through gets a trace.
    """

    env: dict[str, str]
    """The variables by which a program finds the server, as `understudy run` sets them."""
    url: str
    """The URL of the server, of a cluster's first node, or of the first sentinel."""
    host: str
    port: int

    def __init__(self, args: Sequence[str], *, cwd: os.PathLike[str] | None = None) -> None:
        self._context = ExitStack()
        self._followed: Callable[[], datetime] | None = None
        self._depth = 0  # of isolated blocks, each of which needs a snapshot of its own
        self._stderr = tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")  # noqa: SIM115 (stop closes it)
        log = [] if "--test-log" in args else ["--test-log", "yes"]
        # In a session of its own, it survives the Ctrl-C that interrupts a test, which still has to be undone.
        self._process = subprocess.Popen(
            [binary_path(), *args, *log, "--print-env", "yes", "--exit-with-stdin", "yes"],
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            encoding="utf-8",
            start_new_session=True,
        )
        self.env = {}
        assert self._process.stdout
        while line := self._process.stdout.readline().rstrip("\n"):
            name, _, value = line.partition("=")
            self.env[name] = value
        if not self.env:
            raise Error(self._wait().strip() or f"understudy ended with {self._process.returncode}")
        self.url, self.host, self.port = self.env["REDIS_URL"], self.env["REDIS_HOST"], int(self.env["REDIS_PORT"])
        super().__init__(Connection(self.env))

    def stop(self) -> None:
        """End the server now."""
        if self._connection.stopped:
            return
        self._connection.stopped = True
        self._connection.close()
        self._process.terminate()  # closing its input is not enough while a forked child holds the pipe
        sys.stderr.write(self._wait())

    def _wait(self) -> str:
        self._process.communicate()
        with self._stderr:
            self._stderr.seek(0)
            return self._stderr.read()

    def __enter__(self) -> Self:
        self._context.callback(self.stop)
        self._context.enter_context(environment(self.env))
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        with self._context:
            annotate(error, self, "test")

    @contextmanager
    def isolated(self, test: TestCase | None = None) -> Iterator[Self]:
        """Undo whatever happens inside, and keep the data that was there before.

        A failure gets a trace. With `enterContext`, pass the test, since unittest raises nothing through the block.
        """
        title = test.id() if test else "test"
        if test:
            watch(test, lambda error: annotate(error, self, title))
        seeded = f"understudy-db:seeded:{self._depth}"
        self._leave_ended_freeze()
        followed = self._followed
        self.snapshot(seeded)
        self.reset(seeded)  # otherwise the first test alone would see the faults and settings that were made before it
        self._depth += 1
        try:
            yield self
        except Exception as error:
            annotate(error, self, title)
            raise
        finally:
            self._depth -= 1
            self._followed = followed
            self.reset(seeded)
            where = f"in {title}, " if test else ""
            for fault in cast(list[str], self.send("FAULT", "UNUSED")):
                warnings.warn(f"{where}this fault never struck: {fault}", UnusedFaultWarning, stacklevel=3)

    def now(self) -> float:
        """The server's clock, as `time.time` would give it."""
        return cast(int, self.send("CLOCK")) / 1000

    def advance(self, duration: float | timedelta) -> None:
        """Move the clock on by so many seconds. The keys that fall due expire, and blocked clients time out."""
        self.send("CLOCK", "ADVANCE", milliseconds(duration))

    def set_time(self, time: float | datetime) -> None:
        self.send("CLOCK", "SET", milliseconds(time.timestamp() if isinstance(time, datetime) else time))

    def freeze(self) -> None:
        self.send("CLOCK", "FREEZE")

    def resume(self) -> None:
        self.send("CLOCK", "RESUME")

    def follow(self, frozen: Callable[[], datetime]) -> None:
        """Keep the server's clock at the time of what freezegun's `freeze_time` gave, through its `tick` and `move_to`."""
        from freezegun.api import FrozenDateTimeFactory

        if not isinstance(frozen, FrozenDateTimeFactory):
            raise TypeError("follow takes the value of `with freeze_time(...) as frozen`, without tick or auto_tick_seconds")

        def aligning(move: Callable[..., object]) -> Callable[..., object]:
            def move_both(*args: Any, **kwargs: Any) -> object:
                moved = move(*args, **kwargs)
                self._align()
                return moved

            return move_both

        self._followed = frozen
        self._align()
        vars(frozen).update(tick=aligning(frozen.tick), move_to=aligning(frozen.move_to))

    def _align(self) -> None:
        if self._followed and _in_force(self._followed) and not self._connection.stopped:
            self.freeze()
            self.set_time(self._followed().replace(tzinfo=UTC))

    def _leave_ended_freeze(self) -> None:
        """freezegun tells nobody when a freeze ends, so one that outlasted a test is noticed as the next begins."""
        if self._followed and not _in_force(self._followed):
            from freezegun.api import real_time

            self._followed = None
            self.set_time(real_time())
            self.resume()

    def reset(self, snapshot: str | None = None) -> None:
        """Make the server as it started, or so but with the data of a snapshot."""
        self.send("RESET", *([] if snapshot is None else [snapshot]))
        self._align()

    def snapshot(self, name: str) -> None:
        """Record the keys, the functions and the clock."""
        self.send("SNAPSHOT", name)

    def restore(self, name: str) -> None:
        self.send("RESTORE", name)
        self._align()

    def write_trace(self, title: str = "trace") -> str:
        """Write a page that shows all that has happened since the reset, and return its path."""
        return write_trace(self, title)

    def ports(self) -> list[int]:
        return cast(list[int], self.send("NODES"))

    def node(self, port: int) -> Controls:
        """The controls of one node alone."""
        return Controls(self._connection, ["NODE", port])

    def move_slot(self, slot: int, port: int) -> None:
        """Move a cluster's slot to a node's shard."""
        self.send("CLUSTER", "MOVE", slot, port)

    def failover(self, port: int | None = None) -> None:
        """Have a replica take over: in a cluster that of the given node's shard, and otherwise the one that the sentinels pick."""
        if name := self.env.get("REDIS_SENTINEL_MASTER"):
            self._connection.call("SENTINEL", "FAILOVER", name)
        else:
            self.send("CLUSTER", "FAILOVER", port or self.port)

    def stop_node(self, port: int) -> None:
        self.send("CLUSTER", "STOP", port)

    def start_node(self, port: int) -> None:
        self.send("CLUSTER", "START", port)
