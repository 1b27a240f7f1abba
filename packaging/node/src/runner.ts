// What the set-ups for Jest, Vitest and node:test share.
import { launch, type Link } from "./link.js";
import { Server } from "./server.js";
import { returnToRealTime } from "./timers.js";

/** Runners load modules afresh for each test file, so the worker's server is kept on `process`. */
export const linkKey = Symbol.for("understudy-db");
const holder = process as { [linkKey]?: Link };

const seeded = "understudy-db:seeded";

export function workerLink(): Link {
  const link = holder[linkKey];
  if (!link) {
    throw new Error(`This worker has no server. Call start(), or configure the test runner:
  Jest       testEnvironment: "understudy-db/jest"
  Vitest     setupFiles: ["understudy-db/vitest"]
  node:test  node --import understudy-db/node-test --test`);
  }
  return link;
}

/** Gives a test file the worker's server, as it started, and sets REDIS_URL and its kin. */
export async function beginFile(): Promise<TestFile> {
  const args = process.env.UNDERSTUDY_ARGS?.match(/\S+/g) ?? [];
  const link = (holder[linkKey] ??= await launch(/^(run|cluster|sentinel)$/.test(args[0] ?? "") ? args : ["run", ...args]));
  delete link.realign;
  Object.assign(process.env, link.env);
  await new Server(() => link).reset();
  return new TestFile(link);
}

/**
 * Undoes each test, and keeps the data that was written outside tests, as by beforeAll.
 * Tests that overlap, being concurrent or nested, count as one: a reset would pull the data from under the others.
 */
export class TestFile {
  readonly #link: Link;
  readonly #server: Server;
  #seededWithFakeTime = false;
  #running = 0;
  #ready: Promise<unknown> = Promise.resolve();

  constructor(link: Link) {
    this.#link = link;
    this.#server = new Server(() => link);
  }

  async beginTest(): Promise<void> {
    if (this.#running++ > 0) return void (await this.#ready);
    await this.#inTurn(async () => {
      await this.#server.snapshot(seeded);
      this.#seededWithFakeTime = Boolean(this.#link.realign);
      // Otherwise the first test alone would see the faults and settings that were made before it.
      await this.#server.reset(seeded);
    });
  }

  /** Returns what the user should be told. */
  endTest(name: string, failed: boolean): Promise<string[]> {
    const last = --this.#running === 0;
    return this.#inTurn(async () => {
      const notes = failed ? [await this.#explain(name)] : [];
      if (last) {
        await this.#server.reset(seeded);
        // The snapshot must not bring back the time of fake timers that the test has removed.
        if (this.#seededWithFakeTime && !this.#link.realign) returnToRealTime(this.#link);
        const unused = (await this.#server.send("FAULT", "UNUSED")) as string[];
        notes.push(...unused.map((fault) => `understudy: in "${name}", this fault never struck: ${fault}`));
      }
      return notes;
    });
  }

  /** Trouble in getting the trace must not keep the test from being undone. */
  async #explain(name: string): Promise<string> {
    try {
      return [`understudy: the trace is in ${await this.#server.writeTrace(name)}`, ...(await this.#server.log(20))].join("\n");
    } catch (error) {
      return `understudy: there is no trace: ${(error as Error).message}`;
    }
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return (this.#ready = this.#ready.then(work, work));
  }
}
