import { installPackages } from "../../scripts/install.mjs";

/** The tools take 160 MB and need Node 22, so they are installed only for these tests. */
export function setup() {
  installPackages(import.meta.dirname);
}
