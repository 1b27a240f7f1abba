"""redis-py, under both protocols."""
import asyncio
import os
import time
import unittest

import redis
import redis.asyncio
from redis.cache import CacheConfig

ADDRESS = {"host": "127.0.0.1", "port": int(os.environ["PORT"])}


class Resp2(unittest.TestCase):
    protocol = 2

    def connect(self, **options):
        client = redis.Redis(**ADDRESS, protocol=self.protocol, decode_responses=True, **options)
        self.addCleanup(client.close)
        return client

    def setUp(self):
        self.r = self.connect(client_name="test")
        self.r.flushall()

    def test_types(self):
        self.r.hset("user", mapping={"name": "ada", "visits": 2})
        self.r.zadd("ranking", {"a": 1.5, "b": float("inf")})
        self.r.sadd("friends", *range(1000))
        self.assertEqual(self.r.hgetall("user"), {"name": "ada", "visits": "2"})
        self.assertEqual(self.r.hexpire("user", 100, "name", "missing"), [1, -2])
        self.assertEqual([tuple(z) for z in self.r.zrange("ranking", 0, -1, withscores=True)], [("a", 1.5), ("b", float("inf"))])
        self.assertEqual(set(self.r.sscan_iter("friends")), {str(n) for n in range(1000)})
        self.assertEqual(self.r.sort("friends", start=0, num=2, desc=True), ["999", "998"])
        self.assertEqual(self.r.incrbyfloat("f", 0.1), 0.1)
        with self.assertRaisesRegex(redis.ResponseError, "^WRONGTYPE"):
            self.r.get("user")

    def test_replies_that_the_library_parses(self):
        self.r.set("k", "v", ex=100)
        info = self.r.info()
        self.assertEqual((info["redis_version"], info["role"], info["db0"]["expires"]), ("8.8.0", "master", 1))
        self.assertIn("test", [client["name"] for client in self.r.client_list()])
        self.assertEqual(self.r.client_info()["lib-name"], "redis-py")
        self.assertEqual(self.r.acl_getuser("default")["categories"], ["+@all"])
        self.assertEqual(self.r.command()["mset"]["step_count"], 2)
        self.assertEqual(self.r.memory_stats()["keys.count"], 1)

    def test_watch(self):
        with self.r.pipeline() as pipe:
            pipe.watch("k")
            self.connect().set("k", "theirs")
            pipe.multi()
            pipe.set("k", "ours")
            self.assertRaises(redis.WatchError, pipe.execute)
        self.assertEqual(self.r.pipeline().get("k").incr("n").execute(), ["theirs", 1])

    def test_lock(self):
        with self.r.lock("door", timeout=60) as lock:
            self.assertFalse(self.r.lock("door").acquire(blocking=False))
            lock.extend(60)
            self.assertGreater(self.r.ttl("door"), 60)
        self.assertFalse(self.r.exists("door"))

    def test_expiry_event(self):
        self.r.config_set("notify-keyspace-events", "Ex")
        with self.r.pubsub() as sub:
            sub.subscribe("__keyevent@0__:expired")
            self.assertEqual(sub.get_message(timeout=10)["type"], "subscribe")
            self.r.set("brief", "v", px=20)
            self.assertEqual(sub.get_message(timeout=10)["data"], "brief")

    def test_asyncio(self):
        async def handoff():
            async with redis.asyncio.Redis(**ADDRESS, protocol=self.protocol) as r:
                return await asyncio.gather(r.blpop("jobs", 10), r.rpush("jobs", "x"))

        self.assertEqual(list(asyncio.run(handoff())[0]), [b"jobs", b"x"])


class Resp3(Resp2):
    protocol = 3

    def test_client_side_cache(self):
        cached = self.connect(cache_config=CacheConfig())
        self.r.set("k", "old")
        self.assertEqual(cached.get("k"), "old")
        self.assertEqual(cached.get_cache().size, 1)
        self.r.set("k", "new")
        limit = time.monotonic() + 10
        while cached.get("k") != "new":
            self.assertLess(time.monotonic(), limit)
