// The message sequence chart: a lifeline for each actor, and a line of the chart for each row.

function sequencePane(run, go) {
  const [HEIGHT, HEAD, MARGIN] = [28, 40, 44];
  let cursor = 0;
  const isOpen = run.rows.some((row) => ["input", "output"].includes(row.exchange?.kind));
  const names = isOpen ? [...run.actors, "environment"] : run.actors;
  const NARROWEST = clamp(greatest(names.map((name) => name.length)) * 7 + 14, 72, 104);
  /** Names tend to differ at their ends. */
  const shortened = (name, most) => (name.length <= most ? name : `${name.slice(0, most / 2)}…${name.slice(1 - Math.ceil(most / 2))}`);
  const messages = new Map();
  run.rows.forEach(({ exchange }, position) => {
    if (exchange?.kind === "send") messages.set(exchange.id, { from: position, label: exchange.label });
    else if (exchange?.kind === "receive" && messages.has(exchange.id)) messages.get(exchange.id).to = position;
  });

  function draw({ left, top, width, height }) {
    const lane = Math.max(NARROWEST, (width - MARGIN) / names.length);
    const x = (actor) => MARGIN + (actor + 0.5) * lane - left;
    const y = (position) => HEAD + (position + 0.5) * HEIGHT - top;
    const [first, end] = [Math.floor(top / HEIGHT), Math.min(run.rows.length, Math.ceil((top + height) / HEIGHT))];
    const label = (text, at, level, room, kind, anchor = "middle") =>
      svg("text", { class: classes("halo", kind), x: at, y: level, "text-anchor": anchor }, fitted(text, room), svg("title", {}, text));
    function arrow(from, end, text) {
      // It stops short of the dot, and its label keeps to the side where it is lowest.
      const part = 1 - 5 / Math.hypot(end.x - from.x, end.y - from.y, 1);
      const to = { x: from.x + part * (end.x - from.x), y: from.y + part * (end.y - from.y) };
      const isFlat = from.y === to.y;
      const [at, level] = [from.x + (isFlat ? 0.5 : 0.58) * (to.x - from.x), isFlat ? from.y - 7 : from.y + 1];
      return [
        svg("path", { class: "arrow", d: `M${from.x} ${from.y}L${to.x} ${to.y}` }),
        tip(from, to),
        label(text, at, level, Math.max(lane, Math.abs(to.x - from.x)), "mono"),
      ];
    }
    const point = (position) => ({ x: x(run.rows[position].actor), y: y(position) });

    function drawRow(position) {
      const [row, level] = [run.rows[position], y(position)];
      const number = row.role === "step" && svg("text", { class: "small", x: MARGIN - 8, y: level + 4, "text-anchor": "end" }, run.numbers[position]);
      if (row.actor == null) return [number, label(run.words(row), MARGIN, level + 4, width - MARGIN, row.role === "fault" ? "fault" : "small", "start")];
      const [here, { kind, others = [], label: text, id } = {}] = [point(position), row.exchange ?? {}];
      const outside = { x: x(names.length - 1), y: level };
      const dot = (actor) => svg("circle", { cx: x(actor), cy: level, r: 4.5, style: `fill: ${colour(actor)}` });
      const parts = [number, row.role !== "fault" && dot(row.actor), others.map(dot)];
      const beside = (words) => {
        const [right, before] = [width - here.x, here.x - MARGIN];
        const fits = right >= before || right > words.length * 6.8 + 14;
        return label(words, here.x + (fits ? 11 : -11), level + 4, (fits ? right : before) - 14, row.role, fits ? "start" : "end");
      };
      if (kind === "output") parts.push(arrow(here, outside, text));
      else if (kind === "input") parts.push(arrow(outside, here, text));
      else if (kind === "meet" && others.length) {
        const xs = [row.actor, ...others].map(x);
        const [from, to] = [Math.min(...xs), Math.max(...xs)];
        parts.unshift(svg("path", { class: "arrow", d: `M${from} ${level}H${to}` }));
        parts.push(label(text, (from + to) / 2, level - 7, to - from + lane, "mono"));
      } else if (!["send", "receive"].includes(kind) || messages.get(id)?.to == null) {
        const prefix = `${run.actors[row.actor]} `;
        parts.push(beside(row.remark.startsWith(prefix) ? row.remark.slice(prefix.length) : row.remark));
      }
      if (row.role === "fault") {
        parts.push(svg("path", { d: `M${here.x - 6} ${level - 6}l12 12m0 -12l-12 12`, style: "stroke: var(--bad); stroke-width: 2.5" }));
      }
      return parts;
    }

    const faded = (position, parts) => svg("g", { class: position > cursor && cursor < run.climax ? "future" : null }, parts);
    const inSight = [...messages.values()].filter(({ from, to }) => from < end && to >= first);
    const head = (name, actor) => [
      svg("rect", { x: x(actor) - lane / 2 + 4, y: 5, width: lane - 8, height: 23, rx: 6, style: `fill: ${actor < run.actors.length ? colour(actor) : "var(--wire)"}` }),
      svg("text", { x: x(actor), y: 21, "text-anchor": "middle", style: "fill: var(--pane); font-weight: 600" }, shortened(name, Math.floor((lane - 12) / 7)), svg("title", {}, name)),
    ];
    const choose = (event) => go(Math.floor((event.clientY - event.currentTarget.getBoundingClientRect().top + top - HEAD) / HEIGHT));
    return svg("svg", { width, height, onmousedown: choose },
      svg("rect", { class: `cursor ${run.rows[cursor].role}`, y: y(cursor) - HEIGHT / 2, width, height: HEIGHT }),
      run.loop >= 0 && svg("rect", { class: "repeats", y: y(run.loop), width: 3, height: Math.max(0, y(run.steps.at(-1)) - y(run.loop)) + HEIGHT / 2 }),
      names.map((_, actor) => svg("path", { class: "rule", "stroke-width": 2, d: `M${x(actor)} 0V${height}` })),
      inSight.slice(-200).map(({ from, to, label }) => faded(from, svg("g", { class: "message" }, arrow(point(from), point(to), label)))),
      range(first, end).map((position) => faded(position, drawRow(position))),
      svg("rect", { class: "backing", width, height: HEAD - 9 }),
      names.map(head));
  }

  const view = new Viewport(() => [MARGIN + names.length * NARROWEST, HEAD + (run.rows.length + 0.5) * HEIGHT], draw);
  return {
    name: "Sequence",
    element: pane("sequence", "Sequence", null, view.element),
    show(position) {
      cursor = position;
      view.reveal("y", position * HEIGHT, HEIGHT, HEAD);
      if (run.rows[position].actor != null) view.reveal("x", MARGIN + run.rows[position].actor * NARROWEST, NARROWEST);
      view.paint();
    },
  };
}
