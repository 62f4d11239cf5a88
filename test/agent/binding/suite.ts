import { expect, test } from "vitest";
import { signIn } from "../../server/approvals/support.js";
import { blockHandler, INVOICE } from "../../server/tasks/support.js";
import { decideOnPage, ERAS, getApprovalUrl, getText, getTicket, startMcpServer } from "./support.js";

/** The tests that depend on the store. `database` creates a database and returns a function that connects to it. */
export function defineMcpStoreTests(database) {
  test("a host sends its user to the approval page by URL elicitation, and gets the result", async () => {
    const server = await startMcpServer({}, { open: await database() });
    const rico = await signIn(server);
    const { call } = await server.connect({
      async onElicit({ mode, url, message }) {
        expect([mode, message]).toEqual(["url", expect.stringContaining("inv_7731")]);
        expect(server.invoices.send).not.toHaveBeenCalled();
        await decideOnPage(rico, url);
        return { action: "accept" };
      },
    });
    expect((await call("invoices_send", INVOICE)).structuredContent).toMatchObject(INVOICE);
    const retried = await call("invoices_send", INVOICE);
    expect(retried.structuredContent).toMatchObject(INVOICE);
    expect(getText(retried)).toContain("The call ran once");
    expect(server.invoices.send).toHaveBeenCalledTimes(1);
    expect(server.reported).toEqual([]);
  });

  test.each(ERAS)("concurrent retries of a %s host without elicitation share one approval URL", async (era) => {
    const server = await startMcpServer({}, { open: await database() });
    const { call } = await server.connect({ era });
    const results = await Promise.all(Array.from({ length: 6 }, () => call("invoices_cancel", INVOICE)));
    expect(new Set(results.map(getApprovalUrl)).size).toBe(1);
    expect(server.invoices.cancel).not.toHaveBeenCalled();
    await decideOnPage(await signIn(server), getApprovalUrl(results[0]));
    const firstRetry = await call("invoices_cancel", INVOICE);
    expect([firstRetry.isError, getText(firstRetry)]).toEqual([false, expect.stringContaining("The call ran once")]);
    for (const result of results) expect((await call("wait", { ticket: getTicket(result) })).isError).toBe(false);
    expect(server.invoices.cancel).toHaveBeenCalledTimes(1);
  });

  test("a host that disconnects and retries at another instance joins the running write", async () => {
    const server = await startMcpServer({}, { open: await database() });
    const { call } = await server.connect();
    const { started, finish } = blockHandler(server.invoices.create);
    const controller = new AbortController();
    const first = call("invoices_create", {}, { signal: controller.signal });
    const { signal } = await started;
    controller.abort();
    await expect(first).rejects.toThrow();
    const retries = [call("invoices_create"), call("invoices_create")];
    await call("reports_total");
    expect(signal.aborted).toBe(false);
    finish(41);
    for (const result of await Promise.all(retries)) expect(result.structuredContent).toEqual({ result: 41 });
    expect(server.invoices.create).toHaveBeenCalledTimes(1);
  });
}
