import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { expect, test } from "vitest";
import { signIn } from "../../server/approvals/support.js";
import { blockHandler, INVOICE, QUARTER, REVENUE, waitUntil } from "../../server/tasks/support.js";
import { parseUntrustedData } from "../support.js";
import { decideOnPage, getApprovalUrl, getText, getTicket, startMcpServer } from "./support.js";

test("wait applies the select of the call that returned its ticket, at any instance", async () => {
  const server = await startMcpServer({ tools: "search", waitTimeoutMs: 50 });
  server.invoices.send.mockImplementation(({ invoiceId }) => ({ invoiceId }));
  const { call } = await server.connect();
  const send = (select) => call("call", { id: "invoices.send", input: INVOICE, select });
  const [selected, whole] = [await send(["invoiceId"]), await send()];
  const other = await server.connect({ claims: { sub: "user:eve" } });
  expect(getText(await other.call("wait", { ticket: getTicket(selected) }))).toContain("no task");
  expect(getTicket(await call("wait", { ticket: getTicket(selected) }))).toBe(getTicket(selected));

  await decideOnPage(await signIn(server), getApprovalUrl(selected));
  const getResult = async (pending) => parseUntrustedData(getText(await call("wait", { ticket: getTicket(pending) })));
  await waitUntil(async () => expect(await getResult(selected)).toEqual(INVOICE));
  expect(await getResult(whole)).toEqual({ ...INVOICE, receipt: expect.anything() });
  expect(server.invoices.send).toHaveBeenCalledTimes(1);
});

test("the result of an MCP task has only the selected fields", async () => {
  const server = await startMcpServer({ tools: "search" });
  const tasks = new TasksClientExtension();
  await server.connect({ extensions: [tasks] });
  const { finish } = blockHandler(server.reports.revenue);
  const toolArguments = { id: "reports.revenue", input: QUARTER, select: ["months.month"] };
  const { taskId } = (await tasks.callTool({ name: "read", arguments: toolArguments })).task;
  expect((await tasks.get(taskId)).taskId).toBe(taskId);
  finish(REVENUE);
  const { result } = await tasks.waitFor(taskId, { pollIntervalMs: 10 });
  expect(parseUntrustedData(getText(result))).toEqual({ months: [{ month: "2026-07" }] });
});
