// Vitest: wraps the run and reads its state afterwards. A reporter given by flag would replace the project's own.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");
const { pathToFileURL } = require("url");
const { Report, describe, failure, isArmed, isSelected, quietly, request } = require("./report.cjs");

exports.attach = () => {
  const { runMain } = Module;
  Module.runMain = (...given) => {
    const proceed = () => runMain(...given);
    findClass().then(patch).then(proceed, proceed);
  };
};

/** The package exports the class only as a type, so it is taken from the chunk that the command line will load. */
async function findClass() {
  const chunks = path.join(path.dirname(fs.realpathSync(process.argv[1])), "dist", "chunks");
  const name = fs.readdirSync(chunks).find((one) => one.startsWith("cli-api."));
  const chunk = await import(pathToFileURL(path.join(chunks, name)).href);
  return Object.values(chunk).find((value) => value?.name === "Vitest");
}

function patch({ prototype }) {
  const { start } = prototype;
  prototype.start = async function (...given) {
    if (!isArmed()) return start.apply(this, given);
    const report = new Report();
    quietly(() => adjust(this));
    try {
      return await start.apply(this, given);
    } finally {
      quietly(() => {
        const files = this.state.getFiles().sort((a, b) => `${a.projectName}`.localeCompare(`${b.projectName}`));
        for (const file of files) reportTask(report, file.filepath, file, []);
        if (!files.some((file) => ["run", "queued"].includes(file.result?.state))) report.end();
      });
    }
  };
}

function adjust(vitest) {
  for (const { config } of [vitest, ...vitest.projects]) {
    if (config.env) delete config.env.TASKFLOW_PROBES;
    if (request.keep_going) config.bail = 0;
    if (request.selection) config.passWithNoTests = true;
    if (request.original) config.snapshotOptions.updateSnapshot = "none";
  }
  const select = (found) => (Array.isArray(found) ? found.filter(isSelected) : found);
  for (const project of request.selection ? vitest.projects : []) {
    const { globTestFiles } = project;
    project.globTestFiles = async (...given) => {
      const found = await globTestFiles.apply(project, given);
      return Object.fromEntries(Object.entries(found).map(([kind, files]) => [kind, select(files)]));
    };
  }
}

/** `inherited` is the error of a suite's hook, for which Vitest skips the tests. */
function reportTask(report, file, task, titles, inherited) {
  const state = task.result?.state;
  const error = (state === "fail" && task.result.errors?.[0]) || inherited;
  if (task.tasks?.length) {
    for (const inner of task.tasks) reportTask(report, file, inner, [...titles, inner.name], error);
  } else if (task.tasks) {
    if (error) report.test(file, titles, "not_loaded", explain(file, error));
  } else if (state === "pass" || task.fails || !error) {
    report.test(file, titles, state === "pass" && !task.fails ? "passed" : "skipped");
  } else {
    report.test(file, titles, "failed", explain(file, error));
  }
}

function explain(file, error) {
  const line = error.stacks?.find((frame) => frame.file === file)?.line;
  const diff = /…|\.\.\.|Snapshot/.test(error.message) ? error.diff : ""; // The message has the values, if they fit.
  return failure(file, `${describe(error)}\n${diff || ""}`, "", line);
}
