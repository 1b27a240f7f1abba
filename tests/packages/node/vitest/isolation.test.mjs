import { understudy } from "understudy-db";
import * as runner from "vitest";

import { fakeTime, isolate, realTimeReturns } from "../scenarios.cjs";

const { describe, expect, test, vi } = runner;

isolate({ ...runner, concurrently: (name, define) => describe(name, () => define(test.concurrent)) }, understudy);
const install = (options) => vi.useFakeTimers(options);
describe("fake time", () => fakeTime(runner, understudy, vi, install));
describe("after fake time", () => realTimeReturns(runner, understudy, vi, install));

let attempts = 0;
test("a retry starts afresh", { retry: 1 }, async () => {
  expect(await understudy.now()).toBeGreaterThan(1e12);
  await understudy.setTime(1);
  expect(++attempts).toBe(2);
});
