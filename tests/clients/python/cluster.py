"""redis-py's RedisCluster, while a slot moves and its shard fails over."""
import os
import unittest

import redis

ADDRESS = {"host": "127.0.0.1", "port": int(os.environ["PORT"])}
if "CA_FILE" in os.environ:
    ADDRESS.update(ssl=True, ssl_ca_certs=os.environ["CA_FILE"])


class Cluster(unittest.TestCase):
    def test_a_count_survives(self):
        control = self.enterContext(redis.Redis(**ADDRESS))
        clients = [self.enterContext(redis.RedisCluster(**ADDRESS, protocol=p, decode_responses=True)) for p in (2, 3)]
        for r in clients:
            values = {f"key{i}": str(i) for i in range(100)}
            r.mset_nonatomic(values)
            self.assertEqual(r.mget_nonatomic(list(values)), list(values.values()))
            self.assertEqual(set(r.scan_iter("key*")), set(values))
            self.assertEqual(r.pipeline().get("key1").get("key2").execute(), ["1", "2"])
            self.assertEqual(len(r.cluster_nodes()), 6)

        primary, replica = (clients[0].get_node_from_key("a", replica=r).port for r in (False, True))
        steps = [
            [("MOVE", 3300, primary, "HALFWAY")],
            [("MOVE", 3300, primary, "HALFWAY", "b")],
            [("MOVE", 3300, primary)],
            [("FAILOVER", primary)],
            [("STOP", replica), ("FAILOVER", replica)],
        ]
        count = clients[0].incr("b")
        for step in steps:
            for words in step:
                control.execute_command("TEST", "CLUSTER", *words)
            for r in clients:
                count += 1
                self.assertEqual(r.incr("b"), count, step)

    def test_a_fault_strikes_once(self):
        self.enterContext(redis.Redis(**ADDRESS)).execute_command("TEST", "RESET")  # for any node that is stopped
        r = self.enterContext(redis.RedisCluster(**ADDRESS))
        for i in range(30):
            asked = r.get_nodes() if i % 2 else r.get_random_node()
            r.execute_command("TEST", "FAULT", "ERROR", "boom", "COMMAND", "get", "COUNT", 1, target_nodes=asked)
            with self.assertRaisesRegex(redis.ResponseError, "boom"):
                r.get(f"key{i}")
            r.get(f"key{i + 1}")


if __name__ == "__main__":
    unittest.main()
