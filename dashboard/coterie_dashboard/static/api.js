"use strict";
// Asks the service or, in a report, looks the answer up.

const REPORT = JSON.parse(document.getElementById("answers")?.textContent ?? "null");

function apiUrl(path, values = {}) {
  const { study, method } = currentPlace();
  return `api/${path}${queryOf({ study, method, ...values })}`;
}

async function ask(path, values = {}) {
  if (REPORT) return REPORT[path] ?? null;
  const response = await fetch(apiUrl(path, values)).catch(() => {
    throw new Error("The service does not answer. Check that it runs; this page keeps trying.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
