import { expect, test } from "vitest";
import { startGateway } from "./support.js";

const SOURCE = `
group files {
  /// Call get
  read get(key: string): unknown { rest: { route: "GET /files/{key+}" } }
  /// Call getReserved
  read getReserved(key: string): unknown { rest: { route: "GET /raw/{key}", reserved: [key] } }
  /// Call getInRepo
  read getInRepo(repo: string, key: string): unknown { rest: { route: "GET /repos/{repo}{+key}" } }
  /// Call getWithSuffix
  read getWithSuffix(key: string, suffix: string): unknown { rest: { route: "GET /parts/{key+}.{suffix}" } }
  /// Call getSecret
  read getSecret(key: string): unknown { rest: { route: "GET /files/{key}/secret" } }
}
group payments {
  /// Call get
  read get(id: string): unknown { rest: { route: "GET /payments/{id}" } }
  /// Call listRefunds
  read listRefunds(id: string): unknown { rest: { route: "GET /payments/{id}/refunds" } }
  /// Call update
  write update(id: string): unknown { rest: { route: "POST /payments/{id}", reserved: [id] } }
  /// Call refund
  destructive refund(id: string): unknown { rest: { route: "POST /payments/{id}/refunds" } }
  /// Call void
  destructive void(id: string): unknown { rest: { route: "POST /payments/{id}:void" } }
  /// Call purge
  destructive purge(): unknown { rest: { route: "POST /payments/purge" } }
}`;

/** Returns, for each call, the request that reached the upstream or else the problem's code. */
async function sendCalls(calls) {
  const { call, requests } = await startGateway(SOURCE);
  const results = [];
  for (const [id, input] of calls) {
    const { code } = await call(id, input, { key: crypto.randomUUID() });
    results.push([id, input, requests.pop()?.line ?? code]);
  }
  return results;
}

test("a value that keeps its slashes cannot leave the operation's path", async () => {
  const keys = ["..", "a/../../b", "./a", "a\\..\\b", "/", "//"];
  const reservedKeys = [...keys, "%2e%2E/a", ".%2e", "a%2f..%2Fb", "a%5c..", "..;/a", "a/%2e%2e;x=1/b"];
  const calls = [
    ...keys.map((key) => ["files.get", { key }, "invalid-input"]),
    ...reservedKeys.map((key) => ["files.getReserved", { key }, "invalid-input"]),
    ["files.getInRepo", { repo: "..", key: "/admin" }, "invalid-input"],
    ["files.getWithSuffix", { key: "a/", suffix: "." }, "invalid-input"],
    ["files.get", { key: "%2e%2e/..;/a..b/.c" }, "GET /v1/files/%252e%252e/..%3B/a..b/.c"],
    ["files.getReserved", { key: "a/.\t./..?b#c" }, "GET /v1/raw/a/.%09./..%3Fb%23c"],
    ["files.getInRepo", { repo: "a", key: "/b" }, "GET /v1/repos/a/b"],
  ];
  expect(await sendCalls(calls)).toEqual(calls);
});

test("a path value cannot select another operation, which has its own scopes and approval", async () => {
  const ids = ["1/refunds", "1/Refunds/", "1//refunds", "1%2Frefunds", "1\\refunds", "1/refunds;a", "1:void", "purge"];
  const calls = [
    ...ids.map((id) => ["payments.update", { id }, "invalid-input"]),
    ["files.get", { key: "a/secret" }, "invalid-input"],
    ["files.get", { key: "a/b/secret" }, "GET /v1/files/a/b/secret"],
    ["files.getSecret", { key: "a" }, "GET /v1/files/a/secret"],
    ["payments.update", { id: "EU/1%FF" }, "POST /v1/payments/EU/1%FF"],
    ["payments.get", { id: "purge" }, "GET /v1/payments/purge"],
    ["payments.get", { id: "1/refunds" }, "GET /v1/payments/1%2Frefunds"],
  ];
  expect(await sendCalls(calls)).toEqual(calls);
});
