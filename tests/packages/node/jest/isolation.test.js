const { start, understudy } = require("understudy-db");

const { fakeTime, isolate } = require("../scenarios.cjs");

const concurrently = (name, define) => describe(name, () => define(test.concurrent));
isolate({ describe, test, beforeAll, afterAll, afterEach, concurrently }, understudy);
describe("fake time", () => {
  fakeTime(globalThis, understudy, jest, (options) => jest.useFakeTimers({ ...options, doNotFake: ["nextTick", "setImmediate"] }));
});

test("replies and errors belong to the sandbox, where start works too", async () => {
  expect(await understudy.unsupported()).toStrictEqual([]);
  await expect(understudy.restore("none")).rejects.toBeInstanceOf(Error);
  jest.useFakeTimers();
  const other = await start();
  expect(other.port).not.toBe(understudy.port);
  await other.stop();
});
