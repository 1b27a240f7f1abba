import os
import time
from pathlib import Path

import pytest
from app import client


@pytest.mark.parametrize("me, other", ["ab", "ba"])
def test_a_server_to_itself(me, other):
    """Two workers run this at once, and each waits until the other has written. On a shared server, one would lose."""
    client.set("owner", me)
    Path(os.environ["MEETING"], me).touch()
    while not Path(os.environ["MEETING"], other).exists():
        time.sleep(0.005)
    assert client.get("owner") == me
