// Mocha: listens to the runner, beside whichever reporter the project has chosen.
"use strict";
const fs = require("fs");
const path = require("path");
const { Report, describe, failure, isArmed, isSelected, quietly, request } = require("./report.cjs");

let report;
let owner;
let unloadedCount = 0;
const patched = new Set();

exports.attach = ({ prototype }) => {
  if (!prototype?.loadFilesAsync || patched.has(prototype)) return;
  patched.add(prototype);
  const { loadFilesAsync, run } = prototype;

  prototype.loadFilesAsync = async function (...given) {
    if (!begin(this)) return loadFilesAsync.apply(this, given);
    const files = this.files;
    for (const file of files) {
      try {
        this.files = [file];
        await loadFilesAsync.apply(this, given);
      } catch (error) {
        report.test(file, [], "not_loaded", describe(error).split("\n")[0]);
        if (!request.keep_going) {
          report.end();
          throw error;
        }
        console.error(error);
        unloadedCount += 1;
        keep(this.suite, (other) => other !== file);
      } finally {
        this.files = files;
      }
    }
    if (!files.length) await loadFilesAsync.apply(this, given);
  };

  prototype.run = function (done) {
    if (!begin(this)) return run.call(this, done);
    if (request.selection) keep(this.suite, isSelected);
    const runner = run.call(this, done && ((failures) => done(failures + unloadedCount)));
    quietly(() => listen(runner));
    return runner;
  };
};

/** Whether this is the Mocha that the check started, and not one of its tests. */
function begin(mocha) {
  if (isArmed()) {
    [report, owner] = [new Report(), mocha];
    if (request.keep_going) quietly(() => (mocha.bail(false).options.bail = false));
    if (request.selection) quietly(() => (mocha.files = mocha.files.filter((file) => isNeeded(mocha, file))));
  }
  return owner === mocha;
}

/** Mocha's files share one root suite, so those that set it up must load too. */
function isNeeded(mocha, file) {
  if (isSelected(file) || [].concat(mocha.options.file || []).some((one) => path.resolve(one) === file)) return true;
  const source = fs.readFileSync(file, "utf8");
  const hasRootHook = /^(before|after|beforeEach|afterEach|setup|teardown|suiteSetup|suiteTeardown)\(/m.test(source);
  return hasRootHook || !/(?<![.\w])(describe|context|it|specify|suite|test)[.(]/.test(source);
}

function keep(root, isWanted) {
  root.suites = root.suites.filter((suite) => isWanted(suite.file));
  root.tests = root.tests.filter((test) => isWanted(test.file));
}

function listen(runner) {
  const add = (test, status, error) => {
    const file = test.file || test.parent?.file;
    report.test(file, test.titlePath().filter(Boolean), status, error && failure(file, describe(error), error.stack));
  };
  const on = (event, listener) => runner.on(event, (...given) => quietly(() => listener(...given)));
  on("pass", (test) => add(test, "passed"));
  on("pending", (test) => add(test, "skipped"));
  on("fail", (test, error) => {
    // After a failed hook, Mocha drops the rest of the suite without a word.
    const dropped = [];
    if (test.type === "hook") test.parent?.eachTest?.((one) => one.state || one.isPending() || dropped.push(one));
    for (const one of dropped.length ? dropped : [test]) add(one, "failed", error);
  });
  on("end", () => report.end());
}
