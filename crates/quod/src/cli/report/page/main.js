// The table of verdicts, the choice of panes, and the keyboard.

const data = JSON.parse(byId("data").textContent);
const models = new Set(data.results.map((result) => result.file));
const mood = (result) => (result.is_failure ? "bad" : result.verdict === "unknown" ? "open" : "good");
let [chosen, run, cursor, panes, player] = [-1, null, 0, [], null];

function verdictRow(result, index) {
  const evidence = result.verdict === "unknown" ? [result.reason] : [
    result.wants_violation && "a counterexample is wanted",
    result.checked ? "checked" : "not checked",
    result.trusted.length && `trusting ${result.trusted.join(" and ")}`,
    ...(result.notes ?? []),
  ];
  const aside = [result.label, result.part, result.line && `line ${result.line}`].filter(Boolean).join(", ");
  return html("tr", { onclick: () => choose(index) },
    html("td", {}, html("span", { class: `badge ${mood(result)}` }, result.value ?? result.verdict)),
    html("td", {}, models.size > 1 && `${result.file}: `, html("b", {}, result.property), html("span", { class: "faint" }, aside && ` ${aside}`)),
    html("td", {}, evidence.filter(Boolean).join(", ")),
    html("td", {}, result.engine),
    html("td", { class: "number" }, `${result.seconds.toFixed(2)} s`));
}

/** The panes that suit `run`, in three columns, each with whether it is open at first. */
function columns() {
  const source = run.files.some((file) => file.text) && sourcePane(run, go);
  if (run.isProof) return [[[proofPane(run, source.reveal), true]], [[source, true]], []];
  const hasActors = run.actors.length > 1 || run.rows.some((row) => row.exchange && row.exchange.kind !== "meet");
  const hasWaves = run.variables.length > 0 && run.steps.length > 0;
  return [
    [[hasActors && sequencePane(run, go), true], [stepsPane(run, go), !hasActors]],
    [
      [run.diagram?.nodes.length && diagramPane(run, go), true],
      [source, run.rows.some((row) => row.places)],
      [hasWaves && wavesPane(run, go), run.isSynchronous],
    ],
    [[run.variables.some(({ kind }) => kind !== "state") && variablesPane(run, go), true]],
  ];
}

function toggle(own) {
  const button = html("button", { "aria-pressed": !own.element.hidden, onclick() {
    own.element.hidden = !own.element.hidden;
    button.setAttribute("aria-pressed", !own.element.hidden);
    go(cursor);
  } }, own.name);
  return button;
}

function choose(index, position) {
  if (!data.results[index]) return;
  play(false);
  [chosen, run] = [index, new Run(data.results[index], data.files)];
  const rows = document.querySelectorAll("#verdicts tbody tr");
  rows.forEach((row, own) => row.classList.toggle("chosen", own === index));
  rows[index].scrollIntoView({ block: "nearest" });
  const all = columns().map((column) => column.filter(([own]) => own));
  for (const [own, isOpen] of all.flat()) own.element.hidden = !isOpen;
  panes = all.flat().map(([own]) => own);
  const column = (own, side) => html("div", { class: `column ${["run", "middle", "side"][side]}` }, own.map(([{ element }]) => element));
  document.querySelector("main").replaceChildren(...all.map(column));
  byId("toggles").replaceChildren(...panes.map(toggle));
  byId("controls").hidden = run.isProof;
  byId("slider").max = run.rows.length - 1;
  go(position ?? run.climax);
}

function go(position) {
  cursor = byId("slider").value = clamp(position, 0, run.rows.length - 1);
  if (!run.isProof) {
    byId("position").textContent = `${run.unit} ${run.numbers[cursor]} of ${run.numbers.at(-1)}`;
    byId("now").textContent = run.words(run.rows[cursor]);
    byId("now").className = run.rows[cursor].role;
  }
  for (const own of panes) if (!own.element.hidden) own.show(cursor);
  // Browsers limit how often the address may change.
  clearTimeout(go.timer);
  go.timer = setTimeout(() => history.replaceState(null, "", `#${chosen + 1}.${cursor + 1}`), 300);
}

function play(isPlaying) {
  clearInterval(player);
  player = null;
  byId("play").setAttribute("aria-pressed", isPlaying);
  if (!isPlaying) return;
  if (cursor >= run.climax) go(0);
  player = setInterval(() => (cursor + 1 < run.rows.length ? go(cursor + 1) : play(false)), clamp(20000 / run.rows.length, 40, 700));
}

const KEYS = {
  ArrowRight: () => go(cursor + 1), ArrowDown: () => go(cursor + 1), j: () => go(cursor + 1),
  ArrowLeft: () => go(cursor - 1), ArrowUp: () => go(cursor - 1), k: () => go(cursor - 1),
  PageDown: () => go(cursor + Math.max(10, Math.round(run.rows.length / 50))),
  PageUp: () => go(cursor - Math.max(10, Math.round(run.rows.length / 50))),
  Home: () => go(0), End: () => go(Infinity), f: () => go(run.climax),
  " ": () => play(!player),
  n: () => choose(chosen + 1), p: () => choose(chosen - 1),
  "/": () => document.querySelector(".pane:not([hidden]) input[type=search]")?.focus(),
};

document.onkeydown = (event) => {
  if (event.target.matches?.("input[type=search], select")) {
    if (event.key === "Escape" || event.key === "Enter") event.target.blur();
  } else if (run && Object.hasOwn(KEYS, event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    if (run.isProof && !"np".includes(event.key)) return;
    if (event.key === " " && event.target.matches?.("button:focus-visible")) return;
    event.preventDefault();
    KEYS[event.key]();
  }
};
for (const [id, key] of Object.entries({ first: "Home", back: "ArrowLeft", forward: "ArrowRight", last: "End", play: " " })) byId(id).onclick = KEYS[key];
byId("slider").oninput = (event) => go(Number(event.target.value));

/** The address `#2.5` is row 5 of property 2. Without one, the first failure is shown. */
function followAddress() {
  const [, property, row] = location.hash.match(/^#(\d+)(?:\.(\d+))?$/) ?? [];
  if (data.results[property - 1]) choose(property - 1, row && row - 1);
  else choose(Math.max(0, data.results.findIndex((result) => result.is_failure)));
}

byId("title").textContent = models.size === 1 ? [...models][0] : `${models.size} models`;
document.querySelector(".brand").title = `quod ${data.version}`;
byId("summary").append(...Object.entries({ bad: "failed", open: "unknown", good: "as wanted" }).flatMap(([kind, words]) => {
  const count = data.results.filter((result) => mood(result) === kind).length;
  return count ? [html("span", { class: `badge ${kind}` }, `${count} ${words}`)] : [];
}));
fill(document.querySelector("#verdicts tbody"), {}, data.results.map(verdictRow));
byId("controls").hidden = true;
window.onhashchange = followAddress;
followAddress();
