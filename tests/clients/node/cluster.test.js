// ioredis's Cluster, and BullMQ on top of it, while a slot moves and its shard fails over.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { Queue, Worker } from 'bullmq';
import { Cluster, Redis } from 'ioredis';

const first = Number(process.env.PORT);
const tls = process.env.CA_FILE ? { ca: readFileSync(process.env.CA_FILE) } : undefined;
const connect = () => new Cluster([{ host: '127.0.0.1', port: first }], { redisOptions: { maxRetriesPerRequest: null, tls } });

test('BullMQ runs a job', { timeout: 30_000 }, async (t) => {
  const connection = connect();
  const queue = new Queue('{jobs}', { connection });
  const worker = new Worker('{jobs}', async (job) => job.data.n * 2, { connection });
  t.after(async () => (await worker.close(), await queue.close(), connection.disconnect()));
  const completed = once(worker, 'completed');
  await queue.add('double', { n: 21 });
  assert.equal((await completed)[1], 42);
});

test('a fault strikes once, whether it is sent to any node or to all', { timeout: 30_000 }, async (t) => {
  const cluster = connect();
  t.after(() => cluster.disconnect());
  await once(cluster, 'ready');
  for (let i = 0; i < 30; i++) {
    const asked = i % 2 ? cluster.nodes() : [cluster];
    await Promise.all(asked.map((node) => node.call('TEST', 'FAULT', 'ERROR', 'boom', 'COMMAND', 'get', 'COUNT', 1)));
    await assert.rejects(cluster.get(`key${i}`), /boom/);
    await cluster.get(`key${i + 1}`);
  }
});

test('a count survives a move and failovers', { timeout: 30_000 }, async (t) => {
  const cluster = connect();
  const control = new Redis(first, '127.0.0.1', { tls });
  t.after(() => (cluster.disconnect(), control.disconnect()));
  const keys = Array.from({ length: 100 }, (_, i) => `key${i}`);
  assert.deepEqual(await Promise.all(keys.map((key) => cluster.incr(key))), keys.map(() => 1));

  const [, , [, primary], [, replica]] = (await control.cluster('SLOTS')).at(-1);
  const steps = [
    [['MOVE', 3300, primary, 'HALFWAY']],
    [['MOVE', 3300, primary, 'HALFWAY', 'b']],
    [['MOVE', 3300, primary]],
    [['FAILOVER', primary]],
    [['STOP', replica], ['FAILOVER', replica]],
  ];
  let count = await cluster.incr('b');
  for (const step of steps) {
    for (const words of step) await control.call('TEST', 'CLUSTER', ...words);
    assert.equal(await cluster.incr('b'), ++count);
  }
});
