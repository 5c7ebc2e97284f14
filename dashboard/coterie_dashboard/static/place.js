"use strict";
// Where the reader is. It is all in the URL, as #/view?study=…&method=…&id=…&day=…

function currentPlace() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  return { ...Object.fromEntries(new URLSearchParams(query)), view: path || "groups" };
}

function queryOf(values) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

/** The study and the method carry over from view to view. */
function hrefTo(view, values = {}) {
  const { study, method } = currentPlace();
  return `#/${view}${queryOf({ study, method, ...values })}`;
}

function hrefWith(changes) {
  const { view, ...values } = currentPlace();
  return hrefTo(view, { ...values, ...changes });
}
