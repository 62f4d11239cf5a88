import { expect, test } from "vitest";
import { createCatalog } from "./support.js";

const repeat = (length, format, separator = ", ") =>
  Array.from({ length }, (_, index) => format(index)).join(separator);
const SOURCE = `type User = { login: string, manager?: User, ${repeat(40, (index) => `detail${index}: int`)} }
type Order = { id: id, lines: { sku: string }[], buyer: string | User, @writeOnly secret: string }
type Huge = { ${repeat(400, (index) => `column${index}: int`)} }
group orders {
  /// Create an order
  write create(
    sku: string(1..20),
    country?: ${repeat(30, (index) => `"country${index}"`, " | ")},
    /// Where it goes.
    shipping?: { ${repeat(80, (index) => `line${index}?: string`)} }
  ): Order
  /// List orders
  read list(): { items: Order[], next?: string }
  /// Export a spreadsheet
  read export(): Huge
}`;

test("a long hit is abbreviated, and describe gives what it omits", async () => {
  const catalog = await createCatalog({ shop: SOURCE });
  expect(catalog.search("create an order").text.split("\n")[0]).toBe(
    "shop.orders.create(sku: string, country?: string, shipping?: object): Order [write, abbreviated]",
  );
  expect(catalog.search("list orders").text).toContain("\nshop.orders.create(sku) [write, abbreviated]\n");
  const whole = /sku: string\(1\.\.20\).*"country29".*line79/;
  expect(catalog.describe("shop.orders.create").text).toMatch(whole);
  expect((await catalog.call("shop.orders.create", {})).text).toMatch(whole);
  expect(catalog.describe("shop.orders.create.shipping").text).toMatch(
    /^Parameter \{ shipping\?: \{ line0.*line79\?: string \} \}\n shipping: Where it goes\.\n$/,
  );
});

test("the first hit names its result's fields, and describe opens a nested one", async () => {
  const catalog = await createCatalog({ shop: SOURCE });
  expect(catalog.search("list orders").text.match(/Result fields: .*/g)).toEqual([
    expect.stringMatching(/^Result fields: items\{id lines\{sku\} buyer\{login manager\.\* detail0 .*\}\} next$/),
  ]);
  expect(catalog.describe("shop.orders.list.items.buyer.manager").text).toMatch(
    /^ Result fields: items\.buyer\.manager\{login manager\.\* detail0 .* detail39\}\n$/,
  );
  expect(catalog.describe("shop.orders.list.unknown").isError).toBe(true);
  for (const { text } of [catalog.search("spreadsheet"), catalog.describe("shop.orders.export")]) {
    expect(text).toMatch(/Result fields: column0 .{1900,2000} \.\.\.\n/);
  }
});

test("the overview of a large catalog has only the names of its groups", async () => {
  const source = repeat(
    40,
    (index) => `/// Manage the things of kind ${index}\ngroup g${index} {\n/// Get\nread get(): int }`,
    "\n",
  );
  const catalog = await createCatalog({ shop: source });
  expect(catalog.overview()).toBe(`shop: ${repeat(40, (index) => `g${index}`, " ")}\n`);
  expect((await catalog.run("describe", {})).text).toContain("shop.g39: Manage the things of kind 39 [read]\n");
});
