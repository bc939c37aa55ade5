// What taskflow asks of a run, and the file that answers it.
"use strict";
const { appendFileSync, readFileSync, realpathSync } = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const folder = path.dirname(__dirname);
const request = JSON.parse(readFileSync(path.join(folder, "request.json"), "utf8"));
const start = {
  arguments: [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
  folder: process.cwd(),
  environment: { ...process.env },
};

/** A version that a probe doesn't know runs without it. */
function quietly(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function isArmed() {
  return process.env.TASKFLOW_PROBES === folder;
}

/** From the project's top. Empty for a path outside it. */
function relative(file) {
  if (!file) return "";
  const full = path.resolve(start.folder, file.startsWith("file:") ? fileURLToPath(file) : file);
  const paths = [full, quietly(() => realpathSync(full)) || full].map((one) => path.relative(request.root, one));
  return (paths.find((one) => !one.startsWith("..") && !path.isAbsolute(one)) || "").split(path.sep).join("/");
}

function isSelected(file) {
  return !request.selection || relative(file) in request.selection;
}

/** The failing line of the test, then the error without its stack and without the lines that a diff has in common. */
function failure(file, message, stack = message, lineNumber = undefined) {
  const plain = (text) => String(text).replace(/\x1b\[[\d;]*m/g, "");
  const frames = plain(stack).matchAll(/^\s+at (?:.*? \(|async )?(.*?)(?:\?.*)?:(\d+):\d+\)?$/gm);
  const number = lineNumber || [...frames].find((frame) => quietly(() => relative(frame[1])) === relative(file))?.[2];
  const source = number && quietly(() => readFileSync(file, "utf8").split("\n")[number - 1].trim());
  const [first, ...rest] = plain(message).split(/\n\s+at /)[0].split("\n");
  const changes = rest.filter((line) => /^[+-] /.test(line) && !/^[+-] (Expected|Received|actual)\b/.test(line));
  return [source && !message.includes(source) ? source : "", first, ...(changes.length ? changes : rest)].join("\n");
}

function describe(error) {
  return error && error.message !== undefined ? `${error.name || "Error"}: ${error.message}` : String(error);
}

/** One start of a runner. From now on, no other runner in this process or below it reports. */
class Report {
  constructor(isInvocation = true) {
    delete process.env.TASKFLOW_PROBES;
    this.path = path.join(folder, "events", `${Date.now()}000000-${process.pid}.jsonl`);
    this.add({ event: "began", ...(isInvocation && start) });
  }

  /** No titles stand for the whole file. */
  test(file, titles, status, failure = "") {
    const place = relative(file);
    const id = [place, titles.join(" > ")].filter(Boolean).join("::");
    this.add({ event: "test", id, file: place, name: titles[titles.length - 1] || "", status, failure });
  }

  end() {
    this.add({ event: "ended" });
  }

  add(event) {
    quietly(() => appendFileSync(this.path, `${JSON.stringify(event)}\n`));
  }
}

module.exports = { Report, describe, failure, folder, isArmed, isSelected, quietly, relative, request };
