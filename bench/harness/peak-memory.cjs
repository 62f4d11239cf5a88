// Preloaded into a measured program, to report its peak resident memory in KiB on descriptor 3.
const { readFileSync, writeSync } = require("node:fs");

process.on("exit", () => {
  // On Linux, maxRSS starts from the size of the parent process.
  const own = process.platform === "linux" ? /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8")) : null;
  writeSync(3, own?.[1] ?? String(process.resourceUsage().maxRSS));
});
