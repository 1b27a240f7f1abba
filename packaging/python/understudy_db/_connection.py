import contextlib
import socket
import threading
from collections.abc import Mapping, Sequence
from io import BufferedRWPair
from typing import TypeAlias
from urllib.parse import unquote, urlsplit

Reply: TypeAlias = "str | int | list[Reply] | None"
Word: TypeAlias = str | bytes | int | float


class Error(Exception):
    """The server did not start, refused a control, or cannot be reached."""


class Connection:
    """A RESP2 connection. It is kept between calls, since only the one that began an outage can end it."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.stopped = False
        self._url = urlsplit(env["REDIS_URL"])
        # Any node of a cluster takes controls, and a test may have stopped the first.
        self._nodes = [urlsplit("//" + address) for address in env.get("REDIS_CLUSTER_NODES", self._url.netloc).split(",")]
        self._lock = threading.Lock()
        self._stream: BufferedRWPair | None = None

    def call(self, *words: Word) -> Reply:
        with self._lock:
            try:
                return self._call(words)
            except (Error, OSError) as error:
                raise Error(f"{' '.join(map(str, words))}: {error}") from None
            except BaseException:
                self.close()  # after an interrupt or a time limit, the next call would read this one's reply
                raise

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            with contextlib.suppress(OSError):
                stream.close()

    def _call(self, words: Sequence[Word]) -> Reply:
        if self._stream:
            try:
                return _exchange(self._stream, words)
            except OSError:  # TEST always replies, so it did not run: a restart or CLIENT KILL had closed the connection
                self.close()
        self._stream = self._open()
        if self._url.password:
            _exchange(self._stream, ["AUTH", unquote(self._url.password)])
        return _exchange(self._stream, words)

    def _open(self) -> BufferedRWPair:
        if self.stopped:  # another server may have its port by now
            raise Error("the server has been stopped")
        if self._url.scheme != "redis":
            raise Error("the controls need a plain port beside the TLS one")
        for node in self._nodes:
            with contextlib.suppress(ConnectionRefusedError), socket.create_connection((node.hostname, node.port or 0), None) as s:
                return s.makefile("rwb")
        raise Error("the server has ended, or is in an outage that this connection cannot end")


def _exchange(stream: BufferedRWPair, words: Sequence[Word]) -> Reply:
    encoded = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    stream.write(b"*%d\r\n" % len(encoded) + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in encoded))
    stream.flush()
    return _read(stream)


def _read(stream: BufferedRWPair) -> Reply:
    line = stream.readline().decode(errors="replace")
    if not line:
        raise ConnectionError("the server closed the connection")
    kind, text = line[0], line[1:-2]
    if kind == "-":
        raise Error(text)
    if kind == "+":
        return text
    n = int(text)
    if kind == ":":
        return n
    if n < 0:
        return None
    if kind == "$":
        return stream.read(n + 2)[:-2].decode(errors="replace")
    return [_read(stream) for _ in range(n)]
