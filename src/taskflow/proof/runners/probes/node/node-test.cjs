// node --test: overhears the stream that feeds the reporters. One more reporter would upset the project's own flags.
"use strict";
const { Readable, Stream } = require("stream");
const { Report, describe, failure, folder, isArmed, isSelected, quietly, relative, request } = require("./report.cjs");

exports.attach = () => {
  let stream, listener;
  Readable.prototype.emit = function (type, data) {
    if (typeof type === "string" && type.startsWith("test:") && this.constructor.name === "TestsStream") {
      if (isArmed()) [stream, listener] = [this, quietly(listen)];
      if (stream === this) quietly(() => listener[type]?.(data));
    }
    return Stream.prototype.emit.apply(this, arguments);
  };
};

/** In the process of one test file. Node counts a file that leaves early with status 0 as passed. */
exports.watchFile = () => {
  delete process.env.TASKFLOW_NODE_TEST_FILE;
  let hasDrained = false;
  process.on("beforeExit", () => (hasDrained = true));
  process.on("exit", (status) => status || hasDrained || new Report(false));
};

function listen() {
  const report = new Report();
  const errorOutput = new Map();
  const reportedFiles = new Set();
  const open = [];
  const cancelled = []; // Their parent, which ends after them, has the reason.
  interceptFiles();

  function finish({ name, nesting, file: ownFile, skip, todo, details }) {
    const file = open[0]?.file || ownFile;
    const titles = [...open.slice(0, nesting).map((test) => test.name), name];
    const error = details.error;
    if (!isSelected(file)) return;
    if (nesting === 0 && quietly(() => relative(name)) === relative(file)) {
      if (error?.failureType === "subtestsFailed") return;
      const output = errorOutput.get(relative(file)) || "";
      const cause = output.match(/^\w*Error\b.*/m)?.[0] || describe(error);
      if (error) report.test(file, [], reportedFiles.has(file) ? "failed" : "not_loaded", cause);
      return;
    }
    reportedFiles.add(file);
    const cause = error?.cause || error;
    const text = error && failure(file, describe(cause), cause.stack);
    if (error?.failureType === "cancelledByParent" && nesting > 0) {
      if (details.type !== "suite") cancelled.push(titles);
      return;
    }
    const dropped = cancelled.splice(0);
    for (const inner of dropped) report.test(file, inner, "failed", text || "Its parent ended before it did.");
    if (error?.failureType === "subtestsFailed") return;
    if (details.type === "suite") {
      if (error && !dropped.length) report.test(file, titles, "not_loaded", text);
    } else if (skip !== undefined || todo !== undefined) {
      report.test(file, titles, "skipped");
    } else {
      report.test(file, titles, error ? "failed" : "passed", text);
    }
  }

  return {
    "test:start": (test) => (open[test.nesting] = test),
    "test:pass": finish,
    "test:fail": finish,
    "test:stderr": ({ file, message }) => {
      errorOutput.set(relative(file), ((errorOutput.get(relative(file)) || "") + message).slice(-20_000));
    },
    "test:plan": ({ nesting }) => nesting || report.end(),
  };
}

/** The runner starts one process for each file. */
function interceptFiles() {
  const { prototype } = require("child_process").ChildProcess;
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    if (options.envPairs?.some((pair) => pair.startsWith("NODE_TEST_CONTEXT="))) {
      options.envPairs = options.envPairs.filter((pair) => !pair.startsWith("TASKFLOW_PROBES="));
      if (request.selection && !options.args.some(isSelected)) {
        options.args = process.platform === "win32" ? [process.execPath, "-e", "0"] : ["/bin/sh", "-c", ":"];
        options.file = options.args[0];
      } else if (!options.args.includes("--test-force-exit")) {
        options.envPairs.push(`TASKFLOW_NODE_TEST_FILE=${folder}`);
      }
    }
    return spawn.call(this, options);
  };
}
