// The manual, which the engine carries. Its links are `#PAGE/HEADING`, and must not reach the address, which holds the scenario.

/** @param {Ask} ask */
function offerManual(ask) {
  const [dialog, pages] = [byId("manual", HTMLDialogElement), byId("pages", HTMLElement)];
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const [, page, heading] = link?.getAttribute("href")?.match(/^#(.+)\/(.*)$/) ?? [];
    if (link && dialog.contains(link) && !page) link.target = "_blank";
    if (!page) return;
    event.preventDefault();
    // This is the project's own text, and none of a user's.
    if (!pages.firstChild) pages.innerHTML = ask({ ask: "manual" });
    pages.querySelectorAll("section").forEach((section) => (section.hidden = section.dataset.page !== page));
    if (!dialog.open) dialog.showModal();
    const headings = [...pages.querySelectorAll("section:not([hidden]) :is(h1, h2, h3)")];
    /** @param {Element} element */
    const anchor = (element) => element.textContent?.toLowerCase().replace(/[^\w\- ]/g, "").replaceAll(" ", "-");
    (headings.find((one) => anchor(one) === heading) ?? headings[0]).scrollIntoView();
  });
}
