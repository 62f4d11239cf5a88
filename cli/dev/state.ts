import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { JWK } from "oidc-provider";
import { writeFileAtomically } from "../../runtime/node/atomic-file.js";
import { generateIssuerKey } from "../../server/issuer/node/tokens.js";
import { openState, type State } from "../../server/node/state.js";
import { ensureDevDirectory } from "../dev-control.js";
import { getErrorCode, InputError, toInputError } from "../errors.js";
import { readText } from "../input/read-text.js";
import { resolveRealPath } from "../paths.js";

export interface DevState extends State {
  readonly issuerKey: JWK;
  readonly issuerDatabase: string;
}

/** Opens the keys and the store of `source`. They persist across restarts, so that pins and tokens stay valid. */
export async function openDevState(source: string): Promise<DevState> {
  const realPath = resolveRealPath(source);
  const digest = createHash("sha256").update(realPath).digest("hex").slice(0, 16);
  const directory = join(ensureDevDirectory(), `${basename(realPath).replace(/\W+/g, "-").slice(0, 40)}-${digest}`);
  try {
    const state = await openState(directory, { development: true });
    const issuerDatabase = join(directory, "issuer.db");
    writeFileSync(issuerDatabase, "", { flag: "a", mode: 0o600 });
    return { ...state, issuerDatabase, issuerKey: await readOrCreateIssuerKey(join(directory, "issuer-key.json")) };
  } catch (error) {
    throw new InputError(`${toInputError(error).message}\nTo reset the state and the keys, remove ${directory}`);
  }
}

async function readOrCreateIssuerKey(path: string): Promise<JWK> {
  if (!existsSync(path)) {
    const text = JSON.stringify(await generateIssuerKey());
    try {
      writeFileAtomically(path, text, { mode: 0o600, flush: true, exclusive: true });
    } catch (error) {
      // Another server created the file first: use its key.
      if (getErrorCode(error) !== "EEXIST") throw error;
    }
  }
  const text = readText(path);
  try {
    return JSON.parse(text);
  } catch {
    throw new InputError(`${path} is not JSON`);
  }
}
