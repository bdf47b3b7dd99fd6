// The scenario's text. An unseen copy of it lies behind, and has the numbers of the wrapped lines and the mark of an error.

class Editor {
  #area = byId("text", HTMLTextAreaElement);
  #lines = byId("lines", HTMLElement);
  #error = byId("error", HTMLElement);

  /** @param {(text: string, inputType: string) => void} onType */
  constructor(onType) {
    this.#area.addEventListener("input", (event) => onType(this.#area.value, /** @type {InputEvent} */ (event).inputType));
  }

  /** @param {string} text */
  show(text) {
    const old = this.#area.value;
    if (old !== text) this.#area.value = text;
    this.#lines.replaceChildren(...this.#area.value.split("\n").map((line) => make("div", {}, line)));
    if (old === text) return;
    // The caret goes to where the texts begin to differ, and that line comes into view.
    let same = 0;
    while (same < old.length && old[same] === text[same]) same++;
    if (document.activeElement === this.#area) this.#area.setSelectionRange(same, same);
    this.#reveal(text.slice(0, same).split("\n").length);
  }

  /** @param {Failure | null} failure */
  showError(failure) {
    const line = failure?.line;
    this.#error.hidden = !failure;
    this.#area.ariaInvalid = String(Boolean(line));
    if (!failure) return;
    byId("source", HTMLDetailsElement).open = true;
    this.#error.replaceChildren(complaint(failure));
    if (!line) return;
    this.#error.firstElementChild?.prepend(make("button", { onclick: () => this.#select(line) }, `Line ${line}`), " ");
    this.#lines.children[line - 1]?.classList.add("wrong");
    if (document.activeElement !== this.#area) this.#reveal(line);
  }

  /** @param {number} line */
  #select(line) {
    const lines = this.#area.value.split("\n");
    const end = lines.slice(0, line).join("\n").length;
    this.#area.focus();
    this.#area.setSelectionRange(end - (lines[line - 1]?.length ?? 0), end);
    this.#reveal(line);
  }

  /** Scrolls the editor alone, and never the page. @param {number} line */
  #reveal(line) {
    const [frame, row] = [byId("editor", HTMLElement), this.#lines.children[line - 1]];
    if (!(row instanceof HTMLElement)) return;
    const depth = row.offsetTop - frame.scrollTop;
    if (depth < 0 || depth + row.offsetHeight > frame.clientHeight) frame.scrollTop = row.offsetTop - frame.clientHeight / 2;
  }
}
