// Joins the controls, the engine and the results. Each control changes the scenario's text, and all else follows from that.

const FIRST_EXAMPLE = "starving";

/** @typedef {{examples: Example[], policies: string[], mostBytes: number, version: string}} Menu */

/** @param {string} name @param {string} text */
function save(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
}

/** @param {string} text Empty to remove the notice. */
function notify(text) {
  Object.assign(byId("notice", HTMLElement), { textContent: text, hidden: !text });
}

async function main() {
  const module = await WebAssembly.compile(await new Response(unpack(byId("engine", HTMLScriptElement).text)).arrayBuffer());
  // Checking and rewriting a text are quick, and must not wait for a worker that is busy.
  const ask = await connect(module, () => {});
  /** @type {Menu} */
  const menu = ask({ ask: "menu" });
  const [rivals, said, reset] = [byId("rival", HTMLSelectElement), byId("said", HTMLElement), byId("reset", HTMLElement)];
  const earlier = new Option("the run before the change", BEFORE);
  rivals.append(earlier, ...[...menu.policies, "dotnet:governor=true"].map((policy) => new Option(policy)));
  byId("version", HTMLElement).textContent = menu.version;
  byId("source", HTMLDetailsElement).open = matchMedia("(min-width: 1101px)").matches;
  offerManual(ask);

  /** @param {State} next */
  const show = (next) => {
    if (next.name !== state.name) [...dials, tuner].forEach((control) => control.forget());
    if (next.drafted !== state.drafted) showDrafted(next.drafted);
    state = next;
    shelf.show(state);
    editor.show(state.text);
    earlier.hidden = earlier.disabled = !state.before;
    rivals.value = state.rival;
    reset.hidden = !shelf.isExample(state.name) || shelf.isExample(state.label);
    notify((said.textContent = ""));
    const { error, sliders, tuning } = ask({ ask: "controls", file: `${state.name}.toml`, text: state.text });
    /** @param {Slider} slider */
    const asFirstMoved = (slider) => ({ ...(state.held[slider.keys[0][0]] ?? slider), value: slider.value });
    dials.forEach((dial) => dial.show(sliders?.[dial.id].map(asFirstMoved) ?? []));
    tuner.show(state, tuning);
    if (error) return runner.fail(error);
    editor.showError(null);
    runner.run(state);
  };
  /** @param {Partial<State>} changes @param {string} gesture */
  const change = (changes, gesture = "") => {
    const next = { ...state, ...changes };
    if (next.text !== state.text && shelf.isExample(next.label)) next.label = shelf.freeLabel(`${next.name}, changed`);
    undo.record(state, gesture);
    show(next);
    address.follow(next);
  };
  /** Goes to another scenario, from which Back returns. @param {State} next */
  const turnTo = (next) => {
    address.write(state);
    address.write(next, "pushState");
    undo.record(state, "");
    show(next);
  };
  /** @param {Sets} sets */
  const apply = (sets) => {
    const text = ask({ ask: "set", text: state.text, sets });
    if (!text) return notify("This change does not fit the text as it is now.");
    change({ text, before: state.text, rival: BEFORE, held: {} });
    byId("top-of-runs", HTMLElement).scrollIntoView();
  };
  /** @param {Slider} slider @param {number} value */
  const slide = (slider, value) => {
    const [[key]] = slider.keys;
    change({ text: ask({ ask: "slide", text: state.text, slider, value }) ?? state.text, held: { ...state.held, [key]: slider } }, key);
  };

  const address = new Address();
  const shelf = new Shelf(menu.examples, (picked) => turnTo(state.rival === BEFORE || picked.rival ? picked : { ...picked, rival: state.rival }));
  let state = shelf.get(FIRST_EXAMPLE);
  const undo = new Undo(() => state, (next) => (show(next), address.follow(next)));
  const editor = new Editor((text, inputType) => change({ text, isOwnWork: true, held: {} }, inputType));
  const dials = ["rate", "wait", "cores", "threads"].map((id) => new Dial(id, slide));
  const tuner = new Tuner(new Background(module), apply);
  const runner = new Runner(new Background(module), new Results(apply), {
    onFailure: (failure) => editor.showError(failure),
    onAdvice: ({ parts, diagram }) => {
      dials.forEach((dial) => dial.offer(parts.flatMap(({ sentences }) => sentences).flatMap(({ sets }) => sets ?? [])));
      tuner.suggest(diagram?.limits ?? []);
    },
  });
  const form = new ServiceForm(new Background(module), (drafted, text) => {
    const name = fileName(drafted.name);
    turnTo({ ...shelf.adopt({ name, text, rival: "", before: "" }, name), drafted: drafted.isScenario ? undefined : drafted });
    if (state.label !== name && !drafted.isScenario) notify("This is a fresh draft. The earlier one is still in the list, with any changes that you made to it.");
    scrollTo(0, 0);
  });

  /** A name that can stand in a command. @param {string} name */
  const fileName = (name) => (/^\w[\w .()-]*$/.test(name) ? name : "scenario");
  const open = async () => {
    address.rest();
    const linked = location.hash ? await address.read(menu.mostBytes).catch(() => null) : undefined;
    if (!linked) {
      show(state);
      return notify(linked === null ? "This link is cut off, damaged or too long, so it was not opened. Ask for it again, or for the scenario's file." : "");
    }
    const [name, rival] = [fileName(linked.name), [...rivals.options].some(({ value }) => value === linked.rival) ? linked.rival : ""];
    undo.record(state, "");
    show(shelf.adopt({ ...linked, name, rival }, `${name}, from a link`));
  };
  addEventListener("hashchange", open);
  rivals.addEventListener("change", () => change({ rival: rivals.value }));
  reset.addEventListener("click", () => turnTo(shelf.get(state.name)));
  byId("share", HTMLElement).addEventListener("click", async () => {
    await address.write(state);
    const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
    said.textContent = copied ? "The link is copied." : "Copy the link from the address bar.";
  });
  byId("download", HTMLElement).addEventListener("click", () => {
    const { name, text } = state;
    Object.entries({ [`${name}.toml`]: text, ...ask({ ask: "data", text }) }).forEach(([file, content]) => save(file, content));
  });
  const kept = keepAcrossReloads(menu.version, () => ({ states: shelf.own, state, entries: form.entries, hash: location.hash }));
  kept?.states.forEach((one) => shelf.show(one));
  form.entries = kept?.entries ?? form.entries;
  if (kept?.hash !== location.hash) return open();
  show(kept.state);
  address.follow(state);
}

main().catch((error) => notify(`The playground cannot start in this browser: ${error}`));
