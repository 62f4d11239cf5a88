import customers from "../../examples/billing/customers.bsig";
import invoices from "../../examples/billing/invoices.bsig";
import reports from "../../examples/billing/reports.bsig";
import server from "../../examples/billing/server.bsig";
import { createSingleFileProject, type ProjectFile } from "../project.js";
import common from "./library/common.bsig";
import orders from "./library/orders.bsig";
import products from "./library/products.bsig";
import notes from "./notes.bsig";
import rest from "./rest.bsig";
import types from "./types.bsig";

export interface PlaygroundExample {
  readonly id: string;
  readonly title: string;
  readonly description: string;
  readonly files: readonly ProjectFile[];
}

/** The first example opens on a user's first visit. */
export const EXAMPLES: readonly PlaygroundExample[] = [
  {
    id: "notes",
    title: "First steps",
    description: "One group, with a read, a write and an approval",
    files: createSingleFileProject(notes),
  },
  {
    id: "billing",
    title: "Billing",
    description: "A whole server: generics, errors, dry runs and receipts",
    files: Object.entries({ server, invoices, customers, reports }).map(([stem, text]) => ({
      path: `${stem}.bsig`,
      text,
    })),
  },
  {
    id: "library",
    title: "Files and libraries",
    description: "Two groups that import types from a shared library",
    files: [
      { path: "orders.bsig", text: orders },
      { path: "products.bsig", text: products },
      { path: "common.bsig", text: common, isLibrary: true },
    ],
  },
  {
    id: "types",
    title: "A tour of types",
    description: "Bounds, patterns, unions and recursion as JSON Schema",
    files: createSingleFileProject(types),
  },
  {
    id: "rest",
    title: "An existing REST API",
    description: "Routes, read-only members and a webhook",
    files: createSingleFileProject(rest),
  },
];
