import unittest

import redis
import understudy_db


class Isolated(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(understudy_db.start())
        cls.client = cls.enterClassContext(redis.Redis.from_url(cls.server.url))

    def setUp(self):
        self.enterContext(self.server.isolated(self))

    def test_a_pass(self):
        self.client.set("red-herring", 1)
        self.server.inject(error="OOM", command="lpush")

    def test_a_skip(self):
        self.skipTest("no trace is wanted")

    def test_on_purpose(self):
        self.client.set("the-clue", 1)
        with self.subTest():
            self.fail()


class Block(unittest.TestCase):
    def test_on_purpose(self):
        with understudy_db.start() as server, server.isolated(), redis.Redis.from_url(server.url) as client:
            client.set("the-clue", 1)
            self.fail()
