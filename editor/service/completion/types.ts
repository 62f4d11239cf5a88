import {
  BUILT_INS,
  isBuiltInName,
  isShadowingBuiltIn,
  STREAM_TYPE_NAME,
  TYPE_OPERATORS,
  UNION_OPERATORS,
} from "../../../compiler/check/built-ins.js";
import { findAmbiguousGroups } from "../../../compiler/link/check-imports.js";
import { scanFile } from "../../../compiler/symbols/tokens.js";
import { printDeclaredName, printStringLiteral } from "../../../grammar/print/tokens.js";
import * as T from "../../../grammar/scan/tokens.js";
import { describeBuiltInType } from "../builtin-docs.js";
import type { Completion } from "../results.js";
import { stripLeadingKeywords } from "./frames.js";
import { completeImportableTypes } from "./imports.js";
import { type CompletionRequest, getEnclosingFrames, parseTypeTokens } from "./request.js";

export function completeTypeNames(request: CompletionRequest): Completion[] {
  const printName = (name: string): string => printDeclaredName(name, isBuiltInName(name));
  const parameters = getTypeParametersInScope(request);
  const { resolver, file } = request;
  const group = getEnclosingFrames(request)
    .find(({ listKind }) => listKind === "group")
    ?.parentTokens.at(-1)?.image;
  const visibleNames = resolver.scopes.listVisibleNames(file);
  const declared = [...visibleNames].flatMap((name) => {
    const types = parameters.includes(name) ? [] : resolver.scopes.resolve(file, group, name);
    return types[0] === undefined || findAmbiguousGroups(types) ? [] : [[name, types[0]] as const];
  });
  const shadowed = new Set(declared.filter(([, { syntax }]) => isShadowingBuiltIn(syntax)).map(([name]) => name));
  const builtIns = [
    ...BUILT_INS.keys(),
    "null",
    ...(allowsVoid(request) ? ["void"] : []),
    ...TYPE_OPERATORS.keys(),
    ...[...UNION_OPERATORS.keys()].filter((name) => !visibleNames.has(name)),
  ];
  const isOutput = allowsVoid(request) && request.context.item.at(-2)?.tokenType === T.CloseRound;
  if (isOutput && !visibleNames.has(STREAM_TYPE_NAME)) builtIns.push(STREAM_TYPE_NAME);
  return [
    ...parameters.map((name): Completion => ({ label: name, kind: "typeParameter", text: printName(name) })),
    ...builtIns
      .filter((name) => !shadowed.has(name))
      .map((name): Completion => ({ label: name, kind: "builtIn", text: name, docs: describeBuiltInType(name) })),
    ...declared.map(
      ([name, { syntax }]): Completion => ({
        label: name,
        kind: "type",
        text: shadowed.has(name) ? name : printName(name),
        ...(syntax.parameters && { detail: `${name}<${syntax.parameters.map(({ text }) => text).join(", ")}>` }),
        ...(syntax.doc !== undefined && { docs: syntax.doc }),
      }),
    ),
    ...completeImportableTypes(request),
  ];
}

/**
 * In the second argument of `Pick` or `Omit`, completes the first argument's unlisted properties. Elsewhere returns
 * undefined.
 */
export function completeSelectedProperties(request: CompletionRequest): Completion[] | undefined {
  const { opening, parentTokens, previousItems, item } = request.context;
  const isPickOrOmit = opening?.tokenType === T.OpenAngle && /^(?:Pick|Omit)$/.test(parentTokens.at(-1)?.image ?? "");
  if (!isPickOrOmit || previousItems.length !== 1) return undefined;
  const source = parseTypeTokens(request, previousItems[0] ?? []);
  const members = (source && request.resolver.getProperties(source.file, source.node)) ?? [];
  return [...members]
    .filter(([name]) => !item.some(({ image }) => image === name))
    .map(([name, { node }]) => ({
      label: name,
      kind: "member",
      text: printStringLiteral(name),
      ...(node.doc !== undefined && { docs: node.doc }),
    }));
}

/** Returns the type parameters of the enclosing `type Name<...>` declaration. */
function getTypeParametersInScope(request: CompletionRequest): string[] {
  const frames = getEnclosingFrames(request);
  const index = frames.findIndex(({ listKind }) => listKind === "file" || listKind === "group");
  const [word, , opening, closing] = stripLeadingKeywords(
    index === 0 ? request.context.item : (frames[index - 1]?.parentTokens ?? []),
  );
  if (word === undefined || !T.isWord(word, "type") || opening?.tokenType !== T.OpenAngle || closing === undefined)
    return [];
  return scanFile(request.file)
    .tokens.filter((token) => token.start > opening.start && token.start < closing.start && T.isName(token))
    .map(({ image }) => image);
}

/** `void` is valid only as a whole output or error type. */
function allowsVoid({ context: { listKind, item, path } }: CompletionRequest): boolean {
  if (item.at(-1)?.tokenType !== T.Colon) return false;
  return item.at(-2)?.tokenType === T.CloseRound || (listKind === "typed entries" && !path[0]?.startsWith("@"));
}
