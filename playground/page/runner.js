// Keeps the results in step with the text. Only the latest text is run, however fast it changes.

/** Advice takes further runs, so it waits until the controls have been still for this long. */
const STILL_MS = 250;
/** A run that ends sooner needs no sign that it is under way. */
const QUICK_MS = 400;
/** So many answers are kept, since the run from before a remedy is shown again and again. */
const REMEMBERED = 8;

class Runner {
  #progress = byId("progress", HTMLElement);
  #background;
  #results;
  #listener;
  /** @type {Choice | null} */
  #latest = null;
  /** The latest last. @type {Map<string, Run>} */
  #answers = new Map();
  #isWorking = false;
  #wake = () => {};

  /** @param {Background} background @param {Results} results
   * @param {{onAdvice: (run: Run) => void, onFailure: (failure: Failure) => void}} listener */
  constructor(background, results, listener) {
    this.#background = background;
    this.#results = results;
    this.#listener = listener;
  }

  /** @param {Choice} choice */
  async run(choice) {
    this.#replace(choice);
    if (this.#isWorking) return;
    this.#isWorking = true;
    for (let done; this.#latest && done !== this.#latest; ) await this.#work((done = this.#latest));
    this.#isWorking = false;
  }

  /** @param {Failure} failure */
  fail(failure) {
    this.#replace(null);
    this.#listener.onFailure(failure);
    [this.#results.stale, this.#results.busy] = [true, false];
    this.#say("The scenario has an error.", "Show it", () => byId("error", HTMLElement).scrollIntoView({ block: "center" }));
  }

  /** @param {Choice | null} choice */
  #replace(choice) {
    [this.#latest, this.#results.busy, this.#progress.hidden] = [choice, true, true];
    this.#wake();
    this.#background.hurry();
  }

  /** @param {Choice} choice */
  async #work(choice) {
    const isLatest = () => choice === this.#latest;
    const own = { ask: "run", file: `${choice.name}.toml`, text: choice.text, policy: /** @type {string | null} */ (null), advises: false };
    const second = choice.rival === BEFORE ? { ...own, text: choice.before } : { ...own, policy: choice.rival };
    const requests = choice.rival ? [own, second] : [own];

    /** @type {Run[]} */
    const runs = [];
    for (const request of requests) {
      const run = await this.#ask(request, choice);
      if (!run || !this.#latest) return;
      if (run.error && request === own) return isLatest() && this.fail(run.error);
      runs.push(run);
    }
    this.#results.show(runs, choice);
    [this.#results.stale, this.#results.busy] = [false, !isLatest()];

    if (isLatest()) await new Promise((resolve) => setTimeout((this.#wake = () => resolve(null)), STILL_MS));
    for (const [place, request] of requests.entries()) {
      const run = isLatest() && (await this.#ask({ ...request, advises: true }, choice));
      if (!run || !isLatest()) return;
      this.#results.explain(place, run);
      if (request === own && !run.error) this.#listener.onAdvice(run);
    }
  }

  /** Null if it was cancelled. @param {{advises: boolean}} request @param {Choice} choice @returns {Promise<Run | null>} */
  async #ask(request, choice) {
    const key = JSON.stringify(request);
    const answer = this.#answers.get(key) ?? (await this.#askEngine(request, choice));
    this.#answers.delete(key);
    if (answer && !answer.error) this.#answers.set(key, answer);
    if (this.#answers.size > REMEMBERED) this.#answers.delete([...this.#answers.keys()][0]);
    return answer;
  }

  /** @param {{advises: boolean}} request @param {Choice} choice */
  async #askEngine(request, choice) {
    let isCancelled = false;
    const cancel = () => ((isCancelled = true), this.#background.cancel());
    const timer = setTimeout(() => {
      if (!request.advises) this.#results.stale = true;
      if (choice === this.#latest) this.#say(request.advises ? "Trying changes…" : "Simulating…", "Cancel", cancel);
    }, QUICK_MS);
    const asked = this.#background.ask(request);
    // The text may have changed during the previous request, and then nothing else would stop this one.
    if (choice !== this.#latest) this.#background.hurry();
    const answer = await asked;
    clearTimeout(timer);
    if (choice === this.#latest) this.#progress.hidden = true;
    if (isCancelled) {
      this.#results.busy = false;
      this.#say("Cancelled.", "Run again", () => this.run({ ...choice }));
    }
    return answer;
  }

  /** @param {string} status @param {string} textContent @param {() => void} onclick */
  #say(status, textContent, onclick) {
    this.#progress.hidden = false;
    byId("status", HTMLElement).textContent = status;
    Object.assign(byId("stop", HTMLButtonElement), { textContent, onclick });
  }
}
