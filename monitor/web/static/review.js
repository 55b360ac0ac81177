// Keyboard shortcuts and conveniences. Every page works without them.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const listed = () => all(".answers a");
const PAGE_SIZE = 25;

function moveInList(step) {
  const links = listed();
  const next = links.indexOf(document.activeElement) + step;
  links[Math.max(0, Math.min(next, links.length - 1))].focus();
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea, select, input:not([type=radio])");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    const form = event.target.closest("form[data-draft], .filters") ?? document.querySelector("form[data-draft]");
    // An audit's form is saved by choosing a verdict, so that is where the cursor goes.
    const [save, verdict] = ["button.primary", "button[name]"].map((one) => form?.querySelector(one));
    if (save || verdict) event.preventDefault();
    if (!event.repeat) save ? save.click() : verdict?.focus();
  } else if (field) {
    if (event.key === "Escape") field.blur();
  } else if (!(event.ctrlKey || event.metaKey || event.altKey)) {
    const control = all("[data-key]:not([hidden])").find((one) => one.dataset.key === event.key);
    if (control) {
      event.preventDefault();
      // A key that is held down must not label one answer after another.
      if (event.repeat) return;
      control.closest("details")?.setAttribute("open", "");
      control.matches("textarea, [type=search]") ? control.focus() : control.click();
    } else if ("jk".includes(event.key) && listed().length) {
      moveInList(event.key === "j" ? 1 : -1);
    }
  }
});

// An answer's page steps through the list that it was opened from.
function rememberList() {
  const answers = listed().map((link) => link.href);
  const more = document.querySelector("[rel=next]")?.href;
  sessionStorage.setItem("list", JSON.stringify({ back: location.href, answers, more }));
}

function offerNeighbours() {
  const list = JSON.parse(sessionStorage.getItem("list"));
  const place = list?.answers.indexOf(location.href.split("#")[0]) ?? -1;
  if (place < 0) return;
  const next = list.answers[place + 1] ?? list.more;
  for (const [id, href] of Object.entries({ back: list.back, previous: list.answers[place - 1], next })) {
    if (href) Object.assign(document.getElementById(id), { href, hidden: false });
  }
}

// The server looks through a bounded number of answers at a time. Go on until the page is full.
async function finishSearch() {
  let more;
  while ((more = document.querySelector("[data-unfinished]")) && listed().length < PAGE_SIZE) {
    more.previousElementSibling.textContent = "Searching…";
    const reply = await fetch(more.href).catch(() => null);
    if (!reply?.ok) return location.assign(more.href);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    document.querySelector(".answers").append(...all(".answers li", page));
    document.querySelector(".paging").replaceWith(page.querySelector(".paging"));
    rememberList();
  }
}

function linkClaims(source, scroll) {
  const numbers = source?.dataset.claims.split(" ") ?? [];
  for (const one of all("[data-claims]")) {
    one.classList.toggle("is-linked", one.dataset.claims.split(" ").some((n) => numbers.includes(n)));
  }
  // Only the box of contexts scrolls, never the page.
  const mark = scroll && document.querySelector("mark.is-linked");
  const box = mark && mark.closest(".contexts");
  if (box) box.scrollTop += mark.getBoundingClientRect().top - box.getBoundingClientRect().top - 60;
}

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const isInSight = (one) => one.getBoundingClientRect().top >= 0 && one.getBoundingClientRect().bottom <= innerHeight;

// Copies a claim's evidence to just below it, unless the contexts show it beside the claim.
function showEvidence(claim) {
  const number = claim.dataset.claims;
  if (document.querySelector(".evidence")?.dataset.of === number || !document.querySelector(".contexts")) return;
  const marks = all(`mark[data-claims~="${number}"]`);
  const top = claim.getBoundingClientRect().top;
  document.querySelector(".evidence")?.remove();
  if (matchMedia("(max-width: 860px)").matches || !marks.every(isInSight)) {
    const panel = element("span", { className: `evidence ${claim.dataset.verdict}`, role: "note" });
    const close = element("button", { type: "button", className: "plain", textContent: "Close" });
    close.onclick = () => panel.remove();
    panel.dataset.of = number;
    panel.append(close);
    let last;
    for (const mark of marks) {
      const context = mark.closest("details");
      if (context !== last?.closest("details")) {
        const source = context.querySelector("summary").textContent.trim();
        panel.append(element("small", { textContent: `Context ${source}` }), element("span", { dir: "auto" }));
      } else if (mark.previousSibling !== last) {
        panel.lastChild.append(" … ");
      }
      panel.lastChild.append(mark.textContent);
      last = mark;
    }
    if (!marks.length) panel.append(element("span", { textContent: "No passage of the contexts was found for this claim." }));
    const row = claim.closest("tr");
    if (row) {
      const holder = element("tr", { className: "evidence-row" });
      Object.assign(holder.insertCell(), { colSpan: row.cells.length }).append(panel);
      row.after(holder);
    } else {
      claim.after(panel);
    }
  }
  all(".evidence-row:not(:has(.evidence))").forEach((row) => row.remove());
  // The one that closed may have been above, and the claim must stay under the finger.
  scrollBy(0, claim.getBoundingClientRect().top - top);
}

for (const claim of all(".claim")) {
  claim.addEventListener("click", () => showEvidence(claim));
  claim.addEventListener("keyup", (event) => ["Tab", "Enter"].includes(event.key) && showEvidence(claim));
}

for (const one of all("[data-claims]")) {
  one.addEventListener("mouseenter", () => linkClaims(one, false));
  one.addEventListener("mouseleave", () => linkClaims(document.activeElement.closest(".claim"), false));
  one.addEventListener("focus", () => linkClaims(one, true));
}

for (const select of all(".filters select")) {
  select.addEventListener("change", () => select.form.requestSubmit());
}

const reloading = document.querySelector("[data-reload-after]");
if (reloading) {
  const timer = setInterval(() => {
    if (!document.hidden && getSelection().isCollapsed) location.reload();
  }, 1000 * reloading.dataset.reloadAfter);
  document.addEventListener("input", () => clearInterval(timer));
}

if (document.querySelector(".answers")) {
  rememberList();
  addEventListener("pageshow", rememberList);
  finishSearch();
} else if (document.getElementById("back")) {
  offerNeighbours();
}
