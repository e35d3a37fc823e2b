// Switch runs, and suggest names while one is typed.
"use strict";

document.querySelector(".switcher select")?.addEventListener("change", (event) => event.target.form.submit());
document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

let latestText = "";

async function suggest(text) {
  latestText = text;
  const parameters = new URLSearchParams({ q: text, limit: 8, run: document.body.dataset.run });
  const response = await fetch(`/api/search?${parameters}`).catch(() => null);
  const found = response?.ok ? (await response.json()).items : [];
  if (text !== latestText) return;
  const options = found.map(({ name, kind }) => new Option(kind === "tf" ? "TF" : kind, name));
  document.getElementById("names").replaceChildren(...options);
}

document.addEventListener("input", ({ target }) => {
  if (target.matches("[list=names]") && target.value.trim()) suggest(target.value.trim());
});
