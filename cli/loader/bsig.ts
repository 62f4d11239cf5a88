// The executable. It runs a bundle of main.ts with the bytecode that an earlier run saved on exit. Node's own compile
// cache is slower, because it is saved before the functions that a command calls have been compiled.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { cachedDataVersionTag } from "node:v8";
import { Script } from "node:vm";
import { getCachePath, readCacheFile, writeCacheFile } from "../cache.js";
import { tuneV8ForSingleRun } from "../v8-flags.js";
import { getBundleName, MAIN_BUNDLE } from "./bundles.js";

const command = process.argv[2] ?? "";
const bundleName = getBundleName(command);
// `generate` does the work of both command bundles, so it runs from the main one.
if (bundleName !== MAIN_BUNDLE || command === "generate") tuneV8ForSingleRun();

const filename = join(import.meta.dirname, bundleName);
const source = readFileSync(filename, "utf8");
// Each command has its own cache file, since each compiles different functions. The bundle's first line is its digest,
// and the version tag covers V8's version, its flags and the CPU features.
const digest = source.slice("// ".length, source.indexOf("\n"));
const cachePath = /^[a-z]+$/.test(command)
  ? getCachePath(`${digest}-${cachedDataVersionTag()}-${command}.v8`)
  : undefined;
const cachedData = readCacheFile(cachePath);
const script = new Script(`(function (module, require, __dirname) {${source}\n})`, { filename, cachedData });

const bundle = { exports: {} as typeof import("../main.js") };
script.runInThisContext()(bundle, createRequire(filename), import.meta.dirname);

void bundle.exports.main().then((succeeded) => {
  const isCached = cachedData !== undefined && !script.cachedDataRejected;
  if (succeeded && !isCached && cachePath !== undefined) writeCacheFile(cachePath, script.createCachedData());
});
