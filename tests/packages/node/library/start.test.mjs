import assert from "node:assert/strict";
import { once } from "node:events";
import { createConnection } from "node:net";
import { test } from "node:test";

import Redis from "ioredis";
import { start, startCluster, startSentinel, understudy } from "understudy-db";

async function begin(t, starting, connect = (server) => new Redis(server.url)) {
  const server = await starting;
  const redis = connect(server).on("error", () => {});
  t.after(() => (redis.disconnect(), server.stop()));
  return [server, redis];
}

test("the clock and snapshots", async (t) => {
  const [server, redis] = await begin(t, start());
  await server.freeze();
  await server.setTime(new Date(5000));
  await redis.set("clé", "x", "PX", 10);
  await server.snapshot("é");
  await server.advance(10);
  assert.equal(await server.now(), 5010);
  assert.equal(await redis.get("clé"), null);
  await server.restore("é");
  assert.match(await server.show("cl*"), /x/);
  await server.resume();
  while ((await server.now()) === 5000);
  await server.reset();
  assert.equal(await redis.dbsize(), 0);
});

test("faults", async (t) => {
  const [server, redis] = await begin(t, start());
  await server.inject({ error: "READONLY", command: ["del", "@string"], key: "k*", count: 2, rate: 1, client: undefined });
  await assert.rejects(redis.del("k"), /READONLY/);
  assert.equal(await redis.set("other", "v"), "OK");
  await assert.rejects(redis.set("k", "v"), /READONLY/);
  await server.inject({ dropReply: true, command: "incr", count: 1 });
  assert.equal(await redis.incr("n"), 2);
  await server.inject({ hang: true, command: "get" });
  const held = redis.get("n");
  await server.clearFaults();
  assert.equal(await held, "2");
  await assert.rejects(server.inject({ error: "OOM", comand: "get" }), /COMAND/);
  await assert.rejects(server.inject({ error: "OOM", command: [] }), /empty/);
});

test("waits, outages and restarts, behind a password", async (t) => {
  const [server, redis] = await begin(t, start({ config: { requirepass: "a b@c:%", shuffle: true } }));
  const blocked = server.awaitBlocked("jobs");
  await server.freeze(); // a wait holds up no other control
  const job = redis.blpop("jobs", 1000);
  await blocked;
  await server.advance(1_000_000);
  assert.equal(await job, null);

  await redis.set("k", "v".repeat(100_000));
  await server.outage();
  await assert.rejects(once(createConnection(server.port, server.host), "connect"), /ECONNREFUSED/);
  await server.endOutage();
  await server.restart();
  assert.equal(await redis.exists("k"), 1);
  await server.restart({ keepData: false });
  assert.doesNotMatch(await server.show(), /vvv/);
  await assert.rejects(redis.call("NO-SUCH"));
  assert.match((await server.unsupported()).join(), /no-such/i);
});

test("a cluster", async (t) => {
  const [cluster, redis] = await begin(t, startCluster({ shards: 2, replicas: 1 }), ({ url }) => new Redis.Cluster([url]));
  const [first, second, replica] = await cluster.ports();
  assert.equal(cluster.env.REDIS_CLUSTER_NODES.split(",").length, 4);
  await redis.set("b", "moved"); // slot 3300, of the first shard
  await cluster.moveSlot(3300, second);
  assert.match(await cluster.node(second).show(), /moved/);
  assert.doesNotMatch(await cluster.node(first).show(), /moved/);

  await cluster.stopNode(first);
  await cluster.failover(first);
  await cluster.startNode(first);
  const promoted = new Redis(replica, cluster.host);
  t.after(() => promoted.disconnect());
  assert.equal((await promoted.role())[0], "master");
  await cluster.outage();
  await cluster.reset();
});

test("Sentinel", async (t) => {
  const connect = ({ host, port }) => new Redis({ sentinels: [{ host, port }], name: "main" });
  const [sentinel, redis] = await begin(t, startSentinel({ masterName: "main" }), connect);
  const [, , [[, replicaPort]]] = await redis.role();
  const replica = new Redis(Number(replicaPort), sentinel.host).on("error", () => {});
  t.after(() => replica.disconnect());
  await sentinel.holdReplication();
  await redis.set("k", "v");
  assert.equal(await replica.get("k"), null);
  await sentinel.releaseReplication();
  assert.equal(await replica.get("k"), "v");
  await sentinel.failover();
  assert.equal((await replica.role())[0], "master");
});

test("mistakes are explained", async () => {
  await assert.rejects(start({ config: { "no-such-directive": 1 } }), /no-such-directive/);
  await assert.rejects(understudy.reset(), /testEnvironment/);
  const server = await start();
  await server.stop();
  await server.stop();
  await assert.rejects(server.reset(), /stopped/);
});
