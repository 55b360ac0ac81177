// Keeps what is typed into a form in this browser, until the server has saved it.
"use strict";

(() => {
  const PREFIX = "rag-monitor draft ";
  const SENT = "rag-monitor sent";
  const KEPT_MS = 7 * 86_400_000;
  const { author = "" } = document.body.dataset;
  const main = document.querySelector("main");

  const stored = () => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const read = (key) => JSON.parse(localStorage.getItem(key));
  // One browser may have several reviewers. A draft from before any name was given is anyone's.
  const keyOf = (action, name) => PREFIX + JSON.stringify([action, name]);
  const own = () => stored().filter((key) => ["", author].includes(read(key).author));

  function valuesOf(form) {
    const typed = [...new FormData(form)].filter(([name]) => form.elements[name].type !== "hidden");
    return Object.fromEntries(typed.filter(([name]) => name !== "author"));
  }

  function notice(text, ...controls) {
    const box = Object.assign(document.createElement("p"), { className: "notice warn draft" });
    box.append(Object.assign(document.createElement("span"), { textContent: text }), ...controls);
    return box;
  }

  function discarding(box, discard) {
    const onclick = () => confirm("Discard what is not saved?") && (discard(), box.remove());
    return Object.assign(document.createElement("button"), { type: "button", textContent: "Discard", onclick });
  }

  function keep(form) {
    const key = keyOf(form.action, author);
    const saved = valuesOf(form);
    const edited = () => JSON.stringify(valuesOf(form)) !== JSON.stringify(saved);

    function store() {
      if (!edited()) return localStorage.removeItem(key);
      const changes = Object.entries(valuesOf(form)).filter(([name, value]) => value !== saved[name]);
      const page = { href: location.href.split("#")[0], title: document.title.replace(/ · [^·]*$/, "") };
      try {
        localStorage.setItem(key, JSON.stringify({ action: form.action, author, changes, page, at: Date.now() }));
      } catch {
        // The storage is full, so the browser asks before the page is left.
        onbeforeunload = (event) => event.preventDefault();
      }
    }

    const earlier = own().filter((one) => read(one).action === form.action);
    for (const one of earlier) {
      for (const [name, value] of read(one).changes) {
        if (form.elements[name]) form.elements[name].value = value;
      }
      localStorage.removeItem(one);
    }
    store();
    if (edited()) {
      const box = notice("Your draft is back. It is not saved yet.");
      box.append(discarding(box, () => (form.reset(), store())));
      form.querySelector("h2").after(box);
      form.querySelector("details")?.setAttribute("open", "");
    }
    form.addEventListener("input", store);
    form.addEventListener("submit", () => {
      onbeforeunload = null;
      sessionStorage.setItem(SENT, key);
    });
  }

  // A form that was saved is answered with a redirect. One that was refused is not.
  const [arrival] = performance.getEntriesByType("navigation");
  const sent = sessionStorage.getItem(SENT);
  if (sent && arrival.type === "navigate" && arrival.redirectCount) localStorage.removeItem(sent);
  sessionStorage.removeItem(SENT);
  for (const key of stored()) {
    if (read(key).at < Date.now() - KEPT_MS) localStorage.removeItem(key);
  }

  const forms = [...document.querySelectorAll("form[data-draft]")];
  forms.forEach(keep);
  const elsewhere = own().filter((key) => !forms.some((form) => form.action === read(key).action));
  if (elsewhere.length && "author" in document.body.dataset) {
    const links = elsewhere.map(read).map(({ page }) => Object.assign(document.createElement("a"), { href: page.href, textContent: page.title }));
    const box = notice("Not saved yet:", ...links);
    box.append(discarding(box, () => elsewhere.forEach((key) => localStorage.removeItem(key))));
    main.prepend(box);
  }

  // Signing out leaves nobody's text behind in the browser.
  document.querySelector("form[action$=sign-out]")?.addEventListener("submit", (event) => {
    if (stored().length && !confirm("Sign out, and discard the drafts that are not saved?")) return event.preventDefault();
    stored().forEach((key) => localStorage.removeItem(key));
  });
})();
