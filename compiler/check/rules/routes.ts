import type { Span } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import type { CheckedCapability } from "../api/capability.js";
import { findValueNode } from "../lower/value.js";
import { createDuplicateHints, reportError, reportWarning } from "../report.js";
import { getSchemeName } from "../rest/defaults.js";
import type { ProgramRuleContext } from "./rule.js";

/** Reports duplicate routes, and `security` schemes that the server does not declare. */
export function checkRoutes({ model, api }: ProgramRuleContext): void {
  const byRoute = new Map<string, CheckedCapability>();
  const findSettingSpan = ({ options, capability }: CheckedCapability, key: string): Span => {
    const rest = options.getNode("rest");
    return rest === undefined ? capability.syntax.name : findValueNode(rest, [key]);
  };
  const schemes = model.server?.rest.schemes ?? {};
  const checkedSecurityLists = new Set<unknown>();
  for (const checked of api.allSignatures) {
    const { rest } = checked.capability;
    if (rest === undefined) continue;
    const { scope } = checked.options;
    const route = `${rest.method} ${rest.path}`;
    const key = `${checked.isWebhook} ${route}`;
    const first = byRoute.get(key);
    if (first === undefined) byRoute.set(key, checked);
    else if (first.capability.id !== checked.capability.id) {
      reportError(
        scope,
        findSettingSpan(checked, "route"),
        createMessage("duplicate", "route", route),
        createDuplicateHints(first.options.scope, findSettingSpan(first, "route")),
      );
    }
    if (checkedSecurityLists.has(rest.security)) continue;
    checkedSecurityLists.add(rest.security);
    const unknownScheme = rest.security
      ?.flatMap(Object.keys)
      .find((key) => !Object.hasOwn(schemes, getSchemeName(key)));
    if (unknownScheme !== undefined)
      reportWarning(scope, findSettingSpan(checked, "security"), createMessage("unknown-scheme", unknownScheme));
  }
}
