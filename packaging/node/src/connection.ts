import { once } from "node:events";
import { connect, type Socket } from "node:net";

import type { Reply } from "./types.js";

/** An error reply, as opposed to a connection that failed. */
export class ReplyError extends Error {}

/** A RESP2 connection that carries one request at a time. */
export class Connection {
  readonly #socket: Socket;
  readonly #chunks: AsyncIterator<Buffer, undefined>;
  #unread: Buffer = Buffer.alloc(0);

  private constructor(socket: Socket) {
    this.#socket = socket;
    this.#chunks = socket[Symbol.asyncIterator]();
    socket.on("error", () => {}); // the next request finds it closed
  }

  /** Connects to the first server that is up, and logs in if its URL has a password. */
  static async open(urls: string[]): Promise<Connection> {
    let failure: unknown;
    for (const url of urls.map((text) => new URL(text))) {
      if (url.protocol !== "redis:") throw new Error("the controls need a plain port beside the TLS one");
      const socket = connect({ host: url.hostname.replace(/^\[|]$/g, ""), port: Number(url.port), noDelay: true });
      try {
        await once(socket, "connect");
      } catch (error) {
        failure = error;
        continue;
      }
      const connection = new Connection(socket);
      if (url.password) await connection.call(["AUTH", decodeURIComponent(url.password)]);
      return connection;
    }
    throw failure;
  }

  call(words: string[]): Promise<Reply> {
    this.#socket.write(`*${words.length}\r\n${words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join("")}`);
    return this.#reply();
  }

  close(): void {
    this.#socket.destroy();
  }

  async #reply(): Promise<Reply> {
    while (!this.#unread.includes("\r\n")) await this.#fill(this.#unread.length + 1);
    const line = await this.#take(this.#unread.indexOf("\r\n"));
    const kind = line[0];
    const text = line.slice(1);
    if (kind === "-") throw new ReplyError(text);
    if (kind === "+") return text;
    const n = Number(text);
    if (kind === ":") return n;
    if (n < 0) return null;
    if (kind === "$") return this.#take(n);
    const elements: Reply[] = [];
    while (elements.length < n) elements.push(await this.#reply());
    return elements;
  }

  /** Reads so many bytes, and the line ending after them. */
  async #take(length: number): Promise<string> {
    await this.#fill(length + 2);
    const text = this.#unread.toString("utf8", 0, length);
    this.#unread = this.#unread.subarray(length + 2);
    return text;
  }

  async #fill(length: number): Promise<void> {
    const parts = [this.#unread];
    for (let have = this.#unread.length; have < length; ) {
      const { value } = await this.#chunks.next();
      if (!value) throw new Error("the server closed the connection");
      parts.push(value);
      have += value.length;
    }
    if (parts.length > 1) this.#unread = Buffer.concat(parts);
  }
}
