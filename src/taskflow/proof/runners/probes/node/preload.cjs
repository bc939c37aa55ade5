// Node loads this before any script, through NODE_OPTIONS. It starts the probe of whichever runner turns up.
"use strict";
const Module = require("module");
const path = require("path");

const folder = path.dirname(__dirname);

if (process.env.TASKFLOW_NODE_TEST_FILE === folder) {
  require("./node-test.cjs").watchFile();
} else if (process.env.TASKFLOW_PROBES === folder && require("worker_threads").isMainThread) {
  const { request, quietly } = require("./report.cjs");
  const adapters = Object.entries(request.adapters.node).map(([pattern, file]) => [new RegExp(pattern), `./${file}`]);
  const attach = (subject, loaded) => {
    const found = adapters.find(([pattern]) => pattern.test(subject));
    return (found && quietly(() => require(found[1]).attach(loaded))) || loaded;
  };

  const load = Module._load;
  Module._load = function (name) {
    return attach(`require ${name}`, load.apply(this, arguments));
  };
  attach(`script ${process.argv[1]}`);

  // The shim of `node` has left PATH, and npm's scripts need it and the others.
  const shims = path.join(folder, "bin");
  if (process.platform !== "win32" && process.env.PATH && !process.env.PATH.includes(shims)) {
    process.env.PATH = `${shims}:${process.env.PATH}`;
  }
}
