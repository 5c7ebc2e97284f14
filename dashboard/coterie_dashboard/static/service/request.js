// One request to the service. Whatever goes wrong becomes a Failure with a plain sentence.

import { queryOf } from "../place.js";

const SILENT = "The service does not answer.";

export class Failure extends Error {
  /** `status` is 0 unless Coterie itself answered. */
  constructor(sentence, status = 0) {
    super(sentence);
    this.status = status;
    this.passing = status === 0 || status === 429 || status >= 500;
  }
}

// Not relative to the document, since fetch refuses a URL with a password in it.
export const apiUrl = (path, values = {}) =>
  new URL(`api/${path}${queryOf(values)}`, location.origin + location.pathname).href;

/** `seconds` is how long to wait for the whole answer. `onHeaders` is told the answer's. */
export async function request(url, { seconds = 300, signal, onHeaders, ...options } = {}) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), 1000 * seconds);
  signal?.addEventListener("abort", () => limit.abort());
  let response, text;
  try {
    response = await fetch(url, { ...options, cache: "no-store", signal: limit.signal });
    text = await response.text();
  } catch {
    throw new Failure(SILENT);
  } finally {
    clearTimeout(timer);
  }
  onHeaders?.(response.headers);
  return answerOf(response, text);
}

function answerOf({ ok, status }, text) {
  let answer;
  try {
    answer = ok && !text ? null : JSON.parse(text);
  } catch {
    // A proxy's own page.
    const why = status === 413 ? "A proxy in front of the service takes nothing so large." : SILENT;
    throw new Failure(why, status === 401 ? status : 0);
  }
  if (ok) return answer;
  throw typeof answer?.error === "string" ? new Failure(answer.error, status) : new Failure(SILENT);
}

export const send = (method, path, body) => request(apiUrl(path), {
  method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" },
});
