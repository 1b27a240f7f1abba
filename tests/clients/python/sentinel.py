"""redis-py finds the primary through the sentinel, and again after each failover."""
import os
import unittest

import redis
from redis.sentinel import Sentinel


class Resp2(unittest.TestCase):
    protocol = 2

    def test_failovers(self):
        sentinel = Sentinel([("127.0.0.1", int(os.environ["PORT"]))], protocol=self.protocol)
        writer, reader = sentinel.master_for("mymaster"), sentinel.slave_for("mymaster")
        key = f"count:{self.protocol}"
        for n in 1, 2, 3:
            self.assertEqual(writer.incr(key), n)
            before = sentinel.discover_master("mymaster")
            sentinel.sentinel_failover("mymaster")
            self.assertIn(before, sentinel.discover_slaves("mymaster"))
        self.assertEqual(reader.get(key), b"3")
        self.assertRaises(redis.ReadOnlyError, reader.incr, key)


class Resp3(Resp2):
    protocol = 3


unittest.main()
