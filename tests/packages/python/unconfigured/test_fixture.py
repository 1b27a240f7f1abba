import os

import pytest
import redis


@pytest.fixture(scope="module")
def client(understudy_session):
    with redis.Redis.from_url(understudy_session.url) as client:
        client.set("seeded", 1)
        yield client


@pytest.mark.parametrize("n", range(4))
def test_each_is_undone(understudy, client, n):
    assert os.environ["REDIS_URL"] == understudy.url
    assert client.incr("seeded") == 2


def test_others_are_left_alone():
    assert "REDIS_URL" not in os.environ
