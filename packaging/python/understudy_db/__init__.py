"""A Redis stand-in for tests. With pytest, ask for the `understudy` fixture; otherwise call `start`."""

from ._binary import binary_path
from ._connection import Error, Reply
from ._controls import Controls
from ._server import Server, UnusedFaultWarning, start, start_cluster, start_sentinel

__all__ = ["Controls", "Error", "Reply", "Server", "UnusedFaultWarning", "binary_path", "start", "start_cluster", "start_sentinel"]
