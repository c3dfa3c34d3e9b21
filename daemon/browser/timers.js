// Runs before the page's scripts, and counts the short timers that may yet bring text.
// A timer that timers have set three times over is a clock or a carousel, and is not waited for.
(() => {
  const set = window.setTimeout, clear = window.clearTimeout, waiting = new Set();
  let depth = 0;
  window.setTimeout = (action, delay, ...rest) => {
    if (typeof action !== "function") return set(action, delay, ...rest);
    const own = depth + 1;
    const id = set(() => {
      waiting.delete(id);
      depth = own;
      try { action.apply(window, rest); } finally { depth = 0; }
    }, delay);
    if (own <= 3 && !(delay > 3000)) waiting.add(id);
    return id;
  };
  window.clearTimeout = (id) => { waiting.delete(id); clear(id); };
  // Once the page is idle: whether it has loaded, the length of its text, and its timers.
  const whenIdle = window.requestIdleCallback.bind(window), Later = Promise;
  const state = () =>
    [document.readyState === "complete", document.documentElement?.textContent.length, waiting.size];
  const look = () => new Later((done) => whenIdle(() => done(state()), { timeout: 500 }));
  Object.defineProperty(window, "__refreshdLook", { value: look });
})();
