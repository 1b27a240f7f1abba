import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";

/** Saves a trace under a new name, for its owner alone since it holds the data, and returns the path. */
export function saveTrace(title: string, html: string): string {
  const folder = process.env.UNDERSTUDY_TRACE_DIR || tmpdir();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const path = resolve(folder, `understudy-${title.replace(/[^\w.-]/g, "_").slice(0, 80)}-${randomBytes(4).toString("hex")}.html`);
  writeFileSync(path, html, { flag: "wx", mode: 0o600 });
  return path;
}
