import { launch } from "./link.js";
import { workerLink } from "./runner.js";
import { Server } from "./server.js";
import type { ClusterOptions, Options, SentinelOptions } from "./types.js";

export { binaryPath } from "./binary.js";
export type { Controls, Server } from "./server.js";
export type * from "./types.js";

/** The server that the line for Jest, Vitest or node:test gave this worker. */
export const understudy: Server = new Server(workerLink);

/** Starts a server on a free port, with nothing on disk. */
export function start({ config }: Options = {}): Promise<Server> {
  return startAs("run", { ...config });
}

export function startCluster({ shards, replicas, config }: ClusterOptions = {}): Promise<Server> {
  return startAs("cluster", { shards, replicas, ...config });
}

/** Starts a primary, its replicas and their sentinels. */
export function startSentinel({ replicas, masterName, config }: SentinelOptions = {}): Promise<Server> {
  return startAs("sentinel", { replicas, "master-name": masterName, ...config });
}

async function startAs(subcommand: string, options: Record<string, string | number | boolean | undefined>): Promise<Server> {
  const flags = Object.entries(options).flatMap(([name, value]) => {
    if (typeof value === "boolean") return [`--${name}`, value ? "yes" : "no"];
    return value === undefined ? [] : [`--${name}`, String(value)];
  });
  const link = await launch([subcommand, ...flags]);
  return new Server(() => link);
}
