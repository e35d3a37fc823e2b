// Save a figure as SVG, and light up a node's links under the pointer.
"use strict";

function saveFile(name, blob) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

document.addEventListener("click", (event) => {
  const card = event.target.closest("[data-save]")?.closest(".card");
  if (!card) return;
  const drawing = card.querySelector(".figure > svg").cloneNode(true);
  for (const link of drawing.querySelectorAll("a")) {
    const group = document.createElementNS(drawing.namespaceURI, "g");
    for (const { name, value } of link.attributes) if (name !== "href") group.setAttribute(name, value);
    group.append(...link.childNodes);
    link.replaceWith(group);
  }
  const title = `${document.querySelector("h1").textContent} ${card.querySelector("h3").textContent}`;
  const name = title.trim().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 100);
  saveFile(`${name}.svg`, new Blob([new XMLSerializer().serializeToString(drawing)], { type: "image/svg+xml" }));
});

function lightUp(event) {
  const drawing = event.target.closest?.(".figure > svg");
  if (!drawing) return;
  const entering = event.type === "pointerover" || event.type === "focusin";
  const name = entering ? event.target.closest("[data-node]")?.dataset.node : undefined;
  drawing.classList.toggle("focused", name !== undefined);
  for (const link of drawing.querySelectorAll("[data-source]")) {
    link.classList.toggle("lit", link.dataset.source === name || link.dataset.target === name);
  }
}

for (const type of ["pointerover", "pointerout", "focusin", "focusout"]) document.addEventListener(type, lightUp);
