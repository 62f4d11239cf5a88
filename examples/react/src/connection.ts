import { createConnection } from "../generated/functions.js";

export const connection = createConnection({ baseUrl: location.origin });
