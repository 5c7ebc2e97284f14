// Counts the answers that a view still waits for, and says so to screen readers.

// One answer often leads to the next question, which this leaves time for.
const SETTLING_MS = 40;
const waiting = [];
let [count, element, timer] = [0, null, null];

function show() {
  clearTimeout(timer);
  if (count) element?.setAttribute("aria-busy", "true");
  else timer = setTimeout(loaded, SETTLING_MS);
}

function loaded() {
  element?.setAttribute("aria-busy", "false");
  for (const action of waiting.splice(0)) action();
}

export function watchLoading(main) {
  element = main;
  show();
}

/** Returns the function that ends it. */
export function startLoading() {
  let ended = false;
  count += 1;
  show();
  return () => {
    if (!ended) count -= 1;
    ended = true;
    show();
  };
}

export function whenLoaded(action) {
  waiting.push(action);
  show();
}
