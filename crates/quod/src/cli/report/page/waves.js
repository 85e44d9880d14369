// Waveforms: a line for each variable, and a column for each step.

function wavesPane(run, go) {
  const [HEIGHT, HEAD] = [26, 22];
  let [cursor, chosenWidth] = [0, null];
  const isTruth = (value) => value == null || /^(true|false)$/i.test(value);
  const all = run.variables.map((variable) => ({ variable, isWire: variable.values.every(isTruth) && isTruth(variable.initial) }));
  all.sort((one, other) => (other.variable.kind === "input") - (one.variable.kind === "input"));
  let lines = all;
  const names = clamp(greatest(all.map(({ variable }) => variable.name.length)) * 7 + 24, 70, 240);
  const count = run.steps.length;
  const column = () => chosenWidth ?? clamp((view.element.clientWidth - names - 8) / count, 44, 130);
  /** A column shows the values at the end of its step. */
  const lastRow = (step) => (run.steps[step + 1] ?? run.rows.length) - 1;
  const stepOf = (position) => Math.max(0, countUpTo(run.steps, position) - 1);

  function draw({ left, top, width, height }) {
    const size = column();
    const x = (step) => names + step * size - left;
    const [first, end] = [Math.floor(left / size), Math.min(count, Math.ceil((left + width - names) / size))];

    function drawLine(index) {
      const [{ variable, isWire }, high] = [lines[index], HEAD + index * HEIGHT - top + 5];
      const [low, middle] = [high + HEIGHT - 10, high + HEIGHT / 2 - 5];
      const stretches = [];
      for (const step of range(first, end)) {
        const value = run.at(variable, lastRow(step));
        if (stretches.length && stretches.at(-1).value === value) stretches.at(-1).to = x(step + 1);
        else stretches.push({ value, from: x(step), to: x(step + 1) });
      }
      let [outline, area, texts] = ["", "", []];
      for (const { value, from, to } of stretches.filter(({ value }) => value != null)) {
        if (isWire) {
          const isHigh = /^t/i.test(value);
          outline += `${outline ? "L" : "M"}${from} ${isHigh ? high : low}H${to}`;
          if (isHigh) area += `M${from} ${high}H${to}V${low}H${from}z`;
        } else {
          const [slant, start] = [Math.min(4, size / 3), Math.max(from, names)];
          outline += `M${from} ${middle}L${from + slant} ${high}H${to - slant}L${to} ${middle}L${to - slant} ${low}H${from + slant}z`;
          const text = fitted(value, Math.min(to, width) - start - 8, 7);
          if (text) texts.push(svg("text", { class: "mono", x: start + 7, y: middle + 4 }, text, svg("title", {}, value)));
        }
      }
      return svg("g", { class: "signal" },
        svg("path", { class: `wave high ${variable.kind}`, d: area }), svg("path", { class: `wave ${variable.kind}`, d: outline }), texts,
        svg("rect", { class: "backing", y: high - 5, width: names - 1, height: HEIGHT }),
        svg("text", { class: "mono", x: 12, y: middle + 4 }, fitted(variable.name, names - 16, 7), svg("title", {}, variable.name)));
    }

    const every = Math.ceil(44 / size);
    const marks = range(first, end).filter((step) => step % every === 0);
    const choose = (event) => {
      const offset = event.clientX - event.currentTarget.getBoundingClientRect().left - names;
      if (offset >= 0) go(run.steps[Math.min(count - 1, Math.floor((offset + left) / size))]);
    };
    const loop = x(countUpTo(run.steps, run.loop));
    return svg("svg", { width, height, onmousedown: choose },
      svg("rect", { class: `cursor ${run.rows[cursor].role}`, x: x(stepOf(cursor)), width: size, height }),
      marks.map((step) => svg("path", { class: "rule", d: `M${x(step)} 0V${height}` })),
      svg("rect", { class: "backing", width: names - 1, height }),
      range(Math.floor(top / HEIGHT), Math.min(lines.length, Math.ceil((top + height) / HEIGHT))).map(drawLine),
      svg("rect", { class: "backing", width, height: HEAD }),
      run.loop >= 0 && svg("rect", { class: "repeats", x: loop, y: HEAD - 3, width: x(count) - loop, height: 3 }, svg("title", {}, "These repeat for ever")),
      marks.map((step) => svg("text", { class: "small", x: x(step) + 4, y: 15 }, run.numbers[run.steps[step]])),
      svg("rect", { class: "backing", width: names - 1, height: HEAD }),
      svg("text", { class: "small", x: 12, y: 15 }, run.unit));
  }

  const view = new Viewport(() => [names + count * column(), HEAD + lines.length * HEIGHT], draw);
  function show(position) {
    cursor = position;
    view.reveal("x", stepOf(position) * column(), column(), names);
    view.paint();
  }
  const [box, admits] = filterBox(() => {
    lines = all.filter(({ variable }) => admits(variable));
    view.paint();
  });
  const zoom = (sign, factor, title) => html("button", { title, onclick() {
    chosenWidth = clamp(column() * factor, 2, 260);
    show(cursor);
  } }, sign);
  return { name: "Waves", element: pane("waves", "Waves", [box, zoom("−", 0.5, "Zoom out"), zoom("+", 2, "Zoom in")], view.element), show };
}
