import { readFileSync } from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { createMcpBinding } from "../../agent/binding/binding.js";
import { buildContract } from "../../codegen/contract.js";
import { TypeGraph } from "../../compiler/graph/type-graph.js";
import { validateValue } from "../../compiler/graph/validate.js";
import { mockResult } from "../../compiler/mock/index.js";
import { type Capability, getAllCapabilities } from "../../compiler/model.js";
import type { Json } from "../../compiler/schema/json.js";
import { createHttpHandler } from "../../server/bindings/bowline/handler.js";
import { mapHandlers } from "../../server/gateway/map-handlers.js";
import { listen } from "../../server/node/listen.js";
import { openState } from "../../server/node/state.js";
import { startIssuer } from "../calls/setup.js";
import type { CorpusApi } from "./corpus.js";

const PAGE_SIZE_PARAMETERS = ["per_page", "limit"];
const ORIGIN = "https://api.example.com";

export interface ExampleServer {
  /** The official MCP client, connected to `/mcp` with a bearer token. */
  readonly client: Client;
  /** How many results came from each source. */
  readonly sourceCounts: Record<"example" | "mock", number>;
  /** Returns the whole result of the latest call. */
  getLastResult(): Json;
  close(): Promise<void>;
}

/**
 * Serves an API over MCP on loopback. Results are its document's examples or mocks, and every call is approved.
 * @param listLength - If set, the number of items in the result of an operation that has a page size parameter.
 */
export async function startExampleServer(
  { model, path }: CorpusApi,
  stateDirectory: string,
  listLength?: number,
): Promise<ExampleServer> {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const issuer = await startIssuer(await exportJWK(publicKey));
  const capabilities = new Map(getAllCapabilities(model).map((capability) => [capability.id, capability]));
  const document = path.endsWith(".json") ? JSON.parse(readFileSync(path, "utf8")) : {};
  const graph = new TypeGraph(model);
  const sourceCounts = { example: 0, mock: 0 };
  let lastResult: Json = null;
  const contract = buildContract(model, true);
  const handlers = mapHandlers(contract, {}, ({ id }) => (input) => {
    const capability = capabilities.get(id) as Capability;
    const example = findResponseExample(document, capability);
    const isValid =
      example !== undefined &&
      validateValue(example, graph.getNode(capability.output ?? false), undefined) === undefined;
    sourceCounts[isValid ? "example" : "mock"]++;
    lastResult = isValid ? example : mockResult(capability, model, input as Json).value;
    const isList = PAGE_SIZE_PARAMETERS.some((name) => capability.input.properties?.[name] !== undefined);
    if (isList && listLength !== undefined) lastResult = repeatItems(lastResult, listLength);
    return lastResult;
  });
  const handler = createHttpHandler(contract, handlers, {
    ...(await openState(stateDirectory)),
    base: `${ORIGIN}/bowline/v1`,
    issuer,
    mcp: createMcpBinding({ model }),
    approve: () => true,
    audit: () => {},
  });
  const server = await listen(handler, { port: 0, host: "127.0.0.1" });

  const scope = [...new Set([...capabilities.values()].flatMap(({ scopes }) => scopes))].join(" ");
  const token = await new SignJWT({ iss: issuer, aud: `${ORIGIN}/mcp`, sub: "user:1", client_id: "bench", scope })
    .setProtectedHeader({ alg: "ES256", typ: "at+jwt" })
    .setExpirationTime("15 minutes")
    .sign(privateKey);
  const client = new Client({ name: "bench", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${server.port}/mcp`), { requestInit }),
  );
  return {
    client,
    sourceCounts,
    getLastResult: () => lastResult,
    async close(): Promise<void> {
      await client.close();
      await server.close();
    },
  };
}

/** Returns the first example of an operation's success response in an OpenAPI `document`. */
function findResponseExample(document: object, { rest }: Capability): Json | undefined {
  const { paths, components } = Object(document);
  const responses = paths?.[rest?.path ?? ""]?.[rest?.method.toLowerCase() ?? ""]?.responses;
  const examples = (responses?.[200] ?? responses?.[201])?.content?.["application/json"]?.examples;
  const { $ref, value } = Object(Object.values(examples ?? {})[0]);
  return $ref === undefined ? value : components.examples[$ref.split("/").pop()].value;
}

/** Repeats the items of `page`, or of the arrays directly in it, to `length`. */
function repeatItems(page: Json, length: number): Json {
  const repeat = (list: Json): Json =>
    Array.isArray(list) && list.length > 0
      ? Array.from({ length }, (_, index) => list[index % list.length] as Json)
      : list;
  if (Array.isArray(page)) return repeat(page);
  return Object.fromEntries(Object.entries(page as object).map(([name, value]) => [name, repeat(value)]));
}
