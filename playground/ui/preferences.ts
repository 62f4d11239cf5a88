type PreferenceName = "theme" | "tab" | "split" | "open" | "file" | `try.${string}`;

/** Returns this tab's value, else the latest of any tab. Returns undefined if storage is blocked. */
export function getPreference(name: PreferenceName): string | undefined {
  try {
    return sessionStorage.getItem(`bsig.${name}`) ?? localStorage.getItem(`bsig.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Stores `value`, or removes the preference if `value` is undefined. */
export function setPreference(name: PreferenceName, value: string | undefined): void {
  try {
    for (const storage of [sessionStorage, localStorage]) {
      if (value === undefined) storage.removeItem(`bsig.${name}`);
      else storage.setItem(`bsig.${name}`, value);
    }
  } catch {
    // Storage is blocked, so the preference lasts only until the page is closed.
  }
}
