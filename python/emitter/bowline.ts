// What an SDK has if it calls a Bowline server: pins, sign-in, and methods for dry runs and tasks.
import type { EmitterContext, Group, PinnedGroup } from "../../entries/emitter.js";
import type { ClientSetup } from "./client-module.js";
import type { PythonRuntime } from "./index.js";
import type { TypedOperation } from "./operation-types.js";
import type { Variant } from "./resource-module.js";
import { formatValue } from "./syntax.js";
import type { TypePrinter } from "./type-printer.js";

/** The name of python/runtime/bowline in a generated module. */
export const BOWLINE_RUNTIME = "_rt.bowline";

/** What the package exports for Bowline, by module. */
export const BOWLINE_EXPORTS: Readonly<Record<string, string>> = {
  _client: "AsyncClient Client",
  "bowline.credentials": "BoundToken Credentials TokenRequirements",
  "bowline.errors": "ConsentRequiredError InvalidReceiptError SignInError UnsupportedError UntrustedServerError",
  "bowline.jose": "SigningKey",
  "bowline.messages": "Approval Envelope Progress Provenance TaskUpdate",
  "bowline.options": "Identity PinChange RequestOptions",
  "bowline.sign_in.machine": "MachineSignIn",
  "bowline.sign_in.redirects": "LoopbackRedirect ManualRedirect",
  "bowline.sign_in.user": "UserSignIn",
  "bowline.storage": "DirectoryStorage Storage",
  "bowline.task_handles": "AsyncTask Task",
};

export function isBowlineSdk({ pins }: EmitterContext): boolean {
  return pins !== undefined;
}

/** Returns the path and text of each runtime file that the SDK needs. */
export function selectRuntimeFiles(runtime: PythonRuntime, isBowline: boolean): [path: string, text: string][] {
  if (!isBowline) return Object.entries(runtime).filter(([path]) => !path.startsWith("bowline/"));
  return Object.entries({ ...runtime, "__init__.py": `${runtime["__init__.py"]}from . import bowline as bowline\n` });
}

export function createBowlineSetup({ pins, model }: EmitterContext): ClientSetup {
  const groups = Object.fromEntries(
    model.groups.map((group) => [group.name, buildGroupPin(group, pins?.groups.get(group.name) as PinnedGroup)]),
  );
  return {
    runtime: BOWLINE_RUNTIME,
    declarations: `_PINS: dict[str, _typing.Any] = ${formatValue({ ...pins?.server, groups })}`,
    credentialsParameter: `credentials: ${BOWLINE_RUNTIME}.Credentials`,
    argumentDocs: `credentials: A MachineSignIn, a UserSignIn, or a function that returns a BoundToken.
    base_url: The server's origin, or the base of one version.
    identity: What to expect of the server. Omitted properties are pinned on first use.
    storage: Persists the pin. By default it lasts as long as the client.
    consent: Returns True to accept a PinChange. Without it, a change raises ConsentRequiredError.
    headers: For every request to the verified base, or a function that returns them.
    retries: How often to repeat a request after a transient failure. The default is 2.
    max_response_bytes: The default is 128 MiB.`,
    optionsType: `${BOWLINE_RUNTIME}.BowlineOptions`,
    transport: `${BOWLINE_RUNTIME}.BowlineTransport(_PINS, credentials, options)`,
  };
}

/** Returns the digest of `group`, and the parts of its operations' descriptors that a consent prompt compares. */
function buildGroupPin({ name, capabilities }: Group, { digest, document }: PinnedGroup): object {
  const ids = new Set(capabilities.map((capability) => `${name}.${capability.name}`));
  const published: { readonly id: string; readonly [property: string]: unknown }[] = JSON.parse(document).capabilities;
  const descriptors = published
    .filter(({ id }) => ids.has(id))
    .map(({ id, summary, effect, scopes, stepUp }) => ({ id, summary, effect, scopes, stepUp }));
  return { digest, descriptors };
}

export function getBowlineVariants({ operation, result, dryRun }: TypedOperation, printer: TypePrinter): Variant[] {
  const { capability } = operation;
  const variants: Variant[] = [];
  if (dryRun !== undefined) {
    variants.push({
      suffix: "_dry_run",
      summary: "has no effect, and returns what the call would do.",
      implementation: "_dry_run",
      formatReturnType: () => printer.print(dryRun, "received"),
    });
  }
  if (capability.async !== "never" || capability.stepUp) {
    const formatReturnType = (prefix: string): string =>
      `${prefix.replace("_rt", BOWLINE_RUNTIME)}Task[${printer.print(result, "received")}]`;
    variants.push(
      {
        suffix: "_start",
        summary: "returns the task as soon as the server has accepted the call.",
        implementation: "_start",
        formatReturnType,
      },
      {
        suffix: "_resume",
        summary: "returns the task at `url`, which an earlier call created.",
        implementation: "_resume",
        soleParameter: "url",
        formatReturnType,
      },
    );
  }
  return variants;
}
