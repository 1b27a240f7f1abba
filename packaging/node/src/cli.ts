#!/usr/bin/env node
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";

import { binaryPath } from "./binary.js";

const child = spawn(binaryPath(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => {
    // A terminal's Ctrl-C has reached the child already, and a second one would cut its save short.
    if (signal !== "SIGINT" || !isatty(0)) child.kill(signal);
  });
}
child.on("exit", (status, signal) => {
  process.exitCode = signal ? 128 + constants.signals[signal] : (status ?? 1);
});
