import os

import pytest
from app import client


@pytest.mark.parametrize("n", range(20))
def test_seeded_data_and_nothing_else(n):
    assert client.keys() == ["seeded"]
    assert client.incr("seeded") == 2
    client.set(f"extra:{n}", 1)


def test_the_fixture_is_the_same_server(understudy):
    assert understudy.url == os.environ["REDIS_URL"]
    assert "seeded" in understudy.show()
    understudy.outage()
