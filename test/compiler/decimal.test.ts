import fc from "fast-check";
import { expect, test } from "vitest";
import { buildContract } from "../../codegen/contract.js";
import { createServer, inProcess } from "../../entries/runtime.js";
import { compareDecimals } from "../../runtime/validation/decimal.js";
import { compileModel } from "../support/model.js";
import { wrapInGroup } from "./check/support.js";

test("a server rejects an amount outside the range, to the last digit", async () => {
  const contract = buildContract(compileModel(wrapInGroup("write refund(amount: decimal(0.01..100)): decimal")));
  const client = inProcess(createServer(contract, { g: { refund: ({ amount }) => amount } }));
  const isAccepted = (amount) =>
    client.call({ group: "g", name: "refund", input: { amount } }).then(
      () => true,
      (error) => (error.code === "invalid-input" ? false : error),
    );
  const amounts = ["0.01", "0100.000", "-5.00", "-0", "0.00999999999999999999", "100.00000000000000000001", "1e1"];
  expect(await Promise.all(amounts.map(isAccepted))).toEqual([true, true, false, false, false, false, false]);
});

test("decimals are ordered as their exact values are", () => {
  const decimal = fc.stringMatching(/^-?[019]{1,3}(\.[019]{1,3})?$/);
  const toThousandths = (text) => Math.round(Number(text) * 1000);
  fc.assert(
    fc.property(
      decimal,
      decimal,
      (a, b) => Math.sign(compareDecimals(a, b)) === Math.sign(toThousandths(a) - toThousandths(b)),
    ),
    { seed: 1, numRuns: 1000 },
  );
});
