// Give each long table a box that filters its rows.
for (const body of document.querySelectorAll("tbody")) {
  if (body.rows.length <= 30) continue;
  const box = Object.assign(document.createElement("input"), { type: "search", className: "filter" });
  box.placeholder = box.ariaLabel = `Filter ${body.rows.length.toLocaleString("en")} rows`;
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const row of body.rows) {
      const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  body.closest(".scroll").classList.add("long");
  body.closest(".card").querySelector("header").append(box);
}
