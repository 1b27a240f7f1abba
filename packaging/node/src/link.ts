import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { join } from "node:path";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";

import { binaryPath } from "./binary.js";
import type { Outcome, Request } from "./thread.js";
import type { Environment, Reply } from "./types.js";

/** A running binary and the thread that talks to it. It is plain data, since Jest loads this module twice. */
export interface Link {
  env: Environment;
  child: ChildProcessWithoutNullStreams;
  thread: Worker;
  stopped: boolean;
  /** Sets the server's clock to the fake timers that it follows. It is there for as long as they are installed. */
  realign?: () => void;
}

const syncTimeoutMs = 30_000;

/** Starts the binary, which ends when this process does, and never keeps this process alive. */
export async function launch(args: string[]): Promise<Link> {
  const log = args.includes("--test-log") ? [] : ["--test-log", "yes"];
  const child = spawn(binaryPath(), [...args, ...log, "--print-env", "yes", "--exit-with-stdin", "yes"]);
  const env = await readEnvironment(child);
  child.stderr.on("data", (text: string) => process.stderr.write(text));
  const thread = new Worker(join(__dirname, "thread.js"), { workerData: urlsOf(env), execArgv: [], env: {} });
  for (const handle of [thread, child, ...([child.stdin, child.stdout, child.stderr] as Socket[])]) handle.unref();
  return { env, child, thread, stopped: false };
}

function readEnvironment(child: ChildProcessWithoutNullStreams): Promise<Environment> {
  return new Promise((resolve, reject) => {
    let printed = "";
    let complaint = "";
    child.on("error", reject);
    child.on("close", (status, signal) => reject(new Error(complaint.trim() || `understudy ended with ${signal ?? status}`)));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (complaint += text));
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      printed += text;
      if (!printed.endsWith("\n\n")) return;
      process.stderr.write(complaint);
      const pairs = printed.trim().split("\n").map((line) => line.split(/=(.*)/, 2));
      resolve(Object.fromEntries(pairs) as Environment);
    });
  });
}

/** Any node of a cluster takes controls, and a test may have stopped the first. */
function urlsOf(env: Environment): string[] {
  const nodes = env.REDIS_CLUSTER_NODES?.split(",");
  return nodes?.map((host) => Object.assign(new URL(env.REDIS_URL), { host }).href) ?? [env.REDIS_URL];
}

export async function stop(link: Link): Promise<void> {
  const { child, thread } = link;
  link.stopped = true;
  await thread.terminate();
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.ref();
  child.stdin.end();
  await once(child, "exit");
}

export async function call(link: Link, words: string[], waits = false): Promise<Reply> {
  const { port } = post(link, words, waits);
  const json = await new Promise<string | undefined>((resolve) => port.on("message", resolve).on("close", () => resolve(undefined)));
  return settle(words, port, json);
}

export function callSync(link: Link, words: string[]): Reply {
  const { port, done } = post(link, words, false);
  Atomics.wait(done, 0, 0, syncTimeoutMs);
  return settle(words, port, receiveMessageOnPort(port)?.message as string | undefined);
}

function post(link: Link, words: string[], waits: boolean): Pick<Request, "port" | "done"> {
  if (link.stopped) throw new Error(`${words.join(" ")}: the server has been stopped`);
  const { port1, port2 } = new MessageChannel();
  const request: Request = { words, waits, port: port2, done: new Int32Array(new SharedArrayBuffer(4)) };
  link.thread.postMessage(request, [port2]);
  return { port: port1, done: request.done };
}

function settle(words: string[], port: MessagePort, json: string | undefined): Reply {
  port.close();
  const outcome = json ? (JSON.parse(json) as Outcome) : { error: "the server did not reply" };
  if ("error" in outcome) throw new Error(`${words.join(" ")}: ${outcome.error}`);
  return outcome.reply;
}
