import time

import pytest
from freezegun import freeze_time


@pytest.fixture(scope="class")
def frozen(understudy_session):
    with freeze_time("2020-01-01") as frozen:
        understudy_session.follow(frozen)
        yield frozen


class TestAFreezeThatOutlastsATest:
    @pytest.mark.parametrize("n", range(2))
    def test_is_followed(self, understudy, frozen, n):
        assert understudy.now() == time.time()
        frozen.tick(5)
        assert understudy.now() == time.time()


def test_the_real_time_returns_after_it(understudy):
    first = understudy.now()
    assert first == pytest.approx(time.time(), abs=60)
    time.sleep(0.005)
    assert understudy.now() > first
