/** Whether `segments` match a pattern such as `shelves/*`, in which `*` is one segment and `**` any number of them. */
export function matchesSegmentPattern(pattern: string, segments: readonly string[]): boolean {
  const parts = pattern.split("/");
  const greedyIndex = parts.indexOf("**");
  const surplus = segments.length - parts.length;
  if (greedyIndex < 0 ? surplus !== 0 : surplus < 0) return false;
  return parts.every((part, index) => {
    const segment = segments[index > greedyIndex ? index + surplus : index];
    return part === "**" || (part === "*" ? segment !== "" : part === segment);
  });
}
