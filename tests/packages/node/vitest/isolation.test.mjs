import { understudy } from "understudy-db";
import * as runner from "vitest";

import { fakeTime, isolate } from "../scenarios.cjs";

const { describe, expect, test, vi } = runner;

isolate({ ...runner, concurrently: (name, define) => describe(name, () => define(test.concurrent)) }, understudy);
describe("fake time", () => fakeTime(runner, understudy, vi, (options) => vi.useFakeTimers(options)));

let attempts = 0;
test("a retry starts afresh", { retry: 1 }, async () => {
  expect(await understudy.now()).toBeGreaterThan(1e12);
  await understudy.setTime(1);
  expect(++attempts).toBe(2);
});
