// BullMQ does nearly all its work in Lua scripts, over lists, sorted sets, hashes and streams.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { FlowProducer, Queue, QueueEvents, UnrecoverableError, Worker } from 'bullmq';

const connection = { host: '127.0.0.1', port: Number(process.env.PORT) };

// scenario runs a test with a queue of its own, and closes all that the test opened.
function scenario(name, body) {
  test(name, { timeout: 30_000 }, async () => {
    const opened = [];
    const keep = (thing) => (opened.push(thing), thing);
    const queue = keep(new Queue(name, { connection }));
    const events = keep(new QueueEvents(name, { connection, lastEventId: '0' }));
    const work = (processor, options) => keep(new Worker(name, processor, { connection, ...options }));
    const finished = (jobs) => Promise.all(jobs.map((job) => job.waitUntilFinished(events)));
    try {
      await body({ name, queue, events, work, finished, keep });
    } finally {
      await Promise.all(opened.map((thing) => thing.close()));
    }
  });
}

scenario('many jobs run once each', async ({ queue, work, finished }) => {
  queue.setMaxListeners(0);
  const numbers = Array.from({ length: 300 }, (_, n) => n);
  let runs = 0;
  for (let i = 0; i < 2; i++) work(async (job) => (runs++, { double: job.data.n * 2 }), { concurrency: 8 });
  const jobs = await queue.addBulk(numbers.map((n) => ({ name: 'double', data: { n } })));
  assert.deepEqual(await finished(jobs), numbers.map((n) => ({ double: n * 2 })));
  assert.equal(runs, 300);
  assert.deepEqual(await queue.getJobCounts('completed', 'active', 'failed'), { completed: 300, active: 0, failed: 0 });
  assert.equal((await queue.getWorkers()).length, 2);
  assert.equal((await queue.clean(0, 100, 'completed')).length, 100);
  await queue.obliterate();
  assert.equal(await queue.getCompletedCount(), 0);
});

scenario('delayed jobs wait their turn', async ({ queue, work, finished }) => {
  const jobs = [await queue.add('late', {}, { delay: 1500 }), await queue.add('soon', {}, { delay: 200 })];
  const promoted = await queue.add('promoted', {}, { delay: 3_600_000 });
  assert.equal(await queue.getDelayedCount(), 3);
  await promoted.promote();
  const order = [];
  work(async (job) => (order.push(job.name), Date.now() - job.timestamp));
  const [late, soon] = await finished(jobs);
  assert.ok(late >= 1500 && soon >= 200, `ran after ${late} and ${soon} ms`);
  assert.deepEqual(order, ['promoted', 'soon', 'late']);
});

// The largest priority gives scores near 2^53, where a lost digit would reorder the jobs.
scenario('priorities order jobs', async ({ queue, work, finished }) => {
  const priorities = { f: 2097151, c: 5, g: 2097151, b: 1, d: 5, a: 0, h: 2097151, e: 5 };
  const jobs = [];
  for (const [name, priority] of Object.entries(priorities)) jobs.push(await queue.add(name, {}, { priority }));
  let order = '';
  work(async (job) => void (order += job.name));
  await finished(jobs);
  assert.equal(order, 'abcdefgh');
});

scenario('failed jobs are retried', async ({ queue, work, finished }) => {
  work(async (job) => {
    if (job.name === 'hopeless') throw new UnrecoverableError('never');
    if (job.attemptsMade < 2) throw new Error('not yet');
    await job.log('third time');
    return job.attemptsMade;
  });
  const options = { attempts: 3, backoff: { type: 'exponential', delay: 20 } };
  const flaky = await queue.add('flaky', {}, options);
  assert.deepEqual(await finished([flaky]), [2]);
  assert.deepEqual((await queue.getJobLogs(flaky.id)).logs, ['third time']);
  await assert.rejects(finished([await queue.add('hopeless', {}, options)]), /never/);
  assert.deepEqual((await queue.getFailed()).map((job) => [job.name, job.attemptsMade]), [['hopeless', 1]]);
});

scenario('a parent runs after its children', async ({ name, work, finished, keep }) => {
  const node = (n, ...children) => ({ name: 'sum', queueName: name, data: { n }, children });
  const tree = await keep(new FlowProducer({ connection })).add(node(1, node(10, node(100), node(1000)), node(10000)));
  assert.equal(await tree.job.getState(), 'waiting-children');
  work(async (job) => Object.values(await job.getChildrenValues()).reduce((a, b) => a + b, job.data.n));
  assert.deepEqual(await finished([tree.job]), [11111]);
});

scenario('a stalled job goes to another worker', async ({ queue, work, finished }) => {
  const job = await queue.add('dropped', {});
  const options = { lockDuration: 200, stalledInterval: 100 };
  assert.equal((await work(null, options).getNextJob('token')).id, job.id);
  work(async () => 'rescued', { stalledInterval: 100 });
  assert.deepEqual(await finished([job]), ['rescued']);
});

scenario('duplicates are dropped and a paused queue holds jobs', async ({ queue, work, finished }) => {
  await queue.pause();
  const add = () => queue.add('once', {}, { deduplication: { id: 'same' } });
  const [first, second] = [await add(), await add()];
  assert.equal(second.id, first.id);
  await work(async () => 'done').waitUntilReady();
  assert.equal(await first.isCompleted(), false);
  await queue.resume();
  assert.deepEqual(await finished([first]), ['done']);
});

scenario('a scheduler repeats under a rate limit', async ({ queue, work }) => {
  await queue.upsertJobScheduler('tick', { every: 100 });
  const worker = work(async () => {}, { limiter: { max: 1, duration: 50 } });
  const ids = new Set();
  while (ids.size < 3) ids.add((await once(worker, 'completed'))[0].id);
  assert.equal(await queue.removeJobScheduler('tick'), true);
});
