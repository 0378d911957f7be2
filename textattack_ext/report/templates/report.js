// Only one page of rows is in the document at a time, and users' text only ever as text nodes.
const PAGE_SIZE = 10;
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId("rows").textContent);
const plain = (pieces) => pieces.map((piece) => piece[0]).join("");
for (const row of rows) {
  row.searchable = row.fields.map((f) => `${plain(f.before)}\n${plain(f.after)}`).join("\n").toLowerCase();
}
let page = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function line(row, side, changeTag) {
  const text = element("div", "text");
  row.fields.forEach((field, index) => {
    if (field.column) text.append(element("b", "", `${index ? "\n" : ""}${field.column}: `));
    for (const [content, changed, weight] of field[side]) {
      const piece = element(changed ? changeTag : "span", weight > 0 ? "for" : weight < 0 ? "against" : "", content);
      if (weight) {
        piece.style.setProperty("--weight", Math.abs(weight));
        piece.title = `relative weight ${weight}`;
      }
      text.append(piece);
    }
  });
  return element("div", "line", text, element("div", "answer", row[side]));
}

function card(row) {
  const about = [row.attack, `example ${row.id}`, `true class ${row.label}`, row.outcome.replace("_", " "), `queries ${row.queries}`];
  if (row.grade) about.push(`graded ${row.grade}${row.grader}`);
  if (row.judge) about.push(`judge: ${row.judge}`);
  const gates = Object.entries(row.gates).map(([gate, score]) => `${gate} ${score}`);
  const made = element("article", "card", element("div", "about", about.join(" · ")), line(row, "before", "del"));
  if (row.outcome === "success") made.append(line(row, "after", "ins"));
  made.append(element("div", "about", [...gates, ...row.remarks].join(" · ")));
  return made;
}

function show() {
  const wanted = Object.fromEntries(new FormData(byId("filters")));
  const search = wanted.search.toLowerCase();
  const matching = rows.filter(
    (row) => ["kind", "attack", "outcome", "label", "grade", "judge"].every((key) => !wanted[key] || row[key] === wanted[key]) && row.searchable.includes(search),
  );
  const first = page * PAGE_SIZE;
  const last = Math.min(first + PAGE_SIZE, matching.length);
  byId("examples").replaceChildren(...matching.slice(first, last).map(card));
  byId("count").textContent = matching.length ? `${first + 1}–${last} of ${matching.length}` : "No rows match";
  byId("previous").disabled = page === 0;
  byId("next").disabled = last === matching.length;
  // In a long review, bring the first change into view.
  for (const text of document.querySelectorAll("article .text")) {
    text.scrollTop = (text.querySelector("del, ins")?.offsetTop ?? 0) - 48;
  }
}

byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("filters").addEventListener("input", () => { page = 0; show(); });
byId("previous").addEventListener("click", () => { page -= 1; show(); });
byId("next").addEventListener("click", () => { page += 1; show(); });
show();
