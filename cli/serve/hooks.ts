import type { StepUpOptions } from "../../server/approvals/options.js";
import type { HttpOptions } from "../../server/bindings/bowline/options.js";
import type { BuiltInIssuerOptions } from "../../server/issuer/node/login/options.js";
import { InputError } from "../errors.js";
import type { UserModuleLoader } from "./user-modules.js";

/** The exports that `--hooks` reads, with the `typeof` of each. */
const HOOK_TYPES = {
  allowLogin: "function",
  authorize: "function",
  approve: "function",
  authenticate: "function",
  context: "function",
  loginHint: "function",
  middleware: "object",
  provider: "object",
} as const;

export type Hooks = Pick<HttpOptions & StepUpOptions & BuiltInIssuerOptions, keyof typeof HOOK_TYPES>;

/** Loads the module that `--hooks` names, if any. The result has only the hooks that the module exports. */
export async function loadHooks(path: string | undefined, loader: UserModuleLoader): Promise<Hooks> {
  if (path === undefined) return {};
  const { exports } = await loader.load(path);
  const hooks = Object.entries(HOOK_TYPES).flatMap(([name, type]) => {
    const hook = exports[name];
    if (hook === undefined) return [];
    if (typeof hook === type && hook !== null) return [[name, hook]];
    throw new InputError(`the export ${name} of ${path} must be ${type === "object" ? "an object" : "a function"}`);
  });
  if (hooks.length > 0) return Object.fromEntries(hooks);
  throw new InputError(`${path} must export at least one of: ${Object.keys(HOOK_TYPES).join(", ")}`);
}
