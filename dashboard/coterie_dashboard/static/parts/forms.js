// Fields, and forms that say what came of them.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "../html.js";
import { amend, usePlace } from "../place.js";
import { Notice } from "./layout.js";

const PAUSE_MS = 150;

/**
 * A value of the URL that the reader types or drags. It changes at once here, and in the URL when
 * they pause, so that each key or pixel is not a request.
 */
export function useDraft(name) {
  const place = usePlace();
  const [draft, setDraft] = useState(null);
  const timer = useRef();
  useLayoutEffect(() => () => clearTimeout(timer.current), []);
  const change = (value) => {
    setDraft(value);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      amend({ [name]: value, offset: null });
      setDraft(null);
    }, PAUSE_MS);
  };
  return [draft ?? place[name], change];
}

export function Search({ label }) {
  const [text, change] = useDraft("search");
  return html`<input type="search" value=${text ?? ""} placeholder=${label} aria-label=${label}
    maxlength="256" autocomplete="off" spellcheck=${false}
    onInput=${({ target }) => change(target.value)} />`;
}

/** `options`, if given, are pairs of a value and its words. */
export function Field({ label, options, lines, ...input }) {
  const control = options
    ? html`<select ...${input}>
        ${options.map(([value, words]) => html`<option value=${value}>${words}</option>`)}
      </select>`
    : html`<${lines ? "textarea" : "input"} rows=${lines} autocomplete="off" ...${input} />`;
  return html`<label class=${lines ? "field whole" : "field"}><span>${label}</span>${control}</label>`;
}

/** Returns what runs an action, whether one is running, and a notice of how the last one ended. */
export function useAction() {
  const [{ busy, tone, words }, setState] = useState({});
  async function run(action) {
    if (busy) return;
    setState({ busy: true });
    try {
      setState({ tone: "good", words: await action() });
    } catch (error) {
      setState({ tone: "bad", words: error.message });
    }
  }
  const role = tone === "bad" ? "alert" : "status";
  return [run, busy, words && html`<${Notice} tone=${tone} role=${role}>${words}<//>`];
}

/** `onSend` gets the fields that are filled in, and returns what to tell the reader. */
export function Form({ action, danger, onSend, onCancel, children }) {
  const [run, busy, outcome] = useAction();
  function submit(event) {
    event.preventDefault();
    const form = event.currentTarget;
    const fields = [...new FormData(form)].map(([name, text]) => [name, text.trim()]);
    run(async () => {
      const words = await onSend(Object.fromEntries(fields.filter(([, text]) => text)));
      form.reset();
      return words;
    });
  }
  return html`
    <form onSubmit=${submit}>
      <div class="fields">
        ${children}
        <button class=${danger ? "danger" : "primary"} aria-disabled=${Boolean(busy)}>
          ${busy ? "Working…" : action}
        </button>
        ${onCancel && html`<button type="button" onClick=${onCancel}>Cancel</button>`}
      </div>
      ${outcome}
    </form>`;
}
