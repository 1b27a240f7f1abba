import { call, type Link, stop } from "./link.js";
import { followTimers } from "./timers.js";
import { saveTrace } from "./trace.js";
import type { Environment, Fault, Reply } from "./types.js";

type Word = string | number;

const option = (name: string, value: Word | undefined): Word[] => (value === undefined ? [] : [name, value]);
const optional = (value: Word | undefined): Word[] => (value === undefined ? [] : [value]);

/** The controls that apply to a whole server, cluster or Sentinel set-up, or to one node of it. */
export class Controls {
  /** @internal */
  protected readonly link: () => Link;
  readonly #scope: Word[];

  /** @internal */
  constructor(link: () => Link, scope: Word[] = []) {
    this.link = link;
    this.#scope = scope;
  }

  /** Sends `TEST` with these words. */
  async send(...words: Word[]): Promise<Reply> {
    return call(this.link(), ["TEST", ...this.#scope, ...words].map(String), /^await$/i.test(String(words[0])));
  }

  /** Makes matching commands fail, until `clearFaults` or a reset. */
  async inject(fault: Fault): Promise<void> {
    const words = Object.entries(fault).flatMap(([name, value]: [string, Word | string[] | boolean | undefined]) => {
      const keyword = name === "dropReply" ? "DROP-REPLY" : name.toUpperCase();
      if (typeof value === "boolean") return value ? [keyword] : [];
      if (Array.isArray(value) && value.length === 0) throw new Error(`a fault's ${name} is an empty list`);
      return [value].flat().flatMap((each) => option(keyword, each));
    });
    await this.send("FAULT", ...words);
  }

  async clearFaults(): Promise<void> {
    await this.send("FAULT", "CLEAR");
  }

  /** Drops every client and refuses new ones, until `endOutage`, `restart` or a reset. */
  async outage(): Promise<void> {
    await this.send("OUTAGE");
  }

  async endOutage(): Promise<void> {
    await this.send("OUTAGE", "END");
  }

  /** Loses connections, scripts and changes to settings and users, and unless `keepData` the keys and functions too. */
  async restart({ keepData = true } = {}): Promise<void> {
    await this.send("RESTART", ...(keepData ? [] : ["NODATA"]));
  }

  /** Resolves once so many clients, or for 0 none, are blocked on the key. By default it rejects after 5 seconds. */
  async awaitBlocked(key: string, clients = 1, timeoutMs?: number): Promise<void> {
    await this.send("AWAIT", "BLOCKED", key, clients, ...optional(timeoutMs));
  }

  /** Resolves once so many clients, or for 0 none, would get a message sent to the channel. */
  async awaitSubscribed(channel: string, clients = 1, timeoutMs?: number): Promise<void> {
    await this.send("AWAIT", "SUBSCRIBED", channel, clients, ...optional(timeoutMs));
  }

  /** Causes stale reads, until `releaseReplication`. */
  async holdReplication(): Promise<void> {
    await this.send("REPLICATION", "HOLD");
  }

  async releaseReplication(): Promise<void> {
    await this.send("REPLICATION", "RELEASE");
  }

  /** The keys that match, with their values, for people to read. */
  async show(pattern = "*"): Promise<string> {
    return (await this.send("SHOW", pattern)) as string;
  }

  /** The last events since the reset, one line each, oldest first. */
  async log(count = 100): Promise<string[]> {
    return (await this.send("LOG", "TEXT", count)) as string[];
  }

  /** The commands that clients have sent and the server lacks. */
  async unsupported(): Promise<string[]> {
    return (await this.send("UNSUPPORTED")) as string[];
  }
}

/** A server, a cluster or a Sentinel set-up. Nodes are named by their ports. */
export class Server extends Controls {
  get env(): Environment {
    return this.link().env;
  }

  /** The URL of the server, of a cluster's first node, or of the first sentinel. */
  get url(): string {
    return this.env.REDIS_URL;
  }

  get host(): string {
    return this.env.REDIS_HOST;
  }

  get port(): number {
    return Number(this.env.REDIS_PORT);
  }

  /** The server's clock, in Unix milliseconds. */
  async now(): Promise<number> {
    return (await this.send("CLOCK")) as number;
  }

  /** Moves the clock on. When it resolves, the keys that fell due have expired and blocked clients have timed out. */
  async advance(ms: number): Promise<void> {
    await this.send("CLOCK", "ADVANCE", ms);
  }

  async setTime(time: Date | number): Promise<void> {
    await this.send("CLOCK", "SET", Number(time));
  }

  async freeze(): Promise<void> {
    await this.send("CLOCK", "FREEZE");
  }

  async resume(): Promise<void> {
    await this.send("CLOCK", "RESUME");
  }

  /** Keeps the server's clock at the time of Jest's or Vitest's fake timers, for as long as those are installed. */
  followTimers(): void {
    followTimers(this.link());
  }

  /** Makes the server as it started, or so but with the data of a snapshot. */
  async reset(snapshot?: string): Promise<void> {
    await this.send("RESET", ...optional(snapshot));
    this.link().realign?.();
  }

  /** Records the keys, the functions and the clock. */
  async snapshot(name: string): Promise<void> {
    await this.send("SNAPSHOT", name);
  }

  async restore(name: string): Promise<void> {
    await this.send("RESTORE", name);
    this.link().realign?.();
  }

  /** Writes a page that shows all that has happened since the reset, and resolves to its path. */
  async writeTrace(title = "trace"): Promise<string> {
    return saveTrace(title, (await this.send("TRACE", title)) as string);
  }

  async ports(): Promise<number[]> {
    return (await this.send("NODES")) as number[];
  }

  /** The controls of one node alone. */
  node(port: number): Controls {
    return new Controls(this.link, ["NODE", port]);
  }

  /** Moves a cluster's slot to a node's shard. */
  async moveSlot(slot: number, port: number): Promise<void> {
    await this.send("CLUSTER", "MOVE", slot, port);
  }

  /** Has a replica take over: in a cluster that of the given node's shard, and otherwise the one that the sentinels pick. */
  async failover(port = this.port): Promise<void> {
    const name = this.env.REDIS_SENTINEL_MASTER;
    await (name ? call(this.link(), ["SENTINEL", "FAILOVER", name]) : this.send("CLUSTER", "FAILOVER", port));
  }

  async stopNode(port: number): Promise<void> {
    await this.send("CLUSTER", "STOP", port);
  }

  async startNode(port: number): Promise<void> {
    await this.send("CLUSTER", "START", port);
  }

  /** Ends the server now. Otherwise it ends with this process. */
  async stop(): Promise<void> {
    await stop(this.link());
  }
}
