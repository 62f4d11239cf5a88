import { escapeCommentText, formatDocComment } from "../../text/comments.js";
import { deduplicateIdentifiers, toValueIdentifier } from "../../text/identifiers.js";
import { formatInlineLiteral } from "../../text/literals.js";
import { formatGeneratedModule, formatNamedImport } from "../../text/module.js";
import type { Emitter, EmitterContext } from "../emitter.js";
import { generateHelpersModule } from "./helpers.js";

/** One constant of queries.ts. */
interface QueryExport {
  readonly name: string;
  readonly comment: string;
  readonly code: string;
}

/**
 * Creates the emitter of queries.ts: TanStack Query options and keys for the functions in functions.ts.
 * @param packageName - The framework's adapter, such as `@tanstack/react-query`.
 */
export function createQueryEmitter(name: string, packageName: string): Emitter {
  return {
    name,
    emit(context) {
      // Distinguishes the keys of two APIs that share a `QueryClient`.
      const apiKey = context.model.server?.id ?? "api";
      context.addDependency(packageName, "^5.80.0");
      return [
        { path: "queries.ts", text: generateQueriesModule(context, apiKey) },
        {
          path: "query-helpers.ts",
          text: generateHelpersModule(packageName, context.typescript.runtimeSpecifier, apiKey),
        },
      ];
    },
  };
}

function generateQueriesModule({ operations, clientModel, typescript }: EmitterContext, apiKey: string): string {
  const helpers = new Set<string>();
  const exported: QueryExport[] = [];
  for (const operation of operations) {
    const { capability, event } = operation;
    // A stream is read once, so it cannot be cached.
    if (event !== undefined) continue;
    const functionName = typescript.getFunctionName(operation);
    const pageFunctionName = typescript.getPageFunctionName(operation);
    const tags = capability.deprecated === undefined ? undefined : ["@deprecated"];
    const comment = formatDocComment("", escapeCommentText(capability.summary), tags);
    const addExport = (suffix: string, helper: string, ...others: string[]): void => {
      helpers.add(helper);
      const args = [functionName, ...others].map((argument) => `functions.${argument}`);
      exported.push({ name: functionName + suffix, comment, code: `/* @__PURE__ */ ${helper}(${args.join(", ")})` });
    };
    const isRead = capability.effect === "read";
    if (isRead) addExport("Options", "defineQuery");
    else addExport("Mutation", "defineMutation");
    if (pageFunctionName !== undefined) addExport("InfiniteOptions", "defineInfiniteQuery", pageFunctionName);
    if (isRead || pageFunctionName !== undefined) addExport("QueryKey", "defineKey");
  }
  for (const { name } of clientModel.groups) {
    exported.push({
      name: toValueIdentifier(`${name} GroupKey`),
      comment: "/** As a filter, matches every query and mutation of the group. */\n",
      code: `${formatInlineLiteral([apiKey, name])} as const`,
    });
  }
  const names = deduplicateIdentifiers(
    exported.map(({ name }) => name),
    ["defineMutation"],
  );
  const imports = ['import * as functions from "./functions.js";', formatNamedImport(helpers, "./query-helpers.js")];
  return formatGeneratedModule(
    helpers.size === 0 ? [] : imports,
    exported.map(({ comment, code }, index) => `${comment}export const ${names[index]} = ${code};`),
  );
}
