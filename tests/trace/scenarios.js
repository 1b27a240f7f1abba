// Small programs that go wrong, each run by `understudy run --trace`. Usage: node scenarios.js NAME
import { once } from 'node:events';
import { Queue, Worker } from 'bullmq';
import Redis from 'ioredis';

const connection = { host: process.env.REDIS_HOST, port: Number(process.env.REDIS_PORT) };
const opened = [];

async function connect(connectionName, db = 0) {
  const client = new Redis({ ...connection, connectionName, db });
  opened.push(client);
  await once(client, 'ready');
  return client;
}

const scenarios = {
  // Two services each read a balance and write it back, and one withdrawal is lost.
  async 'lost-update'() {
    const [test, checkout, billing, mailer] = [await connect('test'), await connect('checkout'), await connect('billing'), await connect('mailer')];
    await test.set('balance', 100);
    await test.hset('user:7', 'name', 'Ann', 'plan', 'pro');
    const receipt = mailer.blpop('receipts', 0);
    await test.call('TEST', 'AWAIT', 'BLOCKED', 'receipts', 1);
    const seenByCheckout = await checkout.get('balance');
    const seenByBilling = await billing.get('balance');
    await checkout.set('balance', seenByCheckout - 30);
    await billing.set('balance', seenByBilling - 10);
    await billing.rpush('receipts', '{"user":7,"charged":10}');
    await receipt;
    await test.get('balance');
  },

  // The worker takes the first job. The second goes to a queue whose name is slightly wrong.
  async 'untaken-job'() {
    const [api, worker, test] = [await connect('api'), await connect('worker'), await connect('test')];
    const blocked = () => test.call('TEST', 'AWAIT', 'BLOCKED', 'jobs:email', 1);
    const first = worker.brpop('jobs:email', 0);
    await blocked();
    await api.lpush('jobs:email', '{"template":"welcome","to":"ann@example.com"}');
    await first;
    await worker.incr('sent');
    worker.brpop('jobs:email', 0).catch(() => {});
    await blocked();
    await api.lpush('jobs:emails', '{"template":"reset","to":"bob@example.com"}');
    await test.get('sent');
  },

  // A job fails once, waits, and succeeds at its second attempt.
  async 'bullmq-retry'() {
    const queue = new Queue('mail', { connection });
    const worker = new Worker('mail', async (job) => {
      if (job.attemptsMade === 0) throw new Error('SMTP timed out');
      return 'sent';
    }, { connection, name: 'sender' });
    await (await connect('test')).call('TEST', 'AWAIT', 'BLOCKED', 'bull:mail:marker', 1);
    const completed = once(worker, 'completed');
    await queue.add('welcome', { to: 'ann@example.com' }, { attempts: 2, backoff: { type: 'fixed', delay: 200 } });
    await completed;
    await Promise.all([worker.close(), queue.close()]);
  },

  async 'hostile-keys'() {
    const client = await connect('<i>name</i>');
    const markup = '</script><img src=x onerror="document.title=1"><!--';
    for (const key of [markup, '__proto__', 'a*b', 'aXb', '{data}', '', 'é✓', '\u202eevil', 'line\nbreak', '\\xff', Buffer.from([0xff, 0, 0xfe])]) await client.set(key, markup);
    await client.hset('hash', markup, Buffer.from([0xc3, 0x28]));
    await client.xadd('stream', '1-1', markup, markup);
    await client.call('JSON.SET', 'json', '$', `{"big":9007199254740993,${JSON.stringify(markup)}:[]}`);
    await client.call('<b>unknown</b>').catch(() => {});
  },

  async 'every-kind'() {
    const [app, listener, other] = [await connect('app'), await connect('listener'), await connect('other', 3)];
    await listener.subscribe('news');
    await app.call('TEST', 'CLOCK', 'FREEZE');
    await app.pipeline().set('session', 'ann', 'EX', 60).sadd('tags', 'red', 'blue').zadd('scores', 1.5, 'ann').rpush('list', 'a', 'b')
      .xadd('orders', '1-1', 'item', 'tea').xgroup('CREATE', 'orders', 'packers', 0).xreadgroup('GROUP', 'packers', 'p1', 'STREAMS', 'orders', '>')
      .call('JSON.SET', 'user', '$', '{"name":"Ann","roles":["admin"]}').publish('news', 'hello').publish('nowhere', 'hello').exec();
    await app.call('TEST', 'CLOCK', 'ADVANCE', 61_000);
    await app.watch('list');
    await other.set('elsewhere', 1, 'EX', 90);
    const rival = await connect('rival');
    await rival.lpop('list');
    await app.multi().del('list').exec();
    // This is no lost update, since it reads again before it writes.
    await app.get('stock');
    await rival.set('stock', 5);
    await app.pipeline().get('stock').set('stock', 4).set('stock', 3).exec();
    await app.call('TEST', 'FAULT', 'DROP', 'COMMAND', 'getdel');
    await app.call('TEST', 'FAULT', 'ERROR', 'OOM', 'COMMAND', 'set', 'COUNT', 1);
    await app.set('cache', 'v').catch(() => {});
    await app.eval("return redis.call('INCR', KEYS[1])", 1, 'tags').catch(() => {});
    await app.get('session');
  },

  async 'many-events'() {
    const clients = [];
    for (let i = 0; i < 20; i++) clients.push(await connect(`load-${i}`));
    for (let batch = 0; batch < 1000; batch++) {
      const pipeline = clients[batch % clients.length].pipeline();
      for (let i = 0; i < 50; i++) pipeline.set(`key:${batch}:${i}`, `value ${i}`).get(`key:${batch}:${i}`);
      if (batch === 500) pipeline.lpush('key:500:0', 'needle');
      await pipeline.exec();
    }
  },
};

await scenarios[process.argv[2]]();
for (const client of opened) client.disconnect();
