// Jest: changes the configuration once it is read, and adds a reporter to the scheduler.
"use strict";
const { Report, failure, isArmed, isSelected, quietly, request } = require("./report.cjs");

let core;

exports.attach = (loaded) => {
  if (loaded.SearchSource) core = loaded;
  if (!loaded.readConfigs || !isArmed()) return loaded;
  const readConfigs = async (...given) => {
    const configs = await loaded.readConfigs(...given);
    if (!core || !isArmed()) return configs;
    await listen().catch(() => {});
    return { ...configs, globalConfig: Object.freeze(adjust(configs.globalConfig)) };
  };
  return { ...loaded, readConfigs };
};

function adjust(config) {
  return {
    ...config,
    ...(request.keep_going && { bail: 0 }),
    ...(request.selection && { passWithNoTests: true }),
    ...(request.original && { updateSnapshot: "none" }),
  };
}

async function listen() {
  const scheduler = core.TestScheduler || (await core.createTestScheduler({ reporters: [] }, {}, {})).constructor;
  const { scheduleTests } = scheduler.prototype;
  const { getTestPaths } = core.SearchSource.prototype;
  const report = new Report();
  let isRunning = false;
  process.on("exit", () => isRunning || report.end());

  core.SearchSource.prototype.getTestPaths = async function (...given) {
    const found = await getTestPaths.apply(this, given);
    return { ...found, tests: found.tests.filter((test) => isSelected(test.path)) };
  };
  scheduler.prototype.scheduleTests = function (...given) {
    isRunning = true;
    this.addReporter({
      onTestResult: (_, result) => quietly(() => reportFile(report, result)),
      onRunStart() {},
      onTestStart() {},
      onRunComplete: () => void (isRunning = false),
      getLastError() {},
    });
    return scheduleTests.apply(this, given);
  };
}

function reportFile(report, { testFilePath: file, testResults, testExecError, failureMessage }) {
  if (testExecError && !testResults.length) {
    const text = (testExecError.stack || testExecError.message || failureMessage).replace(/\x1b\[[\d;]*m/g, "");
    const cause = text.match(/^\s*(\w*Error\b.*)/m)?.[1] || testExecError.message || text;
    report.test(file, [], "not_loaded", failure(file, cause));
  }
  for (const test of testResults) {
    const titles = [...test.ancestorTitles, test.title];
    if (test.status === "failed" && !test.failing) {
      // Jest words a failed assertion as a plain Error, or with no type at all.
      const message = test.failureMessages[0].replace(/\x1b\[[\d;]*m/g, "");
      const typed = message.replace(/^(?:Error: )?(?=(?:expect|assert)[.(])/, "AssertionError: ");
      report.test(file, titles, "failed", failure(file, typed));
    } else {
      report.test(file, titles, test.status === "passed" && !test.failing ? "passed" : "skipped");
    }
  }
}
