import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { decideApprovalAs } from "../../examples/billing/user.js";
import { ROOT } from "../../scripts/project.js";
import { getPythonProgram } from "../../scripts/python-tools.js";
import { installDependencies } from "../runtime/remote/command-support.js";
import { TestDirectory } from "../support/cli.js";
import { getDocBlock, linkInstallation } from "./installation.js";
import { createShellUser } from "./shell-user.js";

const PAGE_ORIGIN = "http://localhost:5173";

// One server from the installed package responds to every test.
const directory = new TestDirectory();
const user = createShellUser(directory, "shop/work", process.execPath, { NO_PROXY: "*" });
let server: ReturnType<typeof user.spawn>;
let origin: string;
let token: string;

beforeAll(async () => {
  linkInstallation(inject("installation"), directory.path("shop"));
  user.write({
    "package.json": '{ "type": "module" }',
    "api/desk.bsig": getDocBlock("docs/guides/rest-server.md", "bsig"),
    "api/handlers/tickets.js": getDocBlock("docs/guides/rest-server.md", "js handlers"),
  });
  server = user.spawn(`exec bsig dev api --port 0 --allow-origin ${PAGE_ORIGIN}`);
  origin = await server.waitForOutput(/http:\/\/localhost:\d+/);
  token = await createToken("tickets:read tickets:write tickets:delete");
});
afterAll(async () => {
  await server?.stop();
  directory.remove();
});

async function createToken(scope: string) {
  return (await user.run(`bsig token --dev ${origin} --user ada --scope '${scope}'`)).stdout.trim();
}

function postTicket(bearerToken: string | undefined, title: string) {
  return fetch(`${origin}/v1/tickets`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(bearerToken && { authorization: `Bearer ${bearerToken}` }) },
    body: JSON.stringify({ title }),
  });
}

test("call REST with a bearer token", async () => {
  const created = await postTicket(token, "Printer");
  expect(created.status).toBe(201);
  const readToken = await createToken("tickets:read");
  const url = origin + created.headers.get("location");
  const { stdout } = await user.run(`curl -sS ${url} -H "Authorization: Bearer ${readToken}"`);
  expect(JSON.parse(stdout)).toEqual({ ...(await created.json()), title: "Printer" });

  expect((await postTicket(undefined, "Printer")).status).toBe(401);
  expect((await postTicket(readToken, "Printer")).status).toBe(403);
  expect((await postTicket(token, "")).status).toBe(422);
});

test("connect an MCP host by URL, and approve a destructive tool call", async () => {
  const url = new URL("/mcp", origin);
  const challenge = (await fetch(url, { method: "POST" })).headers.get("www-authenticate");
  const metadata = await fetch(/resource_metadata="([^"]+)"/.exec(challenge)[1]);
  expect(await metadata.json()).toMatchObject({ resource: url.href, authorization_servers: [expect.any(String)] });

  const client = new Client({ name: "host", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  onTestFinished(() => client.close());
  const callTool = (name: string, input: object) => client.callTool({ name: `tickets_${name}`, arguments: input });
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("tickets_remove");
  const { id } = (await callTool("create", { title: "Scanner" })).structuredContent;

  const [page] = /http:[^\s"]+\/approvals\/[\w-]+/.exec(JSON.stringify(await callTool("remove", { id })));
  expect((await callTool("get", { id })).structuredContent).toEqual({ id, title: "Scanner" });
  await decideApprovalAs("ada", page, "approve");
  expect((await callTool("remove", { id })).isError).toBeFalsy();
  expect(await callTool("get", { id })).toMatchObject({ isError: true });
});

test("bundle a front end with its SDK, Zod schemas and TanStack Query options", async () => {
  installDependencies(directory, ["zod", "react", "@types", "@tanstack"]);
  user.write({
    "main.ts": `import { MutationObserver, QueryClient } from "@tanstack/react-query";
      import { createConnection } from "./sdk/functions.js";
      import { ticketsCreateMutation, ticketsGetOptions } from "./sdk/queries.js";
      import { zTicket, zTicketsCreateInput } from "./sdk/zod.js";

      const connection = createConnection({ baseUrl: "${origin}/v1", auth: { bearer: "${token}" } });
      const queryClient = new QueryClient();
      const { id } = await new MutationObserver(queryClient, ticketsCreateMutation(connection)).mutate({ title: "Mouse" });
      const ticket = await queryClient.fetchQuery(ticketsGetOptions(connection, { id }));
      console.log(zTicket.parse(ticket).title, zTicketsCreateInput.safeParse({ title: "" }).success);`,
  });
  await user.run(`bsig sdk api --rest -o sdk --with zod,react-query
    "${ROOT}/node_modules/.bin/tsc" --strict --noEmit --skipLibCheck --module nodenext --target es2022 main.ts`);
  // A bundle for browsers cannot resolve a module of Node.
  const options = { entryPoints: ["main.ts"], outfile: "page.js", bundle: true, format: "esm" } as const;
  await build({ ...options, absWorkingDir: user.cwd, platform: "browser" });
  expect((await user.run("node page.js")).stdout).toBe("Mouse false\n");

  const { headers } = await fetch(`${origin}/v1/tickets`, {
    method: "OPTIONS",
    headers: {
      origin: PAGE_ORIGIN,
      "access-control-request-method": "POST",
      "access-control-request-headers": "authorization",
    },
  });
  expect(headers.get("access-control-allow-origin")).toBe(PAGE_ORIGIN);
  expect(headers.get("access-control-allow-headers")).toMatch(/authorization/i);
});

test("call the API from a Python SDK", async () => {
  user.write({
    "main.py": `import desk

with desk.Client(base_url="${origin}/v1", auth={"bearer": "${token}"}) as client:
    print(client.tickets.get(id=client.tickets.create(title="Monitor").id).title)
    try:
        client.tickets.get(id=999)
    except desk.NotFoundError as error:
        print(error.data.message)
`,
  });
  await user.run("bsig sdk api --language python --rest -o desk");
  expect((await user.run(`"${getPythonProgram("python")}" -Werror main.py`)).stdout).toBe("Monitor\nNo such ticket\n");
});
