import { decodeBase64 } from "../../../runtime/client/base64.js";
import { findStatusKey } from "../../../runtime/protocol/declared-errors.js";
import { HEADERS } from "../../../runtime/protocol/http.js";
import { type Envelope, PROBLEM_BASE, type Problem } from "../../../runtime/protocol/messages.js";
import { createProblem } from "../../../runtime/protocol/problems.js";
import { joinJsonItems } from "../../../runtime/protocol/streams.js";
import type { RestResponseInfo, RestRoute } from "../../../runtime/rest/route-table.js";
import type { Json, SchemaValidator, ValidatorFactory } from "../../../runtime/validation/index.js";
import type { CallOutcome, ResponseMetadata } from "../../dispatch/invocation.js";
import type { OutgoingResponse } from "../../http/messages.js";
import type { RequestContext } from "../../http/request-context.js";

const JSON_RESPONSE: RestResponseInfo = { status: "200" };
const BODILESS_STATUSES = [204, 205, 304];

/** Encodes the outcomes of one route, with the statuses and media types that its OpenAPI operation declares. */
export class ResponseEncoder {
  private readonly successes: readonly RestResponseInfo[];
  private readonly validators: readonly (SchemaValidator | undefined)[];

  /** `errorKeys` are the status keys of the capability's declared errors. */
  constructor(
    private readonly route: RestRoute,
    private readonly errorKeys: readonly string[],
    validatorFactory: ValidatorFactory,
  ) {
    this.successes = route.successes ?? [JSON_RESPONSE];
    this.validators = this.successes.map(({ schema }) =>
      schema === undefined ? undefined : validatorFactory.createValidator(schema, { direction: "result" }),
    );
  }

  /** Whether the operation declares a 202 without a body, which can be the response for a task that has not ended. */
  get declaresAccepted(): boolean {
    return this.successes.some(({ status, as }) => status === "202" && as === "nothing");
  }

  createOutcomeResponse(
    context: RequestContext,
    outcome: CallOutcome<Envelope>,
    http: ResponseMetadata | undefined = outcome.http,
  ): OutgoingResponse {
    const { responseHeaders } = context;
    if (outcome.isReplay) responseHeaders[HEADERS.replayed] = "true";
    const response =
      outcome.problem === undefined
        ? this.createSuccessResponse(context, outcome.answer, http?.status)
        : this.createErrorResponse(context, outcome.problem);
    if (outcome.isReplay && outcome.problem === undefined) context.outcome = "replayed";
    const handlerHeaders = http?.headers;
    // Headers that were meant for a result, such as `cache-control`, must not apply to an internal error.
    if (handlerHeaders !== undefined && (outcome.problem?.status !== 500 || isDeclaredError(outcome.problem))) {
      const contentType = response.headers["content-type"];
      Object.assign(response.headers, handlerHeaders);
      if (outcome.problem !== undefined && contentType !== undefined) response.headers["content-type"] = contentType;
    }
    return response;
  }

  private createSuccessResponse(
    context: RequestContext,
    { result, receipt }: Envelope,
    requestedStatus: number | undefined,
  ): OutgoingResponse {
    context.outcome = "ok";
    if (receipt !== undefined) context.responseHeaders[HEADERS.receipt] = receipt;
    const requested = requestedStatus === undefined ? undefined : findResponse(this.successes, requestedStatus);
    const info = requested ?? this.selectSuccess(result as Json);
    const status = requested === undefined ? Number(info.status.replace("XX", "00")) : (requestedStatus as number);
    return encodeResponse(context, status, info, result);
  }

  /** Returns the first success whose type fits `result`. A redirect is sent only if no 2xx status fits. */
  private selectSuccess(result: Json): RestResponseInfo {
    const { successes, validators } = this;
    if (successes.length === 1) return successes[0] as RestResponseInfo;
    const fitting = successes.filter(({ as }, index) =>
      as === "nothing" ? result === null : result !== null && !validators[index]?.validate(result).issues,
    );
    // A 202 would say that the call has not ended.
    const isFinal = ({ status }: RestResponseInfo): boolean => status.startsWith("2") && status !== "202";
    return fitting.find(isFinal) ?? fitting[0] ?? successes.find(({ as }) => as !== "nothing") ?? JSON_RESPONSE;
  }

  private createErrorResponse(context: RequestContext, problem: Problem): OutgoingResponse {
    if (!isDeclaredError(problem)) return createProblemResponse(context, problem);
    context.outcome = "declared-error";
    const key = findStatusKey(problem.status, this.errorKeys);
    const info = this.route.errors?.find(({ status }) => status === key) ?? JSON_RESPONSE;
    return encodeResponse(context, problem.status, info, problem.data);
  }
}

/** Creates an RFC 9457 response. The hint is repeated as `detail`, which generic clients display. */
export function createProblemResponse(context: RequestContext, problem: Problem): OutgoingResponse {
  return context.createProblemResponse({ ...problem, detail: problem.bowline.hint } as Problem);
}

function isDeclaredError({ type }: Problem): boolean {
  return type === `${PROBLEM_BASE}declared-error`;
}

function findResponse(responses: readonly RestResponseInfo[], status: number): RestResponseInfo | undefined {
  const key = findStatusKey(
    status,
    responses.map((response) => response.status),
  );
  return responses.find((response) => response.status === key);
}

function encodeResponse(
  context: RequestContext,
  status: number,
  info: RestResponseInfo,
  value: unknown,
): OutgoingResponse {
  const { as = "json", type = "application/json" } = info;
  const headers = context.responseHeaders;
  if (as === "nothing" || value === undefined || BODILESS_STATUSES.includes(status)) {
    delete headers["content-type"];
    return { status, headers };
  }
  headers["content-type"] = type;
  if (as === "json") return { status, headers, body: JSON.stringify(value) };
  // The approval pages share this origin, so a result must not run scripts in it.
  headers["content-security-policy"] = "sandbox";
  if (as === "bytes" && typeof value === "string") {
    const body = decodeBase64(value);
    if (body !== undefined) return { status, headers, body };
    return createProblemResponse(
      context,
      createProblem("invalid-output", { hint: "The binary result is not base64." }),
    );
  }
  if (as === "events" || as === "jsonEvents" || (as === "jsonLines" && typeof value !== "string")) {
    const items = Array.isArray(value) && (info.isList || as === "jsonLines") ? value : [value];
    const body =
      as === "jsonLines"
        ? joinJsonItems(
            items.map((item) => JSON.stringify(item)),
            type,
          )
        : items.map((item) => formatEvent(item, info)).join("");
    return { status, headers, body };
  }
  if (typeof value === "string") {
    if (/^text\/|xml/i.test(type)) headers["content-type"] = `${type.replace(/;\s*charset=[^;]*/i, "")}; charset=utf-8`;
    return { status, headers, body: value };
  }
  // There is no mapping from a structured value to a format such as XML.
  if (typeof value === "object") headers["content-type"] = "application/json";
  return { status, headers, body: JSON.stringify(value) };
}

function formatEvent(item: unknown, { as, isEnvelope }: RestResponseInfo): string {
  const { data = "", ...fields } = isEnvelope ? Object(item) : { data: item };
  const text = typeof data === "string" && (isEnvelope || as === "events") ? data : JSON.stringify(data);
  // A line break would end the field.
  const lines = ["event", "id", "retry"].flatMap((name) =>
    (fields[name] ?? null) === null ? [] : `${name}: ${`${fields[name]}`.replace(/[\r\n]/g, " ")}\n`,
  );
  return `${lines.join("")}data: ${text.replace(/\r\n?|\n/g, "\ndata: ")}\n\n`;
}
