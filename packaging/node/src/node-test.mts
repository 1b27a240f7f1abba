// For `node --import understudy-db/node-test --test`.
import { afterEach, beforeEach, type TestContext } from "node:test";

import { beginFile } from "./runner.js";

// A process or thread that a test starts inherits the --import, and must keep to the test's server.
if (!process.env.UNDERSTUDY_IN_TEST) {
  process.env.UNDERSTUDY_IN_TEST = "yes";
  const file = await beginFile();
  const running = new Set<AbortSignal>();

  const end = async (t: TestContext & { error?: Error }): Promise<void> => {
    if (!running.delete(t.signal)) return;
    for (const note of await file.endTest(t.name, Boolean(t.error))) console.warn(note);
  };

  beforeEach((t) => {
    running.add(t.signal);
    // A hook that throws keeps later ones from running, but the signal always comes.
    t.signal.addEventListener("abort", () => void end(t as TestContext));
    return file.beginTest();
  });
  // Registered this late, it runs after the test's own clean-up.
  afterEach((t) => (t as TestContext).after(() => end(t as TestContext)));
}
