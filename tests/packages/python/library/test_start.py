import os
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
import redis
import understudy_db
from freezegun import freeze_time
from redis.backoff import NoBackoff
from redis.retry import Retry


def connect(server):
    return redis.Redis.from_url(server.url, decode_responses=True, retry=Retry(NoBackoff(), 0))


def test_the_clock_and_snapshots(understudy):
    client = connect(understudy)
    understudy.freeze()
    understudy.set_time(datetime.fromtimestamp(5, UTC))
    client.set("clé", "x", px=10)
    understudy.snapshot("é")
    understudy.advance(timedelta(milliseconds=10))
    assert understudy.now() == 5.01
    assert client.get("clé") is None
    understudy.restore("é")
    assert "x" in understudy.show("cl*")
    understudy.resume()
    while understudy.now() == 5:
        pass
    understudy.reset()
    assert client.dbsize() == 0


def test_isolated_blocks_nest(understudy):
    client = connect(understudy)
    with understudy.isolated():
        client.set("outer", 1)
        with understudy.isolated():
            client.set("inner", 1)
        assert client.keys() == ["outer"]
    assert client.keys() == []


def test_freezegun(understudy):
    with freeze_time("2030-01-01", tz_offset=3) as frozen:
        understudy.follow(frozen)
        understudy.snapshot("before")
        for move in [frozen.tick, lambda: frozen.tick(delta=1.5), lambda: frozen.tick(timedelta(days=1)), lambda: frozen.move_to("2001")]:
            move()
            assert understudy.now() == time.time()
        for undo in [understudy.reset, lambda: understudy.restore("before")]:
            undo()
            assert understudy.now() == time.time()
    with freeze_time("2030-01-01", tick=True) as ticking, pytest.raises(TypeError, match="without tick"):
        understudy.follow(ticking)


def test_faults(understudy):
    client = connect(understudy)
    understudy.inject(error="READONLY", command=["del", "@string"], key="k*", count=2, rate=1)
    assert client.set("other", "v")
    for command in [client.delete, client.incr]:
        with pytest.raises(redis.ReadOnlyError):
            command("k")
    understudy.inject(drop_reply=True, command="incrby")
    with pytest.raises(redis.ConnectionError):
        client.incr("n")
    understudy.clear_faults()
    assert client.incr("n") == 2
    with pytest.raises(understudy_db.Error, match="needs an action"):
        understudy.inject(command="get")


def test_waits_outages_and_restarts_behind_a_password():
    with understudy_db.start({"requirepass": "a b@c:%", "shuffle": True}) as server:
        assert os.environ["REDIS_URL"] == server.url
        client = connect(server)
        worker = threading.Thread(target=client.blpop, args=["jobs"])
        worker.start()
        server.await_blocked("jobs")
        client.rpush("jobs", "x")
        worker.join()
        with pytest.raises(understudy_db.Error, match="TIMEOUT"):
            server.await_subscribed("news", timeout=0.001)

        client.set("k", "value")
        server.outage()
        with pytest.raises(redis.ConnectionError):
            client.ping()
        server.end_outage()
        server.restart()
        assert "value" in server.show()
        server.restart(keep_data=False)
        assert "value" not in server.show()
        with pytest.raises(redis.ResponseError):
            connect(server).execute_command("NO-SUCH")
        assert [name.lower() for name in server.unsupported()] == ["no-such"]
    assert "REDIS_URL" not in os.environ


def test_a_cluster():
    with understudy_db.start_cluster(shards=2, replicas=1) as cluster:
        first, second, replica, _ = cluster.ports()
        redis.RedisCluster.from_url(cluster.url).set("b", "moved")  # slot 3300, of the first shard
        cluster.move_slot(3300, second)
        assert "moved" in cluster.node(second).show()
        assert "moved" not in cluster.node(first).show()
        cluster.stop_node(first)
        cluster.failover(first)
        cluster.start_node(first)
        assert redis.Redis(cluster.host, replica).role()[0] == b"master"


def test_sentinel():
    with understudy_db.start_sentinel(master_name="main") as group:
        sentinel = redis.Sentinel([(group.host, group.port)])
        [replica] = sentinel.discover_slaves("main")
        group.hold_replication()
        sentinel.master_for("main").set("k", "v")
        assert redis.Redis(*replica).get("k") is None
        group.release_replication()
        assert redis.Redis(*replica).get("k") == b"v"
        group.failover()
        assert sentinel.discover_master("main") == replica


def test_mistakes_are_explained():
    with pytest.raises(understudy_db.Error, match="no-such-directive"):
        understudy_db.start({"no-such-directive": 1})
    with understudy_db.start() as server:
        server.stop()
        with pytest.raises(understudy_db.Error, match="stopped"):
            server.reset()
