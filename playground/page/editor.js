// The scenario's text, with its line numbers and the line of its error.

class Editor {
  #area = byId("text", HTMLTextAreaElement);
  #error = byId("error", HTMLElement);

  /** @param {() => void} onType */
  constructor(onType) {
    this.#area.addEventListener("input", () => (this.#numberLines(), onType()));
  }

  get text() {
    return this.#area.value;
  }

  set text(text) {
    this.#area.value = text;
    this.#numberLines();
  }

  /** @param {Failure | null} failure */
  showError(failure) {
    this.#error.hidden = !failure;
    this.#area.ariaInvalid = String(Boolean(failure?.line));
    if (!failure) return;
    const { cause, help, line } = failure;
    this.#area.style.setProperty("--line", String(line));
    const place = line ? [make("button", { onclick: () => this.#goTo(line) }, `Line ${line}`), " "] : [];
    this.#error.replaceChildren(make("p", {}, ...place, make("strong", {}, ...prose(cause))), make("p", {}, ...prose(help ?? "")));
  }

  /** @param {number} line */
  #goTo(line) {
    const lines = this.text.split("\n");
    const end = lines.slice(0, line).join("\n").length;
    this.#area.focus();
    this.#area.setSelectionRange(end - (lines[line - 1]?.length ?? 0), end);
    const frame = byId("editor", HTMLElement);
    frame.scrollTop = (frame.scrollHeight * line) / lines.length - frame.clientHeight / 2;
  }

  #numberLines() {
    const lines = this.text.split("\n");
    this.#area.rows = lines.length;
    byId("lines", HTMLElement).textContent = lines.map((_, at) => at + 1).join("\n");
  }
}
