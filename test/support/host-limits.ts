import { forEachSubschema } from "../../compiler/schema/walk.js";

/** Lists the limits of hosts that an MCP tool exceeds. */
export function findViolations({ name, inputSchema }) {
  const violations = ["oneOf", "anyOf", "allOf"].filter((keyword) => keyword in inputSchema);
  if (!/^[\w-]{1,64}$/.test(`mcp__twelve_chars__${name}`)) violations.push("name");
  if (inputSchema.type !== "object" || !inputSchema.properties) violations.push("properties");
  const visitSchema = (schema) => {
    if ([schema.type].flat().includes("array") && typeof schema.items !== "object") violations.push("items");
    violations.push(...Object.keys(schema.properties ?? {}).filter((key) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(key)));
    if (Object.values(schema.properties ?? {}).some((value) => typeof value === "boolean")) violations.push("boolean");
    forEachSubschema(schema, visitSchema);
  };
  visitSchema(inputSchema);
  return violations.map((violation) => `${name}: ${violation}`);
}
