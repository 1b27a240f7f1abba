// The thread that talks to the server. A fake timer moves synchronously, so the test's own thread must be able to
// wait for a reply without running its event loop. Faked globals do not reach here either.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";

import { Connection, ReplyError } from "./connection.js";
import type { Reply } from "./types.js";

export interface Request {
  words: string[];
  /** Whether it may take long, and so gets a connection of its own. */
  waits: boolean;
  /** Gets the Outcome as JSON, which Jest's sandbox parses into arrays of its own realm. */
  port: MessagePort;
  /** Set to 1 after that. */
  done: Int32Array;
}

export type Outcome = { reply: Reply } | { error: string };

const urls = workerData as string[];

// The connection is kept, since only the one that began an outage can end it.
let kept: Connection | undefined;
let queue: Promise<unknown> = Promise.resolve();

async function callOnKept(words: string[]): Promise<Reply> {
  try {
    if (kept) return await kept.call(words);
  } catch (error) {
    // TEST always replies, so it did not run: a restart or CLIENT KILL had closed the connection.
    if (error instanceof ReplyError) throw error;
    kept?.close();
  }
  kept = await Connection.open(urls);
  return kept.call(words);
}

async function callApart(words: string[]): Promise<Reply> {
  const connection = await Connection.open(urls);
  return connection.call(words).finally(() => connection.close());
}

async function serve({ words, waits, port, done }: Request): Promise<void> {
  const call = queue.then(() => (waits ? callApart(words) : callOnKept(words)));
  const outcome = call.then(
    (reply): Outcome => ({ reply }),
    (error: Error): Outcome => ({ error: error.message }),
  );
  if (!waits) queue = outcome;
  port.postMessage(JSON.stringify(await outcome));
  Atomics.store(done, 0, 1);
  Atomics.notify(done, 0);
}

parentPort?.on("message", (request: Request) => void serve(request));
