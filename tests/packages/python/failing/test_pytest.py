import redis


def test_passes(understudy):
    redis.Redis.from_url(understudy.url).set("red-herring", 1)
    understudy.inject(error="OOM", command="lpush")


def test_on_purpose(understudy):
    redis.Redis.from_url(understudy.url).set("the-clue", 1)
    understudy.outage()
    raise AssertionError
