// "Your own service": a form, dropped files and a pasted error, from which `src/web/draft.rs` writes a scenario.

/** @typedef {{name: string, text?: string, isScenario?: boolean, needs?: string[], hasTraffic: boolean, verdict: string | null,
 *   table: Table | null, notes: Prose[], warnings: Prose[], error?: Failure}} Drafted */

/** The engine needs a few times as much memory, and a browser gives it 2 to 4 GB. */
const MOST_FILE_BYTES = 256 * 2 ** 20;

/** How well a draft repeats its files. @param {Drafted | undefined} drafted */
function showDrafted(drafted) {
  const box = byId("drafted", HTMLElement);
  box.hidden = !drafted || !(drafted.verdict || drafted.notes.length || drafted.warnings.length);
  if (!drafted || box.hidden) return;
  const { verdict, table, notes, warnings } = drafted;
  const lead = make("p", {}, ...prose([verdict ?? ""]), " Check the lines of its text that are marked GUESS.");
  const read = make("details", { hidden: !notes.length }, make("summary", {}, "What the files show"), list(notes, "explanation"));
  box.replaceChildren(lead, ...(table ? [grid(table, "The draft against your files")] : []), list(warnings, "warnings"), read);
}

class ServiceForm {
  #form = byId("service", HTMLFormElement);
  #pasted = byId("pasted", HTMLTextAreaElement);
  /** What a log may leave open. It is asked only then. */
  #reading = byId("reading", HTMLFieldSetElement);
  #said = byId("service-said", HTMLElement);
  /** @type {File[]} */
  #files = [];
  #background;
  #onDraft;

  /** @param {Background} background @param {(drafted: Drafted, text: string) => void} onDraft */
  constructor(background, onDraft) {
    this.#background = background;
    this.#onDraft = onDraft;
    this.#form.addEventListener("submit", (event) => (event.preventDefault(), this.#draft()));
    const picker = byId("files", HTMLInputElement);
    picker.addEventListener("change", () => (this.#add([...(picker.files ?? [])]), (picker.value = "")));
    addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    addEventListener("drop", (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      this.#add([...event.dataTransfer.files]);
    });
    addEventListener("paste", (event) => {
      const text = event.clipboardData?.getData("text");
      if (!text || (event.target instanceof Element && event.target.matches("textarea, input"))) return;
      this.#pasted.value += text;
      this.#draft();
    });
  }

  /** What has been typed and chosen, but for what belongs to a file. @returns {string[]} */
  get entries() {
    return this.#typed().map(({ value }) => value);
  }

  set entries(values) {
    this.#typed().forEach((field, at) => (field.value = values[at] ?? ""));
  }

  #typed() {
    return [this.#pasted, ...this.#fields().filter((field) => !this.#reading.contains(field))];
  }

  /** @param {File[]} files */
  #add(files) {
    if (files.length === 1 && files[0].name.endsWith(".toml")) return this.#draft(files);
    this.#keep([...this.#files.filter((old) => !files.some(({ name, size }) => name === old.name && size === old.size)), ...files]);
    this.#draft();
  }

  /** @param {File[]} files */
  #keep(files) {
    if (this.#files.some((old) => !files.includes(old))) this.#reading.querySelectorAll("select").forEach((list) => (list.value = ""));
    this.#files = files;
    /** @param {File} file */
    const item = (file) => {
      const onclick = () => (this.#keep(files.filter((other) => other !== file)), this.#said.replaceChildren());
      return make("li", {}, `${file.name} `, make("button", { type: "button", ariaLabel: `Remove ${file.name}`, onclick }, "Remove"));
    };
    byId("kept", HTMLElement).replaceChildren(...files.map(item));
    byId("work", HTMLFieldSetElement).disabled = false;
  }

  async #draft(files = [...this.#files, ...(this.#pasted.value.trim() ? [new File([this.#pasted.value], "pasted.txt")] : [])]) {
    const panel = byId("own", HTMLDetailsElement);
    panel.open = true;
    if (!this.#form.reportValidity()) return;
    const cancel = make("button", { type: "button", onclick: () => (this.#background.cancel(), this.#said.replaceChildren()) }, "Cancel");
    this.#said.replaceChildren("Drafting… ", cancel);
    const drafted = await this.#ask(files);
    if (!drafted) return;
    if (drafted.error?.help.some((words) => this.#reading.elements.namedItem(words))) this.#reading.hidden = false;
    if (drafted.error) return this.#said.replaceChildren(complaint(drafted.error));
    if (!drafted.isScenario) byId("work", HTMLFieldSetElement).disabled = drafted.hasTraffic;
    const missing = this.#fields().filter((field) => (field.ariaInvalid = String(Boolean(drafted.needs?.includes(field.name)))) === "true");
    if (drafted.text === undefined) {
      const lead = make("p", {}, make("strong", {}, "To simulate it, fill in the marked fields."));
      this.#said.replaceChildren(list(drafted.notes, "explanation"), list(drafted.warnings, "warnings"), lead);
      return missing[0]?.focus();
    }
    this.#said.replaceChildren();
    panel.open = false;
    this.#onDraft(drafted, drafted.text);
  }

  /** @param {File[]} files @returns {Promise<Drafted | null>} */
  async #ask(files) {
    /** @param {string} cause @param {Prose} help */
    const refusal = (cause, help) => /** @type {Drafted} */ ({ error: { cause: [cause], help } });
    if (files.reduce((sum, { size }) => sum + size, 0) > MOST_FILE_BYTES) {
      return refusal(`the files pass the page's limit of ${MOST_FILE_BYTES / 2 ** 20} MiB`, ["keep the hour of the incident, or give them to ", "sim new --from"]);
    }
    /** @type {Uint8Array[]} */
    const contents = [];
    for (const file of files) {
      const bytes = await file.arrayBuffer().catch(() => null);
      if (!bytes) return refusal(`${file.name} cannot be read`, ["it may be a folder, or have changed since. Remove it, and add the file itself"]);
      contents.push(new Uint8Array(bytes));
    }
    const filled = this.#fields().filter(({ value }) => value);
    const form = Object.fromEntries(filled.map(({ name, type, value }) => [name, type === "number" ? Number(value) : value]));
    return this.#background.ask({ ask: "draft", form, files: files.map(({ name }, at) => [name, contents[at].length]) }, { files: contents });
  }

  #fields() {
    return /** @type {HTMLInputElement[]} */ ([...this.#form.querySelectorAll("[name]")]);
  }
}
