import { describe, expect, test } from "vitest";
import { buildContract } from "../../../codegen/contract.js";
import { normalizeForClient } from "../../../codegen/sdk/normalize-for-client.js";
import { mockResult } from "../../../compiler/mock/index.js";
import { createServer } from "../../../entries/runtime.js";
import { importForClient } from "../../../importers/import-document.js";
import { connectBridgeHost } from "../../agent/host.js";
import { parseUntrustedData } from "../../agent/support.js";
import {
  createEchoPath,
  createEmptyProject,
  createOpenApi,
  expectTypes,
  generateSdk,
  INT,
  installLibraries,
  loadSdk,
  object,
  ref,
  STRING,
} from "./support.js";

const TIMESTAMP = { type: "string", format: "date-time" };
const SENT = "2030-01-02T03:04:05.000Z";
const KIND = object({ kind: STRING }, "kind");
const extend = (parent, properties = {}, ...required) => ({ allOf: [ref(parent), object(properties, ...required)] });
const close = (schema) => ({ ...schema, additionalProperties: false });
const discriminate = (mapping?, propertyName = "kind") => ({
  discriminator: {
    propertyName,
    mapping: mapping && Object.fromEntries(Object.entries(mapping).map(([tag, name]) => [tag, ref(name).$ref])),
  },
});

const SCHEMAS = {
  // The discriminator is only on the parent.
  Message: { ...KIND, ...discriminate({ mail: "Mail", sms: "Sms" }) },
  Mail: extend("Message", { at: TIMESTAMP }, "at"),
  Sms: extend("Message", { at: STRING, parts: INT }),
  SignedMail: extend("Mail", { signature: STRING }),
  Reply: { allOf: [ref("Message")], description: "An alias" },
  AnyMessage: { oneOf: [ref("Sms"), ref("Mail")] },
  // The parent lists its children, which extend it, and nothing has a `type`.
  Filter: {
    properties: { kind: STRING },
    required: ["kind"],
    oneOf: [ref("IsSet"), ref("IsAfter")],
    ...discriminate({ isSet: "IsSet", isAfter: "IsAfter" }),
  },
  IsSet: { allOf: [ref("Filter")] },
  IsAfter: { allOf: [ref("Filter"), { properties: { at: TIMESTAMP }, required: ["at"] }] },
  // Three levels with implicit tags.
  Vehicle: { ...KIND, ...discriminate() },
  Car: extend("Vehicle", { seats: INT }, "seats"),
  Taxi: extend("Car", { fare: INT }, "fare"),
  Bike: { ...extend("Vehicle"), "x-ms-discriminator-value": "bicycle" },
  // Swashbuckle closes every part, maps the parent too, and lists the parent beside its children.
  Shape: { ...close(KIND), ...discriminate({ shape: "Shape", circle: "Circle" }) },
  Circle: { allOf: [ref("Shape"), close(object({ radius: INT }, "radius"))] },
  AnyShape: { oneOf: [ref("Shape"), ref("Circle")] },
  // A subtype has a discriminator of its own, on another property.
  Payment: { ...KIND, ...discriminate({ card: "Card", cash: "Cash" }) },
  Cash: extend("Payment"),
  Card: { ...extend("Payment", { brand: STRING }, "brand"), ...discriminate({ gold: "GoldCard" }, "brand") },
  GoldCard: extend("Card", { limit: INT }),
  // The tags are in an enum, in another case or as numbers.
  Tree: { ...object({ kind: { type: "string", enum: ["oak", "elm", "other"] } }, "kind"), ...discriminate() },
  Oak: extend("Tree", { acorns: INT }),
  Elm: extend("Tree"),
  Packet: { ...object({ kind: INT }, "kind"), ...discriminate({ 1: "Ping", 2: "Pong" }) },
  Ping: extend("Packet", { at: TIMESTAMP }),
  Pong: extend("Packet"),
  // The branches differ only by their implicit tags.
  Twin: { oneOf: [ref("Left"), ref("Right")], ...discriminate() },
  Left: object({ kind: STRING, size: INT }, "kind"),
  Right: object({ kind: STRING, label: STRING }, "kind"),
  Nested: { oneOf: [ref("Twin"), ref("Third")], ...discriminate() },
  Third: KIND,
  // A cycle without a discriminator, and OpenAPI 3.2's default.
  Entry: { ...object({ name: STRING }, "name"), oneOf: [ref("Leaf"), ref("Link")] },
  Leaf: extend("Entry", { size: INT }, "size"),
  Link: extend("Entry", { target: STRING }, "target"),
  Fallback: { oneOf: [ref("Left"), ref("Third")], discriminator: { propertyName: "kind", defaultMapping: "Third" } },
};
const OPERATIONS = "Message AnyMessage Filter Vehicle AnyShape Payment Tree Packet Twin Nested Entry Fallback".split(
  " ",
);

function createDocument() {
  const paths = OPERATIONS.map((name) => createEchoPath(`echo${name}`, ref(name)));
  return createOpenApi(Object.assign({}, ...paths), SCHEMAS);
}

test("a parent is the union of its subtypes in types, dates and validation", async () => {
  const directory = createEmptyProject();
  installLibraries(directory);
  generateSdk(directory, createDocument(), "--dates", "--validate");
  expectTypes(
    directory,
    `same<sdk.Message, sdk.Mail | sdk.Sms>();
same<sdk.Message["kind"], "mail" | "sms">();
same<sdk.Reply, sdk.Message>();
same<sdk.MessageBase, { kind: string }>();
same<sdk.SignedMail["kind"], "mail">();
same<Extract<sdk.AnyMessage, { kind: "mail" }>["at"], Date>();
same<sdk.IsSet, { kind: "isSet" }>();
same<sdk.Filter["kind"], "isSet" | "isAfter">();
same<sdk.Vehicle["kind"], "Car" | "Taxi" | "bicycle">();
same<sdk.Car["kind"], "Car" | "Taxi">();
same<sdk.Taxi, { kind: "Taxi"; seats: number; fare: number }>();
same<sdk.AnyShape, { kind: "shape" } | { kind: "circle"; radius: number }>();
same<sdk.GoldCard, { kind: "card"; brand: "gold"; limit?: number }>();
same<sdk.Payment, sdk.Cash | sdk.GoldCard>();
same<[sdk.Oak["kind"], sdk.Tree["kind"]], ["oak", "oak" | "elm" | "other"]>();
same<sdk.Packet["kind"], 1 | 2>();
same<sdk.Nested["kind"], "Left" | "Right" | "Third">();
same<sdk.Entry, { name: string; size: number } | { name: string; target: string }>();
fits<sdk.Fallback>({ kind: "anything" });
export const getDate = (message: sdk.Message): Date | undefined => (message.kind === "mail" ? message.at : undefined);`,
  );

  let response: unknown;
  const fetch = async () => Response.json(response);
  const { api } = (await loadSdk(directory)).createClient({ baseUrl: "http://localhost", fetch });
  const receive = (name, value) => {
    response = value;
    return api[`echo${name}`]({ body: {} }).catch((error) => error.code ?? error);
  };
  for (const [name, kind] of [
    ["Message", "mail"],
    ["AnyMessage", "mail"],
    ["Filter", "isAfter"],
    ["Packet", 1],
  ])
    expect(await receive(name, { kind, at: SENT })).toEqual({ kind, at: new Date(SENT) });
  for (const [name, value] of [
    ["Message", { kind: "sms", at: SENT }],
    ["AnyMessage", { kind: "sms", at: SENT }],
    ["Filter", { kind: "isSet" }],
    ["Vehicle", { kind: "Taxi", seats: 4, fare: 9 }],
    ["AnyShape", { kind: "circle", radius: 1 }],
    ["Entry", { name: "a", size: 1 }],
    ["Fallback", { kind: "anything" }],
  ])
    expect(await receive(name, value)).toEqual(value);
  for (const [name, value] of [
    ["Message", { kind: "mail" }],
    ["Filter", { at: SENT }],
    ["Filter", { kind: "isAfter" }],
    ["Vehicle", { kind: "Taxi", seats: 4 }],
    ["Twin", { kind: "Left", size: "large" }],
    ["Entry", { size: 1 }],
  ])
    expect(await receive(name, value), JSON.stringify(value)).toBe("invalid-output");
});

test("--only keeps the subtypes of a parent", () => {
  const directory = createEmptyProject();
  generateSdk(directory, createDocument(), "--only", "echoMessage");
  expect(directory.read("sdk/types.ts")).toContain("export type Message = Mail | Sms;");
  expect(directory.read("sdk/types.ts")).not.toContain("Vehicle");
});

describe("servers", async () => {
  const { model } = await importForClient(JSON.stringify(createDocument()));
  const call = (contract, name, body) => {
    const handlers = { api: Object.fromEntries(OPERATIONS.map((each) => [`echo${each}`, (input) => input.body])) };
    return createServer(contract, handlers, { approve: () => true })
      .call({ group: "api", name, input: { body } })
      .then(
        ({ result }) => result,
        (error) => error.code,
      );
  };

  test("a mock is one subtype with its tag, and is valid", async () => {
    const clientModel = normalizeForClient(model);
    const contract = buildContract(clientModel);
    const tags = {};
    for (const capability of clientModel.groups[0].capabilities) {
      const { value, isValid } = mockResult(capability, clientModel, {});
      expect([isValid, await call(contract, capability.name, value)], capability.name).toEqual([true, value]);
      tags[capability.name] = value.kind;
    }
    expect(tags).toMatchObject({ echoMessage: "mail", echoFilter: "isSet", echoTwin: "Left", echoPacket: 1 });
  });

  test.each([
    ["echoMessage", "mail"],
    ["echoFilter", "isSet"],
    ["echoTwin", "Left"],
  ])("the source model has a valid mock for %s", async (name, kind) => {
    const capability = model.groups[0].capabilities.find((each) => each.name === name);
    const mock = mockResult(capability, model, {});
    expect(mock).toMatchObject({ isValid: true, value: { kind } });
    expect(await call(buildContract(model), name, mock.value)).toEqual(mock.value);
  });

  test.each([false, true])("a parent that lists its subtypes is validated, with isGateway %s", async (isGateway) => {
    const contract = buildContract(model, isGateway);
    const filter = { kind: "isAfter", at: SENT };
    expect(await call(contract, "echoFilter", filter)).toEqual(filter);
    expect(await call(contract, "echoFilter", { at: SENT })).toBe("invalid-input");
    expect(await call(contract, "echoTwin", { kind: "Right" })).toEqual({ kind: "Right" });
  });
});

test("bsig mcp serve --mock takes and returns subtypes", async () => {
  const document = createDocument();
  for (const item of Object.values(document.paths)) item.post["x-bowline"] = { effect: "read" };
  const directory = createEmptyProject();
  directory.write({ "api.json": JSON.stringify(document) });
  const { callTool } = await connectBridgeHost(directory, ["api.json", "--mock"]);
  for (const [name, kind] of [
    ["echoFilter", "isSet"],
    ["echoTwin", "Right"],
    ["echoAnyShape", "shape"],
  ]) {
    const { text, isError } = await callTool("call", { id: `api.${name}`, input: { body: { kind } } });
    expect(isError, text).toBeFalsy();
    expect(parseUntrustedData(text).kind).toEqual(expect.any(String));
  }
});
