import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { expect, test, vi } from "vitest";
import { signIn } from "../../server/approvals/support.js";
import { advanceClock } from "../../server/bowline/support.js";
import {
  blockHandler,
  createSqliteDatabase,
  INVOICE,
  QUARTER,
  REVENUE,
  waitUntil,
} from "../../server/tasks/support.js";
import { defineMcpStoreTests } from "./suite.js";
import { decideOnPage, ERAS, getApprovalUrl, getText, getTicket, startMcpServer } from "./support.js";

defineMcpStoreTests(createSqliteDatabase);

test("neither the host nor another user can approve a call, or use its ticket", async () => {
  const server = await startMcpServer({ waitTimeoutMs: 50 });
  const { call } = await server.connect({ onElicit: () => ({ action: "accept", content: { approve: true } }) });
  const pending = await call("invoices_cancel", INVOICE);
  const [url, ticket] = [getApprovalUrl(pending), getTicket(pending)];
  const [{ digest }] = await server.handler.approvals.pending({ issuer: server.issuer.url, subject: "user:rico" });
  const token = await server.createToken();
  const headers = { authorization: `Bearer ${token}`, origin: server.origin };
  const body = new URLSearchParams({ answer: "approve", digest, token });
  expect((await fetch(url, { method: "POST", headers, body, redirect: "manual" })).status).toBe(403);
  const eve = await signIn(server, "user:eve");
  expect((await eve.post(new URL(url).pathname, { answer: "approve", digest })).status).toBe(404);

  for (const claims of [{ sub: "user:eve" }, { client_id: "other" }]) {
    const other = await server.connect({ claims });
    for (const tool of ["wait", "cancel"]) expect(getText(await other.call(tool, { ticket }))).toContain("no task");
    expect(getTicket(await other.call("invoices_cancel", INVOICE))).not.toBe(ticket);
  }
  expect(getApprovalUrl(await call("wait", { ticket }))).toBe(url);
  expect(server.invoices.cancel).not.toHaveBeenCalled();
});

test("an approval covers only its own input, and form elicitation is never used", async () => {
  const server = await startMcpServer();
  const first = (await server.post("tools/call", { name: "invoices_cancel", arguments: INVOICE })).json.result;
  await decideOnPage(await signIn(server), first.inputRequests.approval.params.url);
  const resumed = { requestState: first.requestState, inputResponses: { approval: { action: "accept" } } };
  const resume = (toolArguments) =>
    server.post("tools/call", { name: "invoices_cancel", arguments: toolArguments, ...resumed });
  expect(getText((await resume({ invoiceId: "inv_1" })).json.result)).toContain("belongs to another call");
  expect((await resume(INVOICE)).json.result.isError).toBe(false);
  expect((await resume(INVOICE)).json.result.isError).toBe(false);
  const { call } = await server.connect({ capabilities: { elicitation: { form: {} } } });
  expect(getApprovalUrl(await call("invoices_cancel", { ...INVOICE, idempotencyKey: "again" }))).toContain(
    "/approvals/",
  );
  expect(server.invoices.cancel.mock.calls.map(([input]) => input.invoiceId)).toEqual([INVOICE.invoiceId]);
});

test("a declined elicitation cancels the call, and a denied call is not asked again", async () => {
  const server = await startMcpServer();
  const declining = await server.connect({ onElicit: () => ({ action: "decline" }) });
  expect(getText(await declining.call("invoices_send", INVOICE))).toContain("cancelled");
  const { call } = await server.connect();
  await decideOnPage(await signIn(server), getApprovalUrl(await call("invoices_cancel", INVOICE)), "deny");
  expect(getText(await call("invoices_cancel", INVOICE))).toContain("approval-denied");
  expect(await server.handler.approvals.pending({ issuer: server.issuer.url, subject: "user:rico" })).toEqual([]);
  expect([server.invoices.send.mock.calls, server.invoices.cancel.mock.calls]).toEqual([[], []]);
});

test("a standing rule allows a call without a prompt, and its retry has no second effect", async () => {
  const server = await startMcpServer();
  const rule = { capability: "invoices.send", client: "chat", days: "30", field: "dryRun.amount", test: "under" };
  expect((await (await signIn(server)).post("/approvals/rules/new", { ...rule, value: "5000 EUR" })).status).toBe(303);
  const { call } = await server.connect();
  for (const _attempt of [1, 2])
    expect((await call("invoices_send", INVOICE)).structuredContent).toMatchObject(INVOICE);
  expect(server.invoices.send).toHaveBeenCalledTimes(1);
});

test("an identical call gets the first outcome for ten minutes, unless it has a new key", async () => {
  const server = await startMcpServer();
  let count = 0;
  server.invoices.create.mockImplementation(() => ++count);
  const { call } = await server.connect();
  const create = async (toolArguments) => (await call("invoices_create", toolArguments)).structuredContent.result;
  expect([await create(), await create({ idempotencyKey: null }), await create({ idempotencyKey: "" })]).toEqual([
    1, 1, 1,
  ]);
  expect([await create({ idempotencyKey: "a" }), await create({ idempotencyKey: "a" })]).toEqual([2, 2]);
  expect(getText(await call("invoices_create", { idempotencyKey: 1 }))).toBe("idempotencyKey must be a string.");
  advanceClock(9 * 60);
  expect(await create()).toBe(1);
  advanceClock(2 * 60);
  expect([await create(), await create()]).toEqual([3, 3]);
});

test("a failure is replayed only if the handler may have acted, and an idempotent write runs each time", async () => {
  const server = await startMcpServer();
  const { call } = await server.connect();
  server.invoices.create.mockImplementationOnce((_input, context) => {
    throw context.problem("unavailable", { noEffect: true });
  });
  server.invoices.create.mockImplementationOnce(() => {
    throw new Error("secret detail");
  });
  expect(getText(await call("invoices_create"))).toContain("safe to repeat");
  for (const _attempt of [1, 2]) expect(getText(await call("invoices_create"))).toMatch(/^(?!.*secret).*"internal"/s);
  expect(server.invoices.create).toHaveBeenCalledTimes(2);
  advanceClock(11 * 60);
  expect((await call("invoices_create")).isError).toBe(false);

  for (const _attempt of [1, 2]) await call("reports_reindex");
  expect(server.reports.reindex).toHaveBeenCalledTimes(2);
});

test("a call that is still open is joined after ten minutes", async () => {
  const server = await startMcpServer({}, { limits: { timeoutMs: 100 } });
  const { call } = await server.connect();
  const { finish } = blockHandler(server.invoices.create);
  expect(getText(await call("invoices_create"))).toContain("safe to repeat");
  advanceClock(20 * 60);
  finish(41);
  await waitUntil(async () => expect((await call("invoices_create")).structuredContent).toEqual({ result: 41 }));
  expect(server.invoices.create).toHaveBeenCalledTimes(1);
});

test.each(ERAS)("a %s host gets a task's progress", async (era) => {
  const server = await startMcpServer();
  const { call } = await server.connect({ era });
  const { started, finish } = blockHandler(server.reports.revenue);
  const result = call("reports_revenue", QUARTER, { onprogress: ({ progress }) => progress === 40 && finish(REVENUE) });
  (await started).progress({ percent: 40 });
  expect((await result).structuredContent).toEqual(REVENUE);
});

test("a long call returns a ticket for wait and cancel", async () => {
  const server = await startMcpServer({ waitTimeoutMs: 50 });
  const { call } = await server.connect();
  const { finish } = blockHandler(server.reports.close);
  const ticket = getTicket(await call("reports_close"));
  expect(getTicket(await call("wait", { ticket }))).toBe(ticket);
  finish(2026);
  await waitUntil(async () => expect(getText(await call("wait", { ticket }))).toContain(">2026<"));
  const cancelled = await call("cancel", { ticket: getTicket(await call("invoices_cancel", INVOICE)) });
  expect([cancelled.isError, getText(cancelled)]).toEqual([false, expect.stringContaining("cancelled")]);
});

test("cancelling a request aborts its read", async () => {
  const server = await startMcpServer();
  const { call } = await server.connect();
  const { started, finish } = blockHandler(server.reports.revenue);
  const controller = new AbortController();
  const result = call("reports_revenue", QUARTER, { signal: controller.signal });
  const { signal } = await started;
  controller.abort();
  await expect(result).rejects.toThrow();
  await waitUntil(() => expect(signal.aborted).toBe(true));
  finish(REVENUE);
});

test("a host with the tasks extension polls and cancels its own tasks at any instance", async () => {
  const server = await startMcpServer();
  const [tasks, otherTasks] = [new TasksClientExtension(), new TasksClientExtension()];
  await server.connect({ extensions: [tasks], onElicit: () => ({ action: "accept" }) });
  await server.connect({ extensions: [otherTasks], claims: { sub: "user:eve" } });
  const { finish } = blockHandler(server.reports.close);
  const { taskId } = (await tasks.callTool({ name: "reports_close" })).task;
  expect((await tasks.get(taskId)).status).toBe("working");
  await expect(otherTasks.get(taskId)).rejects.toThrow("Task not found");
  await expect(otherTasks.cancel(taskId)).rejects.toThrow("Task not found");
  finish(2026);
  expect((await tasks.waitFor(taskId, { pollIntervalMs: 10 })).result.structuredContent).toEqual({ result: 2026 });

  const { task } = await tasks.callTool({ name: "invoices_cancel", arguments: INVOICE });
  await tasks.update(task.taskId, { approval: { action: "accept" } });
  expect((await tasks.get(task.taskId)).statusMessage).toContain(`${server.origin}/approvals/`);
  await tasks.cancel(task.taskId);
  expect((await tasks.get(task.taskId)).status).toBe("cancelled");
  expect(server.invoices.cancel).not.toHaveBeenCalled();
});

test("a call of unknown outcome does not run again after ten minutes", async () => {
  const server = await startMcpServer();
  const { call } = await server.connect();
  server.invoices.create.mockImplementationOnce((_input, context) => {
    throw context.problem("outcome-unknown");
  });
  expect(getText(await call("invoices_create"))).toContain("outcome-unknown");
  advanceClock(20 * 60);
  expect(getText(await call("invoices_create"))).toContain("outcome-unknown");
  expect(server.invoices.create).toHaveBeenCalledTimes(1);
});

test("an expired approval whose outcome the host never collected is not joined", async () => {
  const server = await startMcpServer({}, { tasks: { approvalMs: 50 } });
  const { call } = await server.connect();
  const url = getApprovalUrl(await call("invoices_cancel", INVOICE));
  const text = await vi.waitUntil(async () => {
    const text = getText(await call("invoices_cancel", INVOICE));
    return !text.includes(url) && text;
  }, 30_000);
  expect(text).toContain(`${server.origin}/approvals/`);
});

test("an idempotent task runs again after it has ended, even if the host never collected its outcome", async () => {
  const audit = vi.fn();
  const server = await startMcpServer({ waitTimeoutMs: 1 }, { audit });
  const { call } = await server.connect();
  const { finish } = blockHandler(server.reports.reindex);
  getTicket(await call("reports_reindex"));
  finish();
  await waitUntil(() =>
    expect(audit).toHaveBeenCalledWith(expect.objectContaining({ capability: "reports.reindex", outcome: "ok" })),
  );
  expect(getText(await call("reports_reindex"))).not.toContain("identical earlier request");
  await waitUntil(() => expect(server.reports.reindex).toHaveBeenCalledTimes(2));
});

test("a task's retryable failure is not replayed, unless the handler may have had its effect", async () => {
  const server = await startMcpServer();
  const { call } = await server.connect();
  for (const noEffect of [true, false]) {
    server.reports.close.mockImplementationOnce((_input, context) => {
      throw context.problem("unavailable", { noEffect });
    });
  }
  for (const _attempt of [1, 2, 3]) expect(getText(await call("reports_close"))).toContain("unavailable");
  expect(server.reports.close).toHaveBeenCalledTimes(2);
});

test("a failure that a task returns at once is replayed for ten minutes only", async () => {
  const server = await startMcpServer();
  const rule = { capability: "invoices.send", client: "chat", days: "30", field: "dryRun.amount", test: "under" };
  await (await signIn(server)).post("/approvals/rules/new", { ...rule, value: "5000 EUR" });
  const { call } = await server.connect();
  server.invoices.send.mockImplementationOnce((_input, context) => {
    throw context.problem("not-found");
  });
  expect((await call("invoices_send", INVOICE)).isError).toBe(true);
  advanceClock(11 * 60);
  expect((await call("invoices_send", INVOICE)).isError).toBe(false);
});

test.each(ERAS)("a %s host gets the progress of a call that is not a task", async (era) => {
  const server = await startMcpServer();
  const { call } = await server.connect({ era });
  const { started, finish } = blockHandler(server.invoices.create);
  const result = call("invoices_create", {}, { onprogress: ({ progress }) => finish(progress) });
  (await started).progress({ percent: 40 });
  expect((await result).structuredContent).toEqual({ result: 40 });
});
