import type { AuthorizationAttempt, AuthorizationCallback, Redirect } from "./options.js";

// These globals are declared here so that the module also compiles without the `dom` library.
declare const location: { href: string; origin: string; pathname: string; assign(url: string): void };
declare const history: { state: unknown; replaceState(state: unknown, unused: string, url: string): void };
declare const sessionStorage: {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
};
declare function addEventListener(type: "pageshow", listener: (event: { persisted: boolean }) => void): void;

const STORAGE_KEY = "bsig sign-in";

/**
 * Signs in by navigating the current page to the issuer. The call that needed the token never resolves; the same call
 * succeeds after the page has loaded again.
 * @param redirectUri - The URL that the issuer redirects back to. Defaults to the current page.
 * @returns The `redirect` option for `userSignIn`.
 */
export function pageRedirect(redirectUri: string = location.origin + location.pathname): Redirect {
  let callback = readCallbackFromLocation();
  return {
    async authorize(start) {
      const attempt = await start(redirectUri);
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ attempt, from: location.href }));
      location.assign(attempt.url);
      // The back button may restore this page from the back/forward cache.
      return new Promise((_resolve, reject) => {
        addEventListener(
          "pageshow",
          ({ persisted }) => persisted && reject(new Error("the user navigated back without signing in")),
        );
      });
    },
    takeCallback(session) {
      if (callback?.attempt.session !== session) return undefined;
      const result = callback;
      callback = undefined;
      return result;
    },
  };
}

/** Returns the callback in the page's URL, if any, and removes its code from the address bar and the history. */
function readCallbackFromLocation(): AuthorizationCallback | undefined {
  const saved: { attempt: AuthorizationAttempt; from: string } | null = JSON.parse(
    sessionStorage.getItem(STORAGE_KEY) ?? "null",
  );
  const url = new URL(location.href);
  if (saved === null || url.searchParams.get("state") !== saved.attempt.state) return undefined;
  sessionStorage.removeItem(STORAGE_KEY);
  history.replaceState(history.state, "", new URL(saved.from).pathname === url.pathname ? saved.from : url.pathname);
  return { attempt: saved.attempt, url: url.href };
}
