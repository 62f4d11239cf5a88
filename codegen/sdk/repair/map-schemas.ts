import type { Capability, Model, Webhook } from "../../../compiler/model.js";
import type { Rest, RestContent } from "../../../compiler/rest-model.js";
import type { Schema } from "../../../compiler/schema/schema.js";

/**
 * Returns `model` with the schema of each named type, input, output, response and error replaced. A part
 * that has no changed schema is not copied.
 * @param transform - Called once for each schema object, so a capability's output and its response's schema remain the
 *   same object. `location` is the name of the type or the operation.
 */
export function mapModelSchemas(model: Model, transform: (schema: Schema, location: string) => Schema): Model {
  const results = new Map<Schema, Schema>();
  const mapSchema = <Input extends Schema | undefined>(schema: Input, location: string): Input => {
    if (schema === undefined) return schema;
    if (!results.has(schema)) results.set(schema, transform(schema, location));
    return results.get(schema) as Input;
  };
  const mapOwner = <Owner extends { readonly schema: Schema | undefined }>(owner: Owner, location: string): Owner => {
    const schema = mapSchema(owner.schema, location);
    return schema === owner.schema ? owner : { ...owner, schema };
  };
  const mapAlternates = <Content extends RestContent>(content: Content, location: string): Content => {
    if (content.alternateSchemas === undefined) return content;
    const entries = Object.entries(content.alternateSchemas).map(([type, schema]) => [
      type,
      mapSchema(schema, location),
    ]);
    return { ...content, alternateSchemas: Object.fromEntries(entries) };
  };
  const mapRest = (rest: Rest, location: string): Rest => {
    const body = rest.body && mapAlternates(rest.body, location);
    const responses = rest.responses.map((each) => mapAlternates(mapOwner(each, location), location));
    const isUnchanged = body === rest.body && responses.every((each, index) => each === rest.responses[index]);
    return isUnchanged ? rest : { ...rest, body, responses };
  };
  const mapOperation = <Operation extends Capability | Webhook>(item: Operation, location: string): Operation => {
    const input = mapSchema(item.input, location);
    const output = mapSchema(item.output, location);
    const rest = item.rest && mapRest(item.rest, location);
    return input === item.input && output === item.output && rest === item.rest
      ? item
      : { ...item, input, output, rest };
  };
  const mapCapability = (item: Capability): Capability => {
    const mapped = mapOperation(item, item.id);
    const errors = mapValues(item.errors, (error) => mapOwner(error, item.id));
    return errors === item.errors ? mapped : { ...mapped, errors };
  };
  return {
    ...model,
    types: mapValues(model.types, mapOwner),
    groups: model.groups.map((group) => ({ ...group, capabilities: group.capabilities.map(mapCapability) })),
    webhooks: model.webhooks.map((webhook) => mapOperation(webhook, webhook.name)),
  };
}

/** Returns `map` itself if `transform` changes no value. */
function mapValues<Value>(
  map: ReadonlyMap<string, Value>,
  transform: (value: Value, key: string) => Value,
): ReadonlyMap<string, Value> {
  let copy: Map<string, Value> | undefined;
  map.forEach((value, key) => {
    const mapped = transform(value, key);
    if (mapped !== value) copy = (copy ?? new Map(map)).set(key, mapped);
  });
  return copy ?? map;
}
