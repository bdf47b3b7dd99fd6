// Keeps the results in step with the text. Only the latest text is run, however fast it changes.

/** Advice takes further runs, so it waits until the controls have been still for this long. */
const STILL_MS = 250;
/** A run that ends sooner needs no sign that it is under way. */
const QUICK_MS = 400;

class Runner {
  #results = new Results();
  #progress = byId("progress", HTMLElement);
  #stop = byId("stop", HTMLButtonElement);
  #background;
  #editor;
  #dials;
  /** @type {Choice | null} */
  #latest = null;
  #isWorking = false;
  #isAdvising = false;
  #wake = () => {};

  /** @param {Background} background @param {Editor} editor @param {Dial[]} dials */
  constructor(background, editor, dials) {
    this.#background = background;
    this.#editor = editor;
    this.#dials = dials;
  }

  /** @param {Choice} choice */
  async run(choice) {
    this.#latest = choice;
    this.#results.busy = true;
    this.#wake();
    if (this.#isWorking) return this.#background.hurry();
    this.#isWorking = true;
    for (let done; done !== this.#latest; ) await this.#work((done = this.#latest));
    this.#isWorking = false;
  }

  /** @param {Choice} choice */
  async #work(choice) {
    const isLatest = () => choice === this.#latest;
    const scenario = { file: `${choice.name}.toml`, text: choice.text };
    const requests = (choice.rival ? [null, choice.rival] : [null]).map((policy) => ({ ask: "run", ...scenario, policy, advises: false }));
    [this.#progress.hidden, this.#isAdvising] = [true, false];

    const found = await this.#ask({ ask: "sliders", ...scenario }, choice);
    if (!found) return;
    if (found.error) return this.#fail(found.error);
    if (isLatest()) this.#dials.forEach((dial) => dial.show(found.sliders[dial.id]));

    /** @type {Run[]} */
    const runs = [];
    for (const request of requests) {
      const run = await this.#ask(request, choice);
      if (!run) return;
      if (run.error && !request.policy) return this.#fail(run.error);
      runs.push(run);
    }
    this.#editor.showError(null);
    this.#results.show(runs);
    [this.#results.stale, this.#results.busy] = [false, !isLatest()];

    if (isLatest()) await new Promise((resolve) => setTimeout((this.#wake = () => resolve(null)), STILL_MS));
    this.#isAdvising = true;
    for (const [place, request] of requests.entries()) {
      const run = isLatest() && (await this.#ask({ ...request, advises: true }, choice));
      if (!run) return;
      this.#results.advise(place, run);
    }
  }

  /** Null if it was cancelled. @param {object} request @param {Choice} choice */
  async #ask(request, choice) {
    let isCancelled = false;
    const cancel = () => ((isCancelled = true), this.#background.cancel());
    const timer = setTimeout(() => {
      if (!this.#isAdvising) this.#results.stale = true;
      this.#say(this.#isAdvising ? "Trying changes…" : "Simulating…", "Cancel", cancel);
    }, QUICK_MS);
    const asked = this.#background.ask(request);
    // The text may have changed during the previous request, and then nothing else would stop this one.
    if (choice !== this.#latest) this.#background.hurry();
    const answer = await asked;
    clearTimeout(timer);
    this.#progress.hidden = true;
    if (isCancelled) {
      this.#results.busy = false;
      this.#say("Cancelled.", "Run again", () => this.#latest && this.run({ ...this.#latest }));
    }
    return answer;
  }

  /** @param {string} status @param {string} action @param {() => void} onclick */
  #say(status, action, onclick) {
    this.#progress.hidden = false;
    byId("status", HTMLElement).textContent = status;
    Object.assign(this.#stop, { textContent: action, onclick });
  }

  /** @param {Failure} failure */
  #fail(failure) {
    this.#editor.showError(failure);
    [this.#results.stale, this.#results.busy] = [true, false];
    this.#say("The scenario has an error.", "Show it", () => byId("error", HTMLElement).scrollIntoView({ block: "center" }));
  }
}
