import { type ApprovalRequest, BowlineError, inProcess } from "bsig/runtime";
import { createClient } from "./generated/client.js";
import { createServer } from "./generated/server.js";
import { customers } from "./handlers/customers.js";
import { invoices } from "./handlers/invoices.js";
import { reports } from "./handlers/reports.js";

function show(title: string, value: unknown): void {
  console.log(`\n${title}`);
  console.dir(value, { depth: null, breakLength: 100, maxStringLength: 100 });
}

/** Stands in for the user, who agrees to send an invoice but not to void one. */
function approve({ capability, input }: ApprovalRequest): boolean {
  const isApproved = capability === "invoices.send";
  console.log(`\nApprove ${capability} ${JSON.stringify(input)}? ${isApproved ? "Yes" : "No"}`);
  return isApproved;
}

const server = createServer({ customers, invoices, reports }, { approve });
const client = createClient(inProcess(server));
const customerId = "cus_4821";

show("A read", await client.customers.get({ customerId }));

try {
  await client.customers.get({ customerId: "cus_0" });
} catch (error) {
  if (!client.customers.get.isError(error, 404)) throw error;
  show("A declared error", { status: error.status, unknownCustomer: error.data.customerId });
}

try {
  await client.invoices.create({ customerId, lines: [{ description: "Logo", quantity: 0, unitPrice: "800.00" }] });
} catch (error) {
  if (!(error instanceof BowlineError)) throw error;
  show("An invalid input", { code: error.code, ...error.problem.bowline });
}

const invoice = await client.invoices.create({
  customerId,
  lines: [
    { description: "Logo", unitPrice: "800.00" },
    { description: "Business cards", quantity: 200, unitPrice: "0.45" },
  ],
});
show("A write, with its defaults filled in", invoice);

const { invoiceId } = invoice;
show("A dry run", await client.invoices.send.dryRun({ invoiceId }));
show("An approved step-up", await client.invoices.send({ invoiceId, message: "Thanks for your order." }));

try {
  await client.invoices.void({ invoiceId });
} catch (error) {
  if (!(error instanceof BowlineError)) throw error;
  show("A denied step-up", { code: error.code });
}

show("A report", await client.reports.revenue({ from: "2026-07-01", to: "2026-09-30" }));
