// What must hold under every runner. Each passes its own functions.
const assert = require("node:assert/strict");
const { fork } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { join } = require("node:path");
const { setTimeout } = require("node:timers/promises");

const { connect } = require("./app.cjs");

/** Two files run this at once, and each waits until the other has written. On a shared server, one would lose. */
exports.collide = ({ test, afterAll }, me, other) => {
  const redis = connect();
  afterAll(() => redis.disconnect());

  test(`${me} has a server to itself`, async () => {
    await redis.set("owner", me);
    fs.writeFileSync(join(process.env.MEETING, me), "");
    while (!fs.existsSync(join(process.env.MEETING, other))) await setTimeout(5);
    assert.equal(await redis.get("owner"), me);
  });
};

exports.isolate = ({ describe, test, beforeAll, afterAll, afterEach, concurrently }, understudy) => {
  const redis = connect().on("error", () => {});
  afterAll(() => redis.disconnect());

  describe("each test", () => {
    beforeAll(async () => {
      assert.equal(await redis.dbsize(), 0);
      await redis.set("seeded", "1");
    });
    afterEach(() => redis.set("cleanup", "ran").catch(() => {}));

    for (const round of [1, 2]) {
      test(`has the seeded data, and nothing of the last test (${round})`, async () => {
        assert.equal((await redis.keys("*")).join(), "seeded");
        assert.equal(await redis.incr("seeded"), 2);
        const before = Date.now();
        const now = await understudy.now();
        assert.ok(before - 20 <= now && now <= Date.now() + 20, `the clock is ${now - before} ms off`);

        await redis.set("extra", "1");
        await understudy.advance(3_600_000);
        await understudy.inject({ error: "OOM", command: "incr" });
        await assert.rejects(redis.incr("seeded"), /OOM/);
        await setTimeout(100); // a clock that was rewound would show it in the next round
      });
    }
    test.skip("may be skipped", () => {});
    test("may lose its connections", () => redis.call("CLIENT", "KILL", "TYPE", "normal"));
    test("shares the server with a process that it forks", async () => {
      const child = fork(join(__dirname, "child.cjs"));
      const [[url]] = await Promise.all([once(child, "message"), once(child, "exit")]);
      assert.equal(url, understudy.url);
      assert.equal(await redis.exists("cleanup"), 0);
    });
  });

  describe("a test that ends in an outage", () => {
    test("begins one", () => understudy.outage());
    test("leaves a working server", async () => assert.equal(await redis.ping(), "PONG"));
  });

  concurrently("tests that overlap", (test) => {
    let finish;
    const finished = new Promise((resolve) => (finish = resolve));
    test("ends early", async () => {
      await understudy.awaitSubscribed("written", 1);
      finish();
    });
    test("keeps its data meanwhile", async () => {
      await redis.set("mine", "1");
      const subscriber = connect();
      await subscriber.subscribe("written");
      await finished;
      await setTimeout(100); // time for a wrong reset to come
      subscriber.disconnect();
      assert.equal(await redis.get("mine"), "1");
    });
  });
};

/** `timers` is `jest` or `vi`. */
exports.realTimeReturns = ({ test }, understudy, timers, install) => {
  const runsInRealTime = async () => {
    const first = await understudy.now();
    assert.ok(Math.abs(first - Date.now()) < 60_000, `the clock is at ${first}`);
    await setTimeout(5);
    assert.ok((await understudy.now()) > first, "the clock stands still");
  };

  test("a test leaves its fake timers installed", () => {
    install({ now: 1_000_000 });
    understudy.followTimers();
  });
  test("the next removes them", async () => {
    assert.equal(await understudy.now(), 1_000_000);
    timers.useRealTimers();
    await runsInRealTime();
  });
  test("and the third has the real time too", runsInRealTime);
};

exports.fakeTime = ({ test, afterEach, afterAll }, understudy, timers, install) => {
  const redis = connect().on("error", () => {});
  afterEach(() => timers.useRealTimers());
  afterAll(() => redis.disconnect());

  test("the clock follows every way of moving fake time", async () => {
    install({ now: 1_000_000 });
    understudy.followTimers();
    assert.equal(await understudy.now(), 1_000_000);
    let seen;
    globalThis.setTimeout(() => (seen = redis.time()), 5000);
    await timers.runOnlyPendingTimersAsync();
    assert.equal((await seen).join(), "1005,0");
    timers.advanceTimersByTime(1000);
    assert.equal((await redis.time()).join(), "1006,0");
    timers.setSystemTime(500);
    assert.equal(await understudy.now(), 500);

    await understudy.reset();
    assert.equal(await understudy.now(), 500);
    await understudy.outage();
    timers.advanceTimersByTime(1);
    assert.equal(await understudy.now(), 501);
  });

  test("and stops following with them", async () => {
    assert.ok((await understudy.now()) > 1e12);
    assert.throws(() => understudy.followTimers(), /useFakeTimers/);
  });

  test("the controls work with everything faked", async () => {
    timers.useFakeTimers();
    await understudy.setTime(new Date(0));
    await assert.rejects(understudy.awaitBlocked("nobody", 1, 1), /TIMEOUT/);
  });
};
