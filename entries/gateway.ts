export { type CreateGatewayOptions, createGateway } from "../agent/gateway/create-gateway.js";
export type { UpstreamOptions } from "../server/gateway/gateway.js";
