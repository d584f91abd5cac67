#!/usr/bin/env node
// Starts the binary that npm installed for this platform, and ends as it does.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import process from "node:process";

/** The exit code of a run that could not be made. */
const NOT_RUN = 2;
const IS_WINDOWS = process.platform === "win32";
/** @type {NodeJS.Signals[]} */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/**
 * @param {string} message
 * @returns {never}
 */
function giveUp(message) {
  process.stderr.write(`error: ${message}\n`);
  process.exit(NOT_RUN);
}

/** @returns {string} */
function findBinary() {
  const name = `@coldconnect/${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/coldconnect${IS_WINDOWS ? ".exe" : ""}`);
  } catch {
    giveUp(
      `the package ${name}, which holds the binary, is not installed. Install it beside this one, ` +
        "and do not leave out optional dependencies. If there is none for your platform, build coldconnect with cargo.",
    );
  }
}

// The commands that repeat a failure must work where coldconnect is not on PATH.
if (process.env.npm_command === "exec") process.env.COLDCONNECT_RUN_COMMAND ??= "npx coldconnect run";

// The handlers come first, so that no signal can end the launcher and leave the binary running.
for (const signal of SIGNALS) {
  // Windows gives Ctrl-C to the binary itself, and `kill` there would leave it no time to tidy up.
  process.on(signal, () => IS_WINDOWS || binary.kill(signal));
}
const binary = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
binary.on("error", (error) => giveUp(`cannot start coldconnect: ${error.message}`));
binary.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  // This is the code only if Node ignores the signal, as it does SIGPIPE.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
