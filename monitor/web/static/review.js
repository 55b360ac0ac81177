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
    field?.form.querySelector("button.primary")?.click();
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
    const reply = await fetch(more.href);
    if (!reply.ok) return location.assign(more.href);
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
  if (scroll) document.querySelector("mark.is-linked")?.scrollIntoView({ block: "nearest" });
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
} else if (document.getElementById("label")) {
  offerNeighbours();
}
