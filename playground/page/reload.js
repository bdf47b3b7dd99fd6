// What was typed outlasts a reload. It is kept in the tab's own store, which goes when the tab is closed.

/** @typedef {{states: State[], state: State, entries: string[], hash: string}} Kept `hash` is the address that `state` had. */

/** Returns what the tab had before it was reloaded. A browser may refuse the store, or find it full.
 * @param {string} version Another one may not understand what was kept. @param {() => Kept} now @returns {Kept | null} */
function keepAcrossReloads(version, now) {
  const key = `${location.pathname} ${version}`;
  addEventListener("beforeunload", (event) => {
    try {
      sessionStorage.setItem(key, JSON.stringify(now()));
    } catch {
      if (now().states.length) event.preventDefault();
    }
  });
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}
