import { checkProgram } from "../../compiler/check-program.js";
import { getOrInsert, groupBy } from "../../compiler/collections.js";
import { DeclarationPrinter } from "../../compiler/emit/discovery/declaration-printer.js";
import type { Model } from "../../compiler/model.js";
import { getOwnProperty, type Json } from "../../compiler/schema/json.js";
import { truncateSummary } from "../../compiler/text.js";
import {
  type FragmentResult,
  parseDeclarationFragment,
  parseSignatureFragment,
  parseTypeFragment,
} from "../../grammar/parse.js";
import type { Member, OptionNode, SignatureNode, Statement, TypeDeclaration, TypeNode } from "../../grammar/syntax.js";
import type { CapabilityDocs, Descriptor, PublishedGroup } from "../../runtime/protocol/discovery.js";
import type { UnsignedManifest } from "../../runtime/protocol/manifest.js";
import { EFFECTS } from "../../runtime/protocol/terms.js";
import * as ast from "../builders.js";
import { ImportError } from "../json-input.js";
import { completeDraftGroup } from "./draft.js";

/** Descriptor properties that have the same name and value as a capability option. */
const COPIED_OPTIONS = [
  "version",
  "scopes",
  "cost",
  "latencyMs",
  "deprecated",
  "sunset",
  "reviewed",
  "upload",
  "pagination",
] as const;

/** A server's discovery documents do not describe a valid BSig program. */
export class InvalidDiscoveryError extends Error {}

/**
 * Builds the checked model of a Bowline server from its discovery documents, which do not include REST routes.
 * @throws InvalidDiscoveryError if a document is malformed or the program has an error.
 */
export function importPublishedGroups(groups: readonly PublishedGroup[], manifest?: UnsignedManifest): Model {
  let statements: Statement[];
  try {
    const server = manifest ? [createServerNode(manifest)] : [];
    const entries = new Map(manifest?.groups.map((entry) => [entry.name, entry]));
    const completed = groups.map((group) => completeDraftGroup(group, entries.get(group.document.group)));
    const typesByGroup = parseTypeDeclarations(completed);
    const allTypes = [...new Set(typesByGroup.flat())];
    const scopedNames = findGroupScopedNames(allTypes);
    const isScoped = ({ name }: TypeDeclaration): boolean => scopedNames.has(name.text);
    // The linker identifies nodes, so each group needs its own copy of a scoped type.
    const groupNodes = completed.map((group, index) =>
      createGroupNode(group, structuredClone(typesByGroup[index]?.filter(isScoped) ?? [])),
    );
    statements = [...server, ...allTypes.filter((type) => !isScoped(type)), ...groupNodes];
  } catch (error) {
    if (error instanceof ImportError) throw new InvalidDiscoveryError(error.message);
    if (!(error instanceof TypeError)) throw error;
    throw new InvalidDiscoveryError("a discovery document has a missing or wrongly typed property", { cause: error });
  }
  const file = { path: "published", text: "", tree: { statements, comments: [] }, errors: [], aborted: false };
  const { model, diagnostics } = checkProgram([file], JSON.stringify(groups).length);
  const firstError = diagnostics.find(({ severity }) => severity === "error");
  if (firstError !== undefined) throw new InvalidDiscoveryError(firstError.message);
  return model;
}

/**
 * Returns the parsed node, or throws an error that starts with `label`. Each fragment is parsed separately, so that
 * none can close a bracket and inject declarations into the program.
 */
function unwrapFragment<Node>(result: FragmentResult<Node>, label: string): Node {
  if ("error" in result) throw new InvalidDiscoveryError(`${label}: ${result.error.message}`);
  return result.node;
}

function createServerNode({ server: { name, publisher, base }, auth: { issuer } }: UnsignedManifest): Statement {
  const options = Object.entries({ name, publisher, base, issuer }).map(([key, text]) =>
    ast.createValueOption(key, text),
  );
  return ast.createBlockNode("server", "api", undefined, options);
}

/**
 * Parses each type once, although every group that uses a type repeats its declaration.
 *
 * @returns The types of each group.
 */
function parseTypeDeclarations(groups: readonly PublishedGroup[]): TypeDeclaration[][] {
  const declarationsBySource = new Map<string, TypeDeclaration>();
  return groups.map(({ document, docs }) => {
    const sources = new Map<string, string>();
    const tables = [document.types, ...document.capabilities.map(({ types }) => types), docs.types];
    for (const [key, compactType] of tables.flatMap((table) => Object.entries(table ?? {}))) {
      const source = getOwnProperty(docs.types, key) ?? `type ${key} = ${compactType}`;
      if ((sources.get(key) ?? source) !== source)
        throw new InvalidDiscoveryError(`the type ${key} has conflicting declarations`);
      sources.set(key, source);
    }
    return Array.from(sources, ([key, source]) =>
      getOrInsert(declarationsBySource, source, () =>
        unwrapFragment(parseDeclarationFragment(source), `the type ${key}`),
      ),
    );
  });
}

/** Returns the names that groups declare differently, and those of all types that refer to one of them. */
function findGroupScopedNames(declarations: readonly TypeDeclaration[]): Set<string> {
  const declarationsByName = groupBy(declarations, ({ name }) => name.text);
  const names = new Set([...declarationsByName].flatMap(([name, { length }]) => (length > 1 ? name : [])));
  if (names.size === 0) return names;
  const printer = new DeclarationPrinter((name) => declarationsByName.get(name)?.[0]);
  const usesByName = groupBy(
    declarations.flatMap((user) => printer.getPrinted(user).uses.map(({ name }) => ({ name: name.text, user }))),
    ({ name }) => name,
  );
  for (const name of names) for (const { user } of usesByName.get(name) ?? []) names.add(user.name.text);
  return names;
}

function createGroupNode(
  { document: { group, summary, capabilities }, docs }: PublishedGroup,
  types: readonly TypeDeclaration[],
): Statement {
  const docsById = new Map(docs.capabilities.map((entry) => [entry.id, entry]));
  const signatures = capabilities.map((descriptor) =>
    createCapabilityNode(group, descriptor, docsById.get(descriptor.id) ?? {}),
  );
  // A generated summary lists the capabilities. As a description it would count as reworded whenever one is added.
  const isGenerated =
    docs.docs === undefined && summary === truncateSummary(signatures.map(({ name }) => name.text).join(", "));
  return ast.createBlockNode("group", group, isGenerated ? undefined : joinDescription(summary, docs.docs), [
    ...types,
    ...signatures,
  ]);
}

/** Reconstructs the signature that a descriptor was emitted from. Types in `docs` win, as they keep their doc comments. */
function createCapabilityNode(group: string, descriptor: Descriptor, docs: Partial<CapabilityDocs>): SignatureNode {
  const { id, effect, errors = {} } = descriptor;
  if (!EFFECTS.includes(effect))
    throw new InvalidDiscoveryError(`${id} has the unknown effect ${JSON.stringify(effect)}`);
  const compact = unwrapFragment(parseSignatureFragment(descriptor.sig), `the signature of ${id}`);
  if (id !== `${group}.${compact.name.text}`)
    throw new InvalidDiscoveryError(
      `the id ${id} does not match its group and signature, ${group}.${compact.name.text}`,
    );
  const parseType = (text: string, part: string): TypeNode =>
    unwrapFragment(parseTypeFragment(text), `the ${part} of ${id}`);
  const input = docs.input === undefined ? undefined : parseType(docs.input, "input");
  const output = docs.output === undefined ? compact.output : parseType(docs.output, "output");
  if (output === undefined) throw new InvalidDiscoveryError(`${id} has no output`);

  const options: OptionNode[] = COPIED_OPTIONS.filter((name) => descriptor[name] !== undefined).map((name) =>
    ast.createValueOption(name, descriptor[name] as Json),
  );
  options.push(ast.createValueOption("stepUp", descriptor.stepUp === "required"));
  if (descriptor.dryRun) options.push(ast.createOptionNode("dryRun", parseType(docs.wouldDo ?? "unknown", "dry run")));
  const errorMembers = Object.entries(errors).map(([status, text]) =>
    ast.createPropertyNode(status, parseType(text, `error ${status}`)),
  );
  if (errorMembers.length > 0) options.push(ast.createOptionNode("errors", ast.createObjectNode(errorMembers)));
  const examples = (docs.examples ?? []).map(({ summary, ...values }) =>
    ast.createObjectNode([
      ...(summary === undefined ? [] : [ast.createPropertyNode("summary", ast.createValueNode(summary))]),
      ...Object.entries(values).map(([key, json]) => ast.createPropertyNode(key, parseType(json, "example"))),
    ]),
  );
  if (examples.length > 0) options.push(ast.createOptionNode("examples", ast.createTupleNode(examples)));

  return ast.createSignatureNode({
    doc: joinDescription(descriptor.summary, docs.docs),
    modifiers: ast.toModifiers(descriptor),
    name: compact.name.text,
    parameters: input === undefined ? compact.parameters.items : toParameters(input),
    output,
    options,
  });
}

/** The `input` of a draft descriptor may name an object type. */
function toParameters(input: TypeNode): Member[] {
  if (input.kind === "object") return input.members.items;
  if ((input.kind === "annotated" || input.kind === "described") && input.type) return toParameters(input.type);
  return [{ kind: "spread", type: input, doc: undefined, keywords: [], start: 0, end: 0 }];
}

function joinDescription(summary: string, docs: string | undefined): string {
  return docs === undefined ? summary : `${summary}\n\n${docs}`;
}
