const { start, understudy } = require("understudy-db");

const { fakeTime, isolate, realTimeReturns } = require("../scenarios.cjs");

const concurrently = (name, define) => describe(name, () => define(test.concurrent));
isolate({ describe, test, beforeAll, afterAll, afterEach, concurrently }, understudy);
const install = (options) => jest.useFakeTimers({ ...options, doNotFake: ["nextTick", "setImmediate"] });
describe("fake time", () => fakeTime(globalThis, understudy, jest, install));
describe("after fake time", () => realTimeReturns(globalThis, understudy, jest, install));

test("replies and errors belong to the sandbox, where start works too", async () => {
  expect(await understudy.unsupported()).toStrictEqual([]);
  await expect(understudy.restore("none")).rejects.toBeInstanceOf(Error);
  jest.useFakeTimers();
  const other = await start();
  expect(other.port).not.toBe(understudy.port);
  await other.stop();
});
