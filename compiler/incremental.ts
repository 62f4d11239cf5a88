import { CheckerState } from "./check/checker-state.js";
import { UnitCache } from "./check/unit-cache.js";
import { type CheckResult, checkWithState } from "./check-program.js";
import type { ParsedFile } from "./source.js";
import { getStatementReferences } from "./symbols/occurrences.js";

/**
 * Checks the versions of one program as it is edited, with the same results as `checkProgram`. It redoes the work only
 * for the declarations that `reparseFile` has replaced, and for those that depend on them.
 */
export class IncrementalChecker {
  private readonly state = new CheckerState(0);
  private readonly cache = new UnitCache(this.state, (statement) => getStatementReferences(statement).names);

  check(files: readonly ParsedFile[]): CheckResult {
    const result = this.run(files);
    if (!this.state.expansion.isExhausted) return result;
    // Where a limit on the whole program is reported depends on every unit before it.
    this.cache.clear();
    const uncachedResult = this.run(files);
    this.cache.clear();
    return uncachedResult;
  }

  private run(files: readonly ParsedFile[]): CheckResult {
    this.state.reset(files, this.cache);
    return checkWithState(files, this.state, this.cache);
  }
}
