import { isRecord } from "../../../../runtime/client/conversion-schema.js";
import type { AllowRule, LoginUser, UserAccess } from "./options.js";

const LIST_PATTERNS = {
  allowedEmails: [/^[^\s*]+@[^\s@*]+$/, "e-mail addresses"],
  allowedDomains: [/^[^\s@*/]+$/, "domains such as example.com"],
  allowedSubjects: [/./, "sub claims"],
} as const;

/** Throws if `rule` is empty or malformed. */
export function validateAllowRule(rule: AllowRule): void {
  let entryCount = 0;
  for (const [name, [pattern, description]] of Object.entries(LIST_PATTERNS)) {
    const entries = rule[name as keyof typeof LIST_PATTERNS] ?? [];
    if (!Array.isArray(entries) || !entries.every((entry) => typeof entry === "string" && pattern.test(entry))) {
      throw new Error(`\`${name}\` must be a list of ${description}, got ${JSON.stringify(entries)}.`);
    }
    entryCount += entries.length;
  }
  if (entryCount === 0 && typeof rule.allowLogin !== "function") {
    throw new Error(
      "The built-in issuer needs a rule for who may sign in: set `allowedEmails`, `allowedDomains`, `allowedSubjects` or `allowLogin`.",
    );
  }
}

/** Returns the access that `rule` gives `user`, or undefined if it rejects the user. */
export async function applyAllowRule(rule: AllowRule, user: LoginUser): Promise<UserAccess | undefined> {
  const { allowedEmails, allowedDomains, allowedSubjects, allowLogin } = rule;
  const { subject, email } = user;
  const domain = email?.slice(email.lastIndexOf("@") + 1);
  const matchesLists =
    (allowedEmails ?? allowedDomains ?? allowedSubjects) === undefined ||
    allowedSubjects?.includes(subject) ||
    allowedEmails?.some((entry) => toAsciiLowerCase(entry) === email) ||
    allowedDomains?.some((entry) => toAsciiLowerCase(entry) === domain);
  if (!matchesLists) return undefined;
  const access = allowLogin === undefined ? true : await allowLogin(user);
  if (!access) return undefined;
  if (access === true) return {};
  // Any other object, such as a database row or an empty array of rows, would grant every scope by mistake. So would
  // `{ scopes: scopesByRole[role] }` for an unknown role.
  const isValid =
    isRecord(access as unknown) &&
    Object.keys(access).every((name) => name === "scopes" || name === "claims") &&
    (!("scopes" in access) || Array.isArray(access.scopes));
  if (isValid) return access;
  throw new Error("`allowLogin` must return a boolean, or an object with only `scopes` (an array) and `claims`.");
}

/** Creates the user that the provider's `claims` describe. */
export function createLoginUser(claims: LoginUser["claims"] & { readonly sub: string }): LoginUser {
  const { sub, email, email_verified: verified, xms_edov: domainVerified } = claims;
  // Cognito's UserInfo has a string. Entra has no `email_verified`, and states instead that the domain is verified.
  const isVerified = verified === true || verified === "true" || domainVerified === true;
  const hasAddress = isVerified && typeof email === "string" && email.includes("@");
  return { subject: sub, email: hasAddress ? toAsciiLowerCase(email) : undefined, claims };
}

/** `toLowerCase` would also map other characters to ASCII, such as the Kelvin sign to `k`. */
function toAsciiLowerCase(text: string): string {
  return text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}
