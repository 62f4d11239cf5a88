import type { Capability, Model, TypeWithSyntax } from "../../compiler/model.js";
import { countOperationNames } from "../../compiler/operation-ids.js";
import type { Rest, RestBody, RestResponse } from "../../compiler/rest-model.js";
import { toStandardSchema } from "../../compiler/schema/metadata.js";
import type { Schema } from "../../compiler/schema/schema.js";
import type { ParsedFile } from "../../compiler/source.js";
import { Scanner } from "../../grammar/scan/scanner.js";
import * as T from "../../grammar/scan/tokens.js";
import { SyntaxIssueLog } from "../../grammar/syntax-issues.js";
import { computeDigest } from "../../runtime/protocol/digest.js";
import { applyReviewStates } from "./edits.js";
import { SchemaDigests } from "./schema-digests.js";

/** Keeps 128 bits, so that a server cannot craft a harmless and a harmful operation with the same digest. */
function truncateDigest(digest: string): string {
  return digest.slice(-32);
}

/** Returns, by capability id, a digest of everything that a review depends on, including referenced types. */
export function computeCapabilityDigests({ groups, types }: Model): Map<string, string> {
  const schemas = new SchemaDigests(types);
  const digests = new Map<string, string>();
  const usedDigests = new Set<string>();
  const allCapabilities = groups.flatMap(({ capabilities }) => capabilities);
  const nameCounts = countOperationNames(allCapabilities);
  const namesWithOtherId = new Set(
    allCapabilities.filter(({ name, rest }) => rest && (rest.operationId ?? name) !== name).map(({ name }) => name),
  );
  for (const capability of allCapabilities) {
    const { name, rest } = capability;
    // Stored digests omit an `operationId` that only repeats a unique name.
    const repeatsName = rest?.operationId === name && nameCounts.get(name) === 1 && !namesWithOtherId.has(name);
    const digested = repeatsName ? { ...capability, rest: { ...rest, operationId: undefined } } : capability;
    const contentDigest = schemas.computeDigest(getReviewedFields(digested));
    const digest = usedDigests.has(contentDigest) ? computeDigest(contentDigest + capability.id) : contentDigest;
    usedDigests.add(digest);
    digests.set(capability.id, truncateDigest(digest));
  }
  return digests;
}

/**
 * Returns the fields to digest. It omits what an importer derives from the rest of the document: the group, the name,
 * the version, the pagination and the order of responses. Import records store these digests, so the keys must never change.
 */
function getReviewedFields(capability: Capability): unknown {
  const {
    id,
    name,
    version,
    scopes,
    syntax,
    location,
    input,
    output,
    errors,
    dryRun,
    mcp,
    rest,
    pagination,
    ...fields
  } = capability;
  return {
    ...fields,
    input: toStandardSchema(input),
    output: output && toStandardSchema(output),
    rest: rest && toDigestedRest(rest),
    mcp: rest === undefined ? { name, ...mcp } : mcp,
    errors: Object.fromEntries(Array.from(errors, ([status, type]) => [status, toDigestedSchema(type)])),
    dryRun: dryRun && toDigestedSchema(dryRun),
  };
}

function toDigestedSchema({ schema }: TypeWithSyntax): Schema | null {
  return schema === undefined ? null : toStandardSchema(schema);
}

/** Import records store these digests, so the keys `place`, `samples` and `leftovers` must never change. */
function toDigestedRest({ overridesSecurity, overridesServers, passthroughFields, ...rest }: Rest): unknown {
  const renameExamples = ({ exampleFields, ...fields }: RestBody | RestResponse): object => ({
    ...fields,
    samples: exampleFields,
  });
  const responses = rest.responses.map((response) => [
    response.status,
    renameExamples({ ...response, schema: response.schema && toStandardSchema(response.schema) }),
  ]);
  return {
    ...rest,
    parameters: rest.parameters.map(({ location, ...fields }) => ({ ...fields, place: location })),
    body: rest.body && renameExamples(rest.body),
    responses: Object.fromEntries(responses),
    leftovers: passthroughFields,
  };
}

/**
 * Digests the tokens and comments of a file without syntax errors, ignoring layout and review state. Import records
 * store the result, so the names of token types must never change.
 */
export function computeFileFingerprint(file: ParsedFile): string {
  const text = applyReviewStates(file, () => ({ effect: "read", isReviewed: true }));
  const scanner = new Scanner(text, new SyntaxIssueLog());
  scanner.scan();
  const { tokens, comments } = scanner;
  const parts: string[] = [];
  let commentIndex = 0;
  for (const [index, { tokenType, image, start }] of tokens.entries()) {
    for (
      let comment = comments[commentIndex];
      comment !== undefined && comment.start < start;
      comment = comments[++commentIndex]
    ) {
      parts.push(comment.text.trimEnd().replace(/\r\n?/g, "\n"));
    }
    if (tokenType === T.Comma || tokenType === T.Semicolon || isLeadingOperator(tokens, index)) continue;
    parts.push(tokenType.name, image);
  }
  return truncateDigest(computeDigest(JSON.stringify(parts)));
}

const TOKENS_BEFORE_TYPE: readonly unknown[] = [T.Colon, T.Equals, T.Comma, ...T.CLOSERS.keys()];

/** Whether the token is the leading `|` or `&` that the printer adds to a multi-line type. */
function isLeadingOperator(tokens: readonly T.Token[], index: number): boolean {
  const type = tokens[index]?.tokenType;
  return (type === T.Bar || type === T.Ampersand) && TOKENS_BEFORE_TYPE.includes(tokens[index - 1]?.tokenType);
}
