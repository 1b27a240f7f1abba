// Adds JOBS jobs one by one while a BullMQ worker runs them, on the server at PORT. tests/race/queues times it.
import assert from 'node:assert/strict';
import { Queue, Worker } from 'bullmq';

const connection = { host: '127.0.0.1', port: Number(process.env.PORT) };
const jobs = Number(process.env.JOBS);

const queue = new Queue('email', { connection });
const worker = new Worker('email', async (job) => ({ sent: job.data.to }), { connection, concurrency: 10 });
const finished = new Promise((resolve, reject) => {
  let left = jobs;
  worker.on('completed', () => --left || resolve());
  worker.on('failed', (_, error) => reject(error));
});
for (let n = 0; n < jobs; n++) await queue.add('welcome', { to: `user${n}@example.com`, template: 'welcome', n });
await finished;
assert.equal(await queue.getCompletedCount(), jobs);
await Promise.all([worker.close(), queue.close()]);
