// Under any of the three runners, one test fails and one injects a fault in vain.
const assert = require("node:assert/strict");

const { understudy } = require("understudy-db");

const { connect } = require("../app.cjs");

const test = globalThis.test ?? require("node:test").test;

async function write(key) {
  const redis = connect();
  await redis.set(key, "1");
  redis.disconnect();
}

test("passes", async () => {
  await write("red-herring");
  await understudy.inject({ error: "OOM", command: "lpush" });
});

test("fails: ../on purpose", async () => {
  await write("the-clue");
  await understudy.outage();
  assert.fail();
});
