import type { OutputFile } from "../compiler/emit/index.js";

export interface ProjectTemplateOptions {
  /** The name in package.json. */
  readonly name: string;
  /** The dependency specifier of bsig: a git URL, a tarball or a directory. */
  readonly bsigDependency: string;
}

const API = `/// Keep short notes
group notes {
  type Note = { noteId: id, text: string, pinned: boolean }

  /// Add a note
  write add(text: string(1..500), pinned = false): Note

  /// List the notes, newest first
  read list(limit: int(1..100) = 20): Note[]
}
`;

const HANDLERS = `import type { NotesHandlers } from "../generated/server.js";
import type { Note } from "../generated/types.js";

const stored: Note[] = [];

export const notes: NotesHandlers = {
  async add({ text, pinned }) {
    const note = { noteId: \`note_\${stored.length + 1}\`, text, pinned };
    stored.unshift(note);
    return note;
  },

  async list({ limit }) {
    return stored.slice(0, limit);
  },
};
`;

const MAIN = `import { inProcess } from "bsig/runtime";
import { createClient } from "./generated/client.js";
import { createServer } from "./generated/server.js";
import { notes } from "./handlers/notes.js";

const client = createClient(inProcess(createServer({ notes })));

await client.notes.add({ text: "Edit api/notes.bsig" });
await client.notes.add({ text: "Run npm start again", pinned: true });
console.log(await client.notes.list());
`;

const README = `| Command | What it does |
|---|---|
| \`npm install\` | Installs bsig and TypeScript |
| \`npm start\` | Builds, then calls the handlers through the generated client |
| \`npm run dev\` | Serves REST, MCP, Bowline and reference docs at http://localhost:4400, and reloads when you save |
| \`npm run check\` | Builds, then checks the types |

Describe the API in \`api/\`. A build writes \`generated/\` and adds a stub to \`handlers/\` for each new capability.
It never changes a handler that you wrote. Pass the handlers of a new group to \`createServer\` in \`main.ts\`.

While \`npm run dev\` runs, call the API from another terminal, or give an MCP host http://localhost:4400/mcp:

\`\`\`sh
TOKEN=$(npx bsig token --scope notes:write)
curl http://localhost:4400/notes/add -H "Authorization: Bearer $TOKEN" --json '{"text":"Hello"}'
npx bsig call --dev http://localhost:4400 notes.list '{}'
\`\`\`

For a front end, \`npx bsig sdk api --rest -o sdk\` writes a typed client. Add \`--language python\` for Python.
`;

const TSCONFIG = {
  compilerOptions: { target: "es2022", module: "nodenext", strict: true, noEmit: true, skipLibCheck: true },
};

const BUILD_COMMAND = "bsig build api -o generated --handlers handlers";
const DEV_COMMAND = "bsig dev api";
const TYPESCRIPT_VERSION = "^5.9.0";

/** The example API and its handlers. */
export const EXAMPLE_FILES: readonly OutputFile[] = [
  { path: "api/notes.bsig", text: API },
  { path: "handlers/notes.ts", text: HANDLERS },
];

export const TSCONFIG_FILE: OutputFile = { path: "tsconfig.json", text: `${JSON.stringify(TSCONFIG, undefined, 2)}\n` };

/** Generates the files of `bsig init`: a small project that runs with `npm install && npm start`. */
export function generateProjectTemplate({ name, bsigDependency }: ProjectTemplateOptions): OutputFile[] {
  const manifest = {
    name,
    private: true,
    type: "module",
    scripts: {
      build: BUILD_COMMAND,
      start: "npm run build && tsx main.ts",
      dev: DEV_COMMAND,
      check: "npm run build && tsc",
    },
    dependencies: { bsig: bsigDependency },
    devDependencies: { tsx: "^4.20.0", typescript: TYPESCRIPT_VERSION },
  };
  return [
    { path: "package.json", text: `${JSON.stringify(manifest, undefined, 2)}\n` },
    TSCONFIG_FILE,
    { path: "README.md", text: `# ${name}\n\n${README}` },
    ...EXAMPLE_FILES,
    { path: "main.ts", text: MAIN },
  ];
}

export type PackageManifest = Partial<
  Record<"scripts" | "dependencies" | "devDependencies" | "peerDependencies", Readonly<Record<string, string>>>
>;

/** Returns an existing package.json with the dependencies and scripts that it lacks. No existing value changes. */
export function completePackageManifest(manifest: PackageManifest, bsigDependency: string): PackageManifest {
  const { scripts, dependencies, devDependencies, peerDependencies } = manifest;
  const installed = { ...dependencies, ...devDependencies, ...peerDependencies };
  const completed = { ...manifest };
  if (!Object.values(scripts ?? {}).some((script) => /\bbsig build\b/.test(script))) {
    // Turbopack does not resolve a `.js` specifier to a `.ts` file.
    const buildCommand = installed.next === undefined ? BUILD_COMMAND : `${BUILD_COMMAND} --import-extension none`;
    completed.scripts = { ...scripts, "bsig:build": buildCommand, "bsig:dev": DEV_COMMAND, ...scripts };
  }
  if (installed.bsig === undefined) completed.dependencies = { ...dependencies, bsig: bsigDependency };
  if (installed.typescript === undefined) {
    completed.devDependencies = { ...devDependencies, typescript: TYPESCRIPT_VERSION };
  }
  return completed;
}
