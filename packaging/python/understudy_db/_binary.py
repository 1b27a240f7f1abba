import os
import subprocess
import sys
from pathlib import Path


def binary_path() -> str:
    """The path of the `understudy` binary, for a tool that takes the path of `redis-server`."""
    return str(Path(__file__).with_name("understudy.exe" if sys.platform == "win32" else "understudy"))


def main() -> None:
    """The `understudy` command."""
    command = [binary_path(), *sys.argv[1:]]
    if sys.platform == "win32":  # where exec would return to the shell at once
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)
