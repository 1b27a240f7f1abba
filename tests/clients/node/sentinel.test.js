// ioredis finds the primary through the sentinel, and again after each failover.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Redis } from 'ioredis';

const sentinel = { host: '127.0.0.1', port: Number(process.env.PORT) };

for (const failoverDetector of [false, true]) {
  test(`failoverDetector: ${failoverDetector}`, { timeout: 30_000 }, async (t) => {
    const open = (options) => {
      const client = new Redis(options);
      t.after(() => client.disconnect());
      return client;
    };
    const options = { sentinels: [sentinel], name: 'mymaster' };
    const admin = open(sentinel);
    const writer = open({ ...options, failoverDetector });
    const key = `count:${failoverDetector}`;
    for (let n = 1; n <= 3; n++) {
      assert.equal(await writer.incr(key), n);
      const before = await admin.call('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', 'mymaster');
      await admin.call('SENTINEL', 'FAILOVER', 'mymaster');
      assert.notDeepEqual(await admin.call('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', 'mymaster'), before);
    }
    const reader = open({ ...options, role: 'slave' });
    assert.equal(await reader.get(key), '3');
    await assert.rejects(reader.incr(key), /READONLY/);
  });
}
