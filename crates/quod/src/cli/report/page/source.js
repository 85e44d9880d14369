// The user's source, with the current line, where each actor is, and the facts of a proof.

const KEYWORDS = `alt array assert bool break call case catch chan channel char class const continue def default
  define-fun do double else elsif end end_case end_for end_function end_function_block end_if end_program end_var
  end_while entry enum extends extern final float fn for forall function function_block goto if impl implicit
  import int integer is let local long loop match mod module mut new of par private proc program pub public
  real return seq short skip state static stop struct subroutine switch synchronized then throws trans
  transition try typedef unsigned use val var var_input var_output void volatile while`;
const COMMENTS = [
  [/\.(occ|inc|csp|cspm|smv)$/i, /--.*|\{-[^]*?-\}/],
  [/\.(st|scl)$/i, /\/\/.*|\(\*[^]*?\*\)/],
  [/\.(smt2|chc|btor2?)$/i, /;.*/],
  [/\.(scxml|pnml)$/i, /<!-[-][^]*?-->/],
  [/\.f\w*$/i, /!.*/],
  [/$/, /\/\/.*|\/\*[^]*?\*\//],
];
const LONGEST_LINE = 2000;

/** The lines of a file, each as pieces of text with their kinds. */
function coloured(file) {
  const keywords = new Set(KEYWORDS.split(/\s+/));
  const comment = COMMENTS.find(([names]) => names.test(file.name))[1].source;
  const pattern = new RegExp(`(${comment})|("(?:\\\\.|[^"\\\\\\n])*"|\\d[\\w.]*)|([A-Za-z_][\\w]*)|[^\\S\\n]+|[^]`, "g");
  const lines = [[]];
  let length = 0;
  for (const [text, isComment, isLiteral, word] of file.text.replaceAll("\t", "    ").matchAll(pattern)) {
    const kind = isComment ? "comment" : isLiteral ? "literal" : word && (keywords.has(word.toLowerCase()) ? "keyword" : "word");
    text.split("\n").forEach((part, index) => {
      if (index) [lines[lines.length], length] = [[], 0];
      if (part && length < LONGEST_LINE) lines.at(-1).push([kind, part.slice(0, LONGEST_LINE)]);
      length += part.length;
    });
  }
  return lines.at(-1).length ? lines : lines.slice(0, -1);
}

function sourcePane(run, go) {
  let [cursor, shown, entries, width] = [0, -1, [], 0];
  const key = ({ file, line }) => `${file}:${line}`;
  const [visits, notes] = [new Map(), run.facts.filter(({ place }) => place).map((fact) => ({ ...fact, kind: "fact" }))];
  run.rows.forEach((row, position) => {
    for (const place of row.places ?? []) {
      if (!visits.has(key(place))) visits.set(key(place), []);
      visits.get(key(place)).push(position);
      if (row.role === "fault") notes.push({ place, text: run.words(row), kind: "cause" });
    }
  });

  function open(file) {
    if (file === shown) return;
    const lines = (run.files[file].lines ??= coloured(run.files[file]));
    entries = lines.map((pieces, index) => [{ line: index + 1, pieces }]);
    // A fact stands above its line, and the cause of a fault below.
    for (const { place, text, kind } of notes.filter(({ place }) => place.file === file)) {
      const own = entries[place.line - 1];
      own?.splice(kind === "fact" ? own.length - 1 : own.length, 0, { note: text, kind });
    }
    entries = entries.flat();
    const lengths = entries.map(({ note, pieces }) => note?.length ?? pieces.reduce((sum, [, text]) => sum + text.length, 0));
    width = 7.6 * (Math.min(greatest(lengths), LONGEST_LINE) + 10);
    shown = chooser.value = file;
  }

  function word(text) {
    const tell = (event) => {
      const named = run.variables.filter((variable) => variable.name === text && variable.kind !== "state" && run.at(variable, cursor) != null);
      event.target.title = named.map((variable) => `${variable.scope && variable.scope + ": "}${text} = ${run.at(variable, cursor)}`).join("\n");
    };
    return html("span", { onmouseenter: tell }, text);
  }

  function drawLine(index) {
    const { note, kind, line, pieces } = entries[index];
    const gutter = { class: "count", style: `width: ${String(entries.length).length + 2}ch` };
    if (kind) {
      const mark = html("span", gutter, kind === "fact" ? "⊢" : "✗");
      return html("div", { class: `row ${kind}`, title: note }, mark, html("span", { class: "pins" }), html("span", { class: "code" }, note));
    }
    const [row, here] = [run.rows[cursor] ?? {}, key({ file: shown, line })];
    const [places, own] = [(row.places ?? []).map(key), visits.get(here)];
    const isCurrent = places.at(-1) === here && !(run.isSynchronous && row.role === "step");
    const changes = isCurrent && run.changes(row, 6);
    const actors = run.whereabouts(cursor).map((place, actor) => place && key(place) === here && pin(actor, run.actors[actor]));
    const names = classes("row", own && "visited", places.includes(here) && "passed", isCurrent && `current ${row.role}`);
    const next = () => own && go(own[countUpTo(own, cursor) % own.length]);
    return html("div", { class: names, "data-line": line },
      html("span", { ...gutter, title: own && "Go to the next step on this line", onmousedown: next }, line),
      html("span", { class: "pins" }, actors),
      html("span", { class: "code" },
        pieces.map(([kind, text]) => (kind === "word" ? word(text) : kind ? html("span", { class: kind }, text) : text)),
        changes ? html("span", { class: "note" }, changes) : null));
  }

  const view = list(() => entries.length, drawLine, () => width);
  const options = run.files.map((file, index) => file.text && html("option", { value: index }, file.name)).filter(Boolean);
  const chooser = html("select", { "aria-label": "File", onchange: () => reveal({ file: Number(chooser.value), line: 1 }) }, options);
  function reveal(place) {
    if (place && run.files[place.file].text) {
      open(place.file);
      view.reveal("y", entries.findIndex(({ line }) => line === place.line) * ROW, ROW);
    }
    view.paint();
  }
  open(Number(options[0].value));
  const tools = options.length > 1 ? chooser : html("span", { class: "faint" }, run.files[shown].name);
  return {
    name: "Source",
    element: pane("source", "Source", tools, view.element),
    reveal,
    show(position) {
      cursor = position;
      reveal(run.isProof ? run.facts.find((fact) => fact.place)?.place : run.rows[cursor].places?.at(-1));
    },
  };
}
