export {
  type ApiConfig,
  type BuildOutputConfig,
  type Config,
  type CustomOutputConfig,
  defineConfig,
  type OperationNames,
  type OutputConfig,
  type OverlayConfig,
  type PaginationConfig,
  type RenameConfig,
  type SdkOutputConfig,
} from "../codegen/config/config.js";
