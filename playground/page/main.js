// Joins the controls, the engine and the results. The scenario's text is the only state.

const FIRST_EXAMPLE = "starving";

/** @typedef {{examples: {name: string, description: string, text: string}[], policies: string[], mostBytes: number, version: string}} Menu */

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
  const background = new Background(module);
  // Rewriting a value is quick, and the text must follow a slider even while the worker is busy.
  const ask = await connect(module);
  /** @type {Menu} */
  const menu = ask({ ask: "menu" });
  const [examples, rivals, said] = [byId("example", HTMLSelectElement), byId("rival", HTMLSelectElement), byId("said", HTMLElement)];
  examples.append(...menu.examples.map(({ name, description }) => new Option(`${name}: ${description}`, name)));
  examples.append(make("option", { value: "scenario", hidden: true }, "your own text"));
  rivals.append(...[...menu.policies, "dotnet:governor=true"].map((policy) => new Option(policy)));
  byId("version", HTMLElement).textContent = menu.version;

  /** @returns {Choice} */
  const choice = () => ({ name: examples.value, text: editor.text, rival: rivals.value });
  const updateAddress = async () => history.replaceState(null, "", await toFragment(choice()));
  let addressTimer = 0;
  const changed = () => {
    runner.run(choice());
    notify((said.textContent = ""));
    clearTimeout(addressTimer);
    addressTimer = setTimeout(updateAddress, STILL_MS);
  };
  const rewritten = () => (dials.forEach((dial) => dial.suspend()), changed());
  const editor = new Editor(() => ((examples.value = "scenario"), rewritten()));
  /** @param {Slider} slider @param {number} value */
  const slide = (slider, value) => {
    editor.text = ask({ ask: "slide", text: editor.text, slider, value }) ?? editor.text;
    changed();
  };
  const dials = ["rate", "wait", "cores", "threads"].map((id) => new Dial(id, slide));
  const runner = new Runner(background, editor, dials);

  /** @param {string} name */
  const example = (name) => menu.examples.find((one) => one.name === name);
  const open = async () => {
    const linked = location.hash ? await fromFragment(location.hash, menu.mostBytes).catch(() => null) : undefined;
    const { name, text, rival } = linked ?? { name: FIRST_EXAMPLE, text: example(FIRST_EXAMPLE)?.text ?? "", rival: "" };
    [examples.value, editor.text, rivals.value] = [example(name) ? name : "scenario", text, rival];
    rivals.selectedIndex = Math.max(0, rivals.selectedIndex);
    dials.forEach((dial) => dial.suspend());
    clearTimeout(addressTimer);
    runner.run(choice());
    notify(linked === null ? "This link is cut off, damaged or too long, so the first example is shown. Ask for the link again, or for the scenario's file." : "");
  };
  addEventListener("hashchange", open);
  examples.addEventListener("change", () => ((editor.text = example(examples.value)?.text ?? ""), rewritten()));
  rivals.addEventListener("change", changed);
  byId("share", HTMLElement).addEventListener("click", async () => {
    await updateAddress();
    const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
    said.textContent = copied ? "The link is copied." : "Copy the link from the address bar.";
  });
  byId("download", HTMLElement).addEventListener("click", () => {
    const { name, text } = choice();
    Object.entries({ [`${name}.toml`]: text, ...ask({ ask: "data", text }) }).forEach(([file, content]) => save(file, content));
  });
  await open();
}

main().catch((error) => notify(`The playground cannot start in this browser: ${error}`));
