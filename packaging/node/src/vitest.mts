// For `setupFiles: ["understudy-db/vitest"]`.
import { beforeEach } from "vitest";

import { beginFile } from "./runner.js";

const file = await beginFile();

beforeEach(async ({ task, onTestFinished }) => {
  // These run after afterEach, and the first that was registered runs last.
  onTestFinished(async () => {
    for (const note of await file.endTest(task.name, task.result?.state === "fail")) console.warn(note);
  });
  await file.beginTest();
});
