import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";

import { understudy } from "understudy-db";

import { isolate } from "../scenarios.cjs";

const concurrently = (name, define) => describe(name, { concurrency: true }, () => define(test));
isolate({ describe, test, beforeAll: before, afterAll: after, afterEach, concurrently }, understudy);

const moved = async () => (await understudy.now()) < 1e12;

test("subtests share their parent's state", async (t) => {
  await understudy.setTime(1);
  await t.test("first", () => {});
  await t.test("second", async () => assert.ok(await moved()));
  t.after(() => understudy.setTime(2));
});

describe("a hook that throws", () => {
  afterEach(() => assert.fail("on purpose"));
  test("fails its test", { todo: true }, async () => {
    assert.ok(!(await moved()));
    await understudy.setTime(1);
  });
});

test("does not stop the resets", async () => assert.ok(!(await moved())));
