import { expect, test } from "vitest";
import { isOnOrigin } from "../../byoag/connector/origins.js";

test("a URL with a Latin-1 host still parses once its caller is optimized", () => {
  const urls = Array(50_000).fill("https://bücher.example/a");
  expect(urls.filter((url) => !isOnOrigin(url, "https://xn--bcher-kva.example")).length).toBe(0);
});
