// A report is this page with its answers inside it, by path.

export const REPORT = JSON.parse(document.getElementById("answers")?.textContent ?? "null");

function people(answer, list, { search = "", offset = 0, limit }) {
  const text = search.trim().toLowerCase();
  const found = answer[list].filter((row) => row.user.toLowerCase().includes(text));
  return { ...answer, total: found.length, [list]: found.slice(offset, offset + limit) };
}

/** What the service would answer, or null if the report does not hold it. */
export function reported(path, values) {
  const answer = Object.hasOwn(REPORT, path) ? REPORT[path] : null;
  if (!answer || (values.day && values.day !== REPORT.groups.last_day)) return null;
  if (path === "health") return people(answer, "people", values);
  if (path === "coverage") return people(answer, "users", values);
  return answer;
}
