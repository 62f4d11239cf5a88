import { defineConfig } from "vitest/config";
import { ENTRY_POINTS } from "./scripts/project.js";

const NEOVIM = "test/editor/neovim.test.ts";
const POSTGRES = "test/**/*.postgres.test.ts";
const VSIX = "test/editor/vscode-package.test.ts";

export default defineConfig({
  // Generated code imports the package by name.
  resolve: {
    alias: ENTRY_POINTS.map(({ specifier, source }) => ({ find: new RegExp(`^${specifier}$`), replacement: source })),
  },
  test: {
    // The default leaves one core idle, which is half of a small machine.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 180_000,
    // `npm test` runs the first. The others need a browser, an editor, a database or the network.
    projects: [
      {
        extends: true,
        test: {
          name: "main",
          // Loading the source anew for each file would take a quarter of the time, so a test undoes what it sets globally.
          isolate: false,
          // Node 20 parses these certificates at every start, and no test here reaches the network.
          env: { NODE_EXTRA_CA_CERTS: "" },
          include: ["test/**/*.test.ts"],
          exclude: ["test/{browser,mcp-interop,package,python,runtimes}/**", NEOVIM, POSTGRES, VSIX],
        },
      },
      { extends: true, test: { name: "browser", include: ["test/browser/**/*.test.ts"] } },
      {
        extends: true,
        test: {
          name: "package",
          include: ["test/package/**/*.test.ts"],
          globalSetup: "test/package/installation.ts",
          testTimeout: 300_000,
        },
      },
      { extends: true, test: { name: "neovim", include: [NEOVIM] } },
      { extends: true, test: { name: "postgres", include: [POSTGRES] } },
      {
        extends: true,
        test: { name: "runtimes", include: ["test/runtimes/*.test.ts"], globalSetup: "test/runtimes/install.ts" },
      },
      {
        extends: true,
        test: {
          name: "mcp-interop",
          include: ["test/mcp-interop/*.test.ts"],
          globalSetup: "test/mcp-interop/install.ts",
        },
      },
      {
        extends: true,
        test: { name: "python", include: ["test/python/*.test.ts"], isolate: false, env: { NODE_EXTRA_CA_CERTS: "" } },
      },
      { extends: true, test: { name: "vsix", include: [VSIX] } },
    ],
  },
});
