import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { applyChanges } from "../cli/output/apply-changes.js";
import { bundlePackage } from "./bundle.js";
import { buildDeclarations } from "./declarations.js";
import { buildLicenseNotices } from "./notices.js";
import { buildPlayground } from "./playground.js";
import { DIST } from "./project.js";
import { buildPythonRuntime, buildSdkRuntime } from "./sdk-runtime.js";

const [types, { files, inputs }, site] = await Promise.all([buildDeclarations(), bundlePackage(), buildPlayground()]);
const builtFiles = [...types, buildLicenseNotices(inputs), buildSdkRuntime(), buildPythonRuntime(), ...files, ...site];

// Files are replaced atomically, so a process that runs from dist during the build never reads a partial file.
const writes = builtFiles.filter(({ path, content }) => !existsSync(path) || readFileSync(path, "utf8") !== content);
applyChanges(writes);

const builtPaths = new Set(builtFiles.map(({ path }) => path));
const staleFiles = readdirSync(DIST, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile() && !entry.name.startsWith("."))
  .map((entry) => ({ path: join(entry.parentPath, entry.name), root: DIST }))
  .filter(({ path }) => !builtPaths.has(path));
applyChanges([], staleFiles);
