import type { OutputFile } from "../../compiler/emit/index.js";
import type { Model } from "../../compiler/model.js";

export interface PackageOptions {
  readonly name: string;
  readonly version: string;
  /** Further modules to export, such as `zod` for zod.ts. */
  readonly modules?: readonly string[];
  /** The libraries that only those modules import, so that a user of the others need not install them. */
  readonly peerDependencies?: Readonly<Record<string, string>>;
}

const TSCONFIG = {
  compilerOptions: {
    target: "es2022",
    lib: ["es2022", "dom"],
    module: "nodenext",
    types: [],
    strict: true,
    declaration: true,
    skipLibCheck: true,
    rootDir: "src",
    outDir: "dist",
  },
  include: ["src"],
};

/** Moves the SDK's files under src/, and adds the package.json and tsconfig.json that `npm publish` needs. */
export function wrapInPackage(
  files: readonly OutputFile[],
  { server }: Model,
  { name, version, modules = [], peerDependencies = {} }: PackageOptions,
  dependencies: Readonly<Record<string, string>>,
  typescript: string,
): OutputFile[] {
  const description = `A typed client for ${server?.name ?? name}`;
  const getTargets = (stem: string): object => ({ types: `./dist/${stem}.d.ts`, default: `./dist/${stem}.js` });
  const peers = Object.keys(peerDependencies);
  const manifest = {
    name,
    version,
    description,
    type: "module",
    sideEffects: false,
    types: "./dist/index.d.ts",
    exports: {
      ".": getTargets("index"),
      ...Object.fromEntries(["functions", ...modules].map((stem) => [`./${stem}`, getTargets(stem)])),
    },
    files: ["dist"],
    scripts: {
      // Clear dist/ first, so that stale output is not published.
      build: `node -e "fs.rmSync('dist', { recursive: true, force: true })" && tsc`,
      prepack: "npm run build",
    },
    dependencies: Object.keys(dependencies).length === 0 ? undefined : dependencies,
    ...(peers.length > 0 && {
      peerDependencies,
      peerDependenciesMeta: Object.fromEntries(peers.map((peer) => [peer, { optional: true }])),
    }),
    devDependencies: { ...peerDependencies, typescript },
  };
  return [
    { path: "package.json", text: `${JSON.stringify(manifest, undefined, 2)}\n` },
    { path: "tsconfig.json", text: `${JSON.stringify(TSCONFIG, undefined, 2)}\n` },
    ...files.map(({ path, text }) => ({ path: `src/${path}`, text })),
  ];
}
