import type { Model } from "../../compiler/model.js";
import { diff } from "../../diff/index.js";
import { InvalidDiscoveryError } from "../../importers/bowline/index.js";
import type { Descriptor } from "../../runtime/protocol/discovery.js";
import { EFFECTS } from "../../runtime/protocol/terms.js";
import {
  assertRule,
  assertShape,
  type ConformanceCheck,
  formatServerValue,
  isArrayOf,
  isNonEmptyString,
  isOneOf,
  memoizePerServer,
  skipIfViolated,
  skipUnless,
  ViolationError,
} from "../check.js";
import { fetchGroups } from "../discovery.js";
import { toProperties } from "../probe.js";

const SEMVER = /^(?:(?:0|[1-9]\d*)\.){2}(?:0|[1-9]\d*)(?:-[\w.-]+)?(?:\+[\w.-]+)?$/;
const MAX_SUMMARY_LENGTH = 120;
/** The scope verbs that are too weak for each effect. Any other verb is server-specific, and is accepted. */
const INSUFFICIENT_SCOPE_VERBS = { write: /:read$/, destructive: /:(?:read|write)$/, external: /:(?:read|write)$/ };

/** Returns the groups, after asserting that each descriptor has every required field. */
const getValidatedGroups = memoizePerServer(async (server) => {
  const groups = await skipIfViolated(fetchGroups(server));
  const descriptors = groups.flatMap((group) => group.descriptors);
  skipUnless(descriptors.length > 0, "the server has no capabilities");
  for (const descriptor of descriptors) {
    assertShape(`the descriptor ${formatServerValue(descriptor.id)}`, descriptor, {
      id: (id) => isNonEmptyString(id) && id.includes("."),
      version: (version) => isNonEmptyString(version) && SEMVER.test(version),
      summary: (summary) => isNonEmptyString(summary) && [...summary].length <= MAX_SUMMARY_LENGTH,
      effect: isOneOf(...EFFECTS),
      idempotent: isOneOf(true, false),
      scopes: isArrayOf(isNonEmptyString),
      async: isOneOf("never", "may", "always"),
    });
  }
  return groups.map((group) => ({ ...group, descriptors: group.descriptors as Descriptor[] }));
});

export const DESCRIPTOR_CHECKS: readonly ConformanceCheck[] = [
  {
    id: "descriptor-fields",
    rule: "Each descriptor has a valid id, version, summary, effect, idempotent, scopes and async",
    run: async (server) => void (await getValidatedGroups(server)),
  },
  {
    id: "descriptor-types",
    rule: "Each descriptor has an input and an output, and its BSig compiles",
    async run(server) {
      for (const { entry, descriptors, model } of await skipIfViolated(getValidatedGroups(server))) {
        for (const { id, sig, input, output } of descriptors.map(toProperties)) {
          assertRule(
            sig || (input !== undefined && output !== undefined),
            `${id} has neither \`sig\` nor \`input\` and \`output\``,
          );
        }
        if (model instanceof InvalidDiscoveryError)
          throw new ViolationError(`in the group ${entry.name}, ${model.message}`);
      }
    },
  },
  {
    id: "manifest-effects",
    rule: "The manifest lists each effect class that a group has",
    async run(server) {
      for (const { entry, descriptors } of await skipIfViolated(getValidatedGroups(server))) {
        for (const { id, effect } of descriptors) {
          assertRule(
            entry.effects.includes(effect),
            `${id} is ${effect}, and its group is listed as ${formatServerValue(entry.effects)}`,
          );
        }
      }
    },
  },
  {
    id: "scope-strength",
    rule: "A capability's scopes are at least as strong as its effect class",
    async run(server) {
      for (const { id, effect, scopes } of (await skipIfViolated(getValidatedGroups(server))).flatMap(
        (item) => item.descriptors,
      )) {
        const isStrong = effect === "read" || scopes.some((scope) => !INSUFFICIENT_SCOPE_VERBS[effect].test(scope));
        assertRule(isStrong, `${id} is ${effect}, and its scopes are ${formatServerValue(scopes)}`);
      }
    },
  },
  {
    id: "step-up-declared",
    rule: "A destructive or external capability requires step-up",
    advisory: true,
    async run(server) {
      const descriptors = (await skipIfViolated(getValidatedGroups(server))).flatMap((item) => item.descriptors);
      const highRisk = descriptors.filter(({ effect }) => effect === "destructive" || effect === "external");
      skipUnless(highRisk.length > 0, "the server has no such capability");
      for (const { id, effect, stepUp } of highRisk) {
        assertRule(stepUp === "required", `${id} is ${effect}, and its \`stepUp\` is ${formatServerValue(stepUp)}`);
      }
    },
  },
  {
    id: "major-version",
    rule: "A breaking change has a new major version",
    async run(server) {
      const { previousRelease } = server.options;
      skipUnless(previousRelease, "name an earlier release with --earlier");
      let isCompared = false;
      for (const { entry, model } of await skipIfViolated(getValidatedGroups(server))) {
        skipUnless(!(model instanceof InvalidDiscoveryError), `the group ${entry.name} does not compile`);
        const before = restrictToServed(previousRelease, model);
        isCompared ||= before.groups.some(({ capabilities }) => capabilities.length > 0);
        const breaking = diff(before, model).find((change) => change.breaking && change.unannounced.length > 0);
        assertRule(!breaking, `${breaking?.sentence}`);
      }
      skipUnless(isCompared, "the earlier release has none of these capabilities");
    },
  },
];

/** Removes what cannot be compared: removed capabilities, which have no version, and unpublished REST routes. */
function restrictToServed(previousRelease: Model, served: Model): Model {
  const ids = new Set(served.groups.flatMap(({ capabilities }) => capabilities.map(({ id }) => id)));
  const groups = previousRelease.groups.map((group) => ({
    ...group,
    capabilities: group.capabilities.filter(({ id }) => ids.has(id)).map((item) => ({ ...item, rest: undefined })),
  }));
  return { ...previousRelease, server: undefined, root: undefined, signatures: [], webhooks: [], groups };
}
