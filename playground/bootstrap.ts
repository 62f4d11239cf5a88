import { getPreference } from "./ui/preferences.js";
import { prestartWorkers } from "./worker/pool.js";

// Runs before the first paint, to avoid a flash of the wrong theme.
document.documentElement.dataset.theme = getPreference("theme") ?? "";
prestartWorkers(2);
