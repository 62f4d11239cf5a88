import { execSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { ROOT } from "../../scripts/project.js";
import { readCodeBlocks } from "../docs/pages.js";

declare module "vitest" {
  interface ProvidedContext {
    /** The directory that has the tarball in `bsig/`, and the project that installed it in `shop/`. */
    installation: string;
  }
}

/** As in a user's shell, with none of the checkout's tools. */
export const PATH = process.env.PATH?.replace(/[^:;]*node_modules[^:;]*[:;]/g, "");

export const getDocBlock = (page: string, expectedInfo: string) =>
  readCodeBlocks(page).find(({ info }) => info === expectedInfo).text;

/** Packs the built package and installs it as the tutorial says, once for all test files. */
export function setup(project: TestProject) {
  const installation = mkdtempSync(join(tmpdir(), "bsig-package-"));
  const script = `set -e; mkdir bsig; npm pack "${ROOT}" --ignore-scripts --pack-destination bsig
    ${getDocBlock("docs/tutorial.md", "sh install")}`;
  const env = { ...process.env, PATH, npm_config_prefer_offline: "true" };
  execSync(script, { cwd: installation, env, stdio: "pipe" });
  project.provide("installation", installation);
  return () => rmSync(installation, { recursive: true });
}

/** Makes `projectDirectory` a project that has the packages of `installation`. */
export function linkInstallation(installation: string, projectDirectory: string) {
  mkdirSync(projectDirectory, { recursive: true });
  copyFileSync(join(installation, "shop/package.json"), join(projectDirectory, "package.json"));
  symlinkSync(join(installation, "shop/node_modules"), join(projectDirectory, "node_modules"));
}
