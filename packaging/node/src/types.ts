export type Reply = string | number | null | Reply[];

/** The variables by which a program finds the server, as `understudy run` sets them. */
export interface Environment {
  REDIS_URL: string;
  REDIS_HOST: string;
  REDIS_PORT: string;
  /** A cluster's nodes, as `host:port,host:port`. */
  REDIS_CLUSTER_NODES?: string;
  /** The name by which the sentinels know their primary. */
  REDIS_SENTINEL_MASTER?: string;
  /** The sentinels, as `host:port,host:port`. */
  REDIS_SENTINELS?: string;
  [name: string]: string | undefined;
}

export interface Options {
  /** Directives as in redis.conf, such as `{ "redis-version": "7.2", shuffle: true }`. */
  config?: Record<string, string | number | boolean>;
}

export interface ClusterOptions extends Options {
  /** By default 3. */
  shards?: number;
  /** For each shard, by default none. */
  replicas?: number;
}

export interface SentinelOptions extends Options {
  /** By default 1. */
  replicas?: number;
  masterName?: string;
}

/** What a fault does. */
export type Action =
  /** Fails the command without running it. A bare code such as `READONLY` stands for Redis's text. */
  | { error: string }
  /** Runs the command, and replies so many milliseconds late. */
  | { delay: number }
  /** Holds the command until `clearFaults`. */
  | { hang: true }
  /** Closes the connection before the command runs. */
  | { drop: true }
  /** Closes the connection after the command has run. */
  | { dropReply: true };

/** Which commands a fault strikes. They must match every field that is given. */
export interface Filter {
  /** Names, or categories such as `@write`. */
  command?: string | string[];
  /** A glob pattern. */
  key?: string;
  /** A glob pattern for the client's name. */
  client?: string;
  /** Ends the fault after so many strikes. */
  count?: number;
  /** The share of the matches to strike, above 0 and at most 1. */
  rate?: number;
}

export type Fault = Action & Filter;
