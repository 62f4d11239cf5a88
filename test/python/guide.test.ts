import { afterAll, beforeAll, expect, test } from "vitest";
import { EXECUTABLE } from "../../scripts/project.js";
import { readCodeBlocks } from "../docs/pages.js";
import { startHelpdesk } from "../examples/helpdesk-support.js";
import { getStateEnvironment, TestDirectory } from "../support/cli.js";
import { formatGuideProgram, runPython } from "./support.js";

const BLOCKS = readCodeBlocks("docs/guides/python.md");
const directory = new TestDirectory();
let helpdesk: Awaited<ReturnType<typeof startHelpdesk>>;

async function runAsTenant(tenant: string, code: string, variables = {}) {
  return runPython(directory, code, {
    HELPDESK_URL: helpdesk.url,
    HELPDESK_TOKEN: await helpdesk.createToken(tenant),
    ...variables,
  });
}

beforeAll(async () => {
  helpdesk = await startHelpdesk(directory);
  const command = BLOCKS.find(({ info }) => info === "sh generate").text;
  const { status, stderr } = directory.bsig(...command.trim().split(" ").slice(1));
  expect(status, stderr).toBe(0);
});
afterAll(async () => {
  await helpdesk?.stop();
  directory.remove();
});

test("the guide's examples call the helpdesk, and print their comments", async () => {
  const code = formatGuideProgram();
  const output = await runAsTenant("acme", code);
  expect(output.trim().split("\n")).toEqual(code.match(/(?<=^# )(?!isort).*/gm));
});

test("a refund waits for its approval, and a second one is a declared error", async () => {
  const code = `
import json, os, subprocess, httpx, helpdesk

def approve(response):
    if response.status_code == 202:
        subprocess.run([*json.loads(os.environ["APPROVE"]), json.loads(response.read())["approval"]["id"]], check=True, capture_output=True)

with httpx.Client(event_hooks={"response": [approve]}) as http:
    client = helpdesk.Client(base_url=os.environ["HELPDESK_URL"], auth={"bearer": os.environ["HELPDESK_TOKEN"]}, http_client=http)
    ticket = client.tickets.create(subject="Refund", customer="kim@example.com")
    print(client.refunds.issue(ticket_id=ticket.ticket_id, amount_cents=1500).to_dict())
    try:
        client.refunds.issue(ticket_id=ticket.ticket_id, amount_cents=1)
    except helpdesk.ConflictError as error:
        print(error.code, isinstance(error.data, helpdesk.Model))`;
  const APPROVE = JSON.stringify([process.execPath, EXECUTABLE, "approve", "--dev", helpdesk.url]);
  expect(await runAsTenant("globex", code, { APPROVE, ...getStateEnvironment(directory) })).toBe(
    "{'customer': 'kim@example.com', 'amountCents': 1500}\ndeclared-error True\n",
  );
});

test("a refund is cancelled if the caller stops waiting for its approval", async () => {
  const code = `
import os, httpx, helpdesk

task_urls = []

def interrupt_poll(request):
    if "/_tasks/" in request.url.path and request.method == "GET":
        task_urls.append(request.url)
        raise KeyboardInterrupt

with httpx.Client(event_hooks={"request": [interrupt_poll]}) as http:
    client = helpdesk.Client(base_url=os.environ["HELPDESK_URL"], auth={"bearer": os.environ["HELPDESK_TOKEN"]}, http_client=http)
    ticket = client.tickets.create(subject="Refund", customer="kim@example.com")
    try:
        client.refunds.issue(ticket_id=ticket.ticket_id, amount_cents=1500)
    except KeyboardInterrupt:
        http.event_hooks = {}
        print(http.get(task_urls[0], headers={"authorization": f"Bearer {os.environ['HELPDESK_TOKEN']}"}).json()["state"])`;
  expect(await runAsTenant("initech", code)).toBe("cancelled\n");
});
