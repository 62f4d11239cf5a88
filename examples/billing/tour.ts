// Shows receipts, dry runs, approvals and tasks over Bowline. `npm start tour` runs it with the URL of `bsig dev`.
import { BowlineError, type TaskUpdate } from "bsig/runtime/client";
import { remoteTransport } from "bsig/runtime/remote";
import { userSignIn } from "bsig/runtime/sign-in";
import { loopbackRedirect } from "bsig/runtime/sign-in/node";
import { createRemoteJWKSet, decodeJwt, jwtVerify } from "jose";
import { createClient } from "./generated/client.js";
import { decideApprovalAs, signInAs } from "./user.js";

function printSection(title: string, value: unknown): void {
  console.log(`\n${title}`);
  console.dir(value, { depth: null, breakLength: 100, maxStringLength: 100 });
}

/** A real client opens a browser here. */
async function openSignInPage(address: string): Promise<void> {
  console.log(`\nAda signs in at ${new URL(address).origin}`);
  await fetch(await signInAs("ada", address));
}

const [url = "http://localhost:4400"] = process.argv.slice(2);
const scopes = ["customers:read", "invoices:write", "invoices:send", "invoices:delete", "reports:read"];
const credentials = userSignIn({ clientId: "bsig-cli", redirect: loopbackRedirect({ open: openSignInPage }), scopes });
const transport = remoteTransport({ url, credentials });
const client = createClient(transport);
const customerId = "cus_4821";

const anonymous = await fetch(new URL("/bowline/v1/call/customers.get", url), { method: "POST" });
printSection("A call without a token", { status: anonymous.status, type: (await anonymous.json()).type });

// The transport verifies the manifest's signature with the publisher's did.json, and pins the server on first use.
const { manifest, identity } = await transport.discover();
printSection("The manifest, verified and pinned", { ...identity, groups: manifest.groups.map(({ name }) => name) });

printSection("A read", await client.customers.get({ customerId }));

try {
  await client.customers.get({ customerId: "cus_0" });
} catch (error) {
  if (!client.customers.get.isError(error, 404)) throw error;
  printSection("A declared error", { status: error.status, unknownCustomer: error.data.customerId });
}

try {
  await client.invoices.create({ customerId, lines: [{ description: "Logo", quantity: 0, unitPrice: "800.00" }] });
} catch (error) {
  if (!(error instanceof BowlineError)) throw error;
  printSection("An invalid input", { code: error.code, ...error.problem.bowline });
}

const { result: invoice, receipt = "" } = await client.invoices.create.withEnvelope({
  customerId,
  lines: [
    { description: "Logo", unitPrice: "800.00" },
    { description: "Business cards", quantity: 200, unitPrice: "0.45" },
  ],
});
printSection("A write, with its defaults filled in", invoice);

// The client has matched the receipt with this input and result. Anyone can check its signature with the public keys.
const keys = createRemoteJWKSet(new URL("/.well-known/bowline-jwks.json", url));
const { payload } = await jwtVerify(receipt, keys, { issuer: identity.publisher, typ: "bowline-receipt+jwt" });
printSection("Its receipt, verified", payload);

const { invoiceId } = invoice;
printSection("A dry run", await client.invoices.send.dryRun({ invoiceId }));

/** The call waits until Ada decides on the server's page. A real client shows her the link. */
function createApprovalListener(decision: "approve" | "deny"): (update: TaskUpdate) => void {
  let handledApprovalId: string | undefined;
  return ({ approval }) => {
    if (approval?.url === undefined || approval.id === handledApprovalId) return;
    handledApprovalId = approval.id;
    console.log(`\nAda is asked: ${approval.bindingMessage}\nShe opens ${approval.url} to ${decision} it`);
    void decideApprovalAs("ada", approval.url, decision);
  };
}

try {
  await client.invoices.void({ invoiceId }, { onUpdate: createApprovalListener("deny") });
} catch (error) {
  if (!(error instanceof BowlineError)) throw error;
  printSection("A denied step-up", { code: error.code });
}

const message = "Thanks for your order.";
const sent = await client.invoices.send({ invoiceId, message }, { onUpdate: createApprovalListener("approve") });
printSection("An invoice, sent after approval", { ...sent, approval: decodeJwt(sent.receipt).approval });

console.log("\nA report is under way");
const report = await client.reports.revenue(
  { from: "2026-07-01", to: "2026-09-30" },
  { onUpdate: ({ progress }) => progress?.note && console.log(`  ${progress.percent}% ${progress.note}`) },
);
printSection("The report", report);
