// The panes that are lists: the steps, the variables, and the parts of a proof.

function stepsPane(run, go) {
  let cursor = 0;
  const digits = String(run.numbers.at(-1)).length;
  const view = list(() => run.rows.length, (position) => {
    const row = run.rows[position];
    const words = run.words(row);
    const names = classes("row", row.role, position === cursor && "current", run.repeats(position) && "repeats");
    return html("div", { class: names, title: words, onmousedown: () => go(position) },
      html("span", { class: "count", style: `width: ${digits}ch` }, row.role === "step" ? run.numbers[position] : ""),
      row.actor != null && pin(row.actor, run.actors[row.actor]),
      html("span", { class: "text", style: `padding-left: ${Math.min(row.depth ?? 0, 8)}em` }, words),
      row.places?.length === 1 && html("span", { class: "where" }, `:${row.places[0].line}`));
  });
  return {
    name: "Steps",
    element: pane("steps", run.unit === "cycle" ? "Cycles" : "Steps", null, view.element),
    show(position) {
      cursor = position;
      view.reveal("y", position * ROW, ROW);
      view.paint();
    },
  };
}

/** A box whose text chooses among names. */
function filterBox(oninput) {
  const box = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter by name", size: 10, oninput });
  const admits = ({ scope, name }) => `${scope} ${name}`.toLowerCase().includes(box.value.toLowerCase());
  return [box, admits];
}

function variablesPane(run, go) {
  let [cursor, entries] = [0, []];
  const scopes = new Map([["", []]]);
  for (const variable of run.variables.filter(({ kind }) => kind !== "state")) {
    const scope = variable.kind === "input" ? "inputs" : variable.scope;
    if (!scopes.has(scope)) scopes.set(scope, []);
    scopes.get(scope).push(variable);
  }
  const view = list(() => Math.max(1, entries.length), (index) => {
    const variable = entries[index];
    if (variable === undefined) return html("div", { class: "row heading" }, box.value ? "none fits" : "none has a value here");
    if (typeof variable === "string") return html("div", { class: "row scope" }, variable);
    const value = run.at(variable, cursor);
    const count = countUpTo(variable.rows, cursor);
    const earlier = variable.rows[countUpTo(variable.rows, cursor - 1) - 1];
    return html("div", {
      class: classes("row", variable.rows[count - 1] === cursor && "changed"),
      title: `${variable.name} = ${value}\nClick for its previous change, with Shift for its next`,
      onmousedown: (event) => go((event.shiftKey ? variable.rows[count] : earlier) ?? cursor),
    }, html("span", { class: "text" }, variable.name), html("span", { class: "value" }, value));
  });
  const [box, admits] = filterBox(() => show(cursor));
  function show(position) {
    cursor = position;
    entries = [...scopes].flatMap(([scope, variables]) => {
      const live = variables.filter((variable) => run.at(variable, cursor) != null && admits(variable));
      return scope && live.length ? [scope, ...live] : live;
    });
    view.paint();
  }
  return { name: "Variables", element: pane("variables", "Variables", box, view.element), show };
}

/** What is known of a result that has no run. `reveal` shows a place in the source. */
function proofPane(run, reveal) {
  const fact = ({ place, text }) => place
    ? html("code", { style: "cursor: pointer", onclick: () => reveal(place) }, html("span", { class: "faint" }, `line ${place.line}: `), text)
    : html("code", {}, text);
  const opening = {
    unknown: `Not decided: ${run.reason}`,
    computed: `The value is ${run.value}.`,
  }[run.verdict] ?? (run.checked
    ? `The ${run.verdict === "holds" ? "proof" : "evidence"} has been checked against the model.`
    : "This answer has no certificate that could be checked.");
  return {
    element: pane("proof", run.verdict === "holds" ? "Proof" : "Result", null, html("div", { class: "prose" },
      html("p", {}, opening),
      run.trusted.length > 0 && html("p", {}, `It trusts ${run.trusted.join(" and ")}.`),
      [...(run.notes ?? []), ...run.rows.map((row) => row.remark)].map((text) => html("p", {}, text[0].toUpperCase() + text.slice(1))),
      run.facts.map(fact),
      run.more_facts > 0 && html("p", { class: "faint" }, `… and ${run.more_facts} more, which --witness writes`))),
    show() {},
  };
}
