import type { Circus } from "@jest/types";
import { TestEnvironment } from "jest-environment-node";

import { beginFile, linkKey, type TestFile, workerLink } from "./runner.js";

/** For `testEnvironment: "understudy-db/jest"`. */
export default class UnderstudyEnvironment extends TestEnvironment {
  #file?: TestFile;
  #toldOfStarts = false;

  override async setup(): Promise<void> {
    await super.setup();
    this.#file = await beginFile();
    // The sandbox has a copy of `process`.
    Object.assign(this.global.process, { [linkKey]: workerLink() });
    Object.assign(this.global.process.env, workerLink().env);
  }

  async handleTestEvent(event: Circus.Event): Promise<void> {
    // A skipped test has a test_start too, but neither of these.
    if (event.name === "test_started") {
      this.#toldOfStarts = true;
      await this.#file?.beginTest();
    }
    if (event.name !== "test_done") return;
    if (!this.#toldOfStarts) throw new Error("understudy-db/jest needs Jest 29.6 or later, or it cannot undo tests");
    const notes = await this.#file?.endTest(event.test.name, event.test.errors.length > 0);
    for (const note of notes ?? []) this.global.console.warn(note);
  }
}
