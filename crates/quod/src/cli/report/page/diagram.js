// A net with its marking, or a chart with its active states.

function diagramPane(run, go) {
  const nodes = run.diagram.nodes.map((node) => ({ ...node, children: [], variable: run.variables[node.variable] }));
  for (const node of nodes) (node.parent = nodes[node.parent])?.children.push(node);
  const edges = run.diagram.edges.map((edge) => ({ ...edge, from: nodes[edge.from], to: nodes[edge.to], rows: [] }));
  run.rows.forEach((row, position) => row.edges?.forEach((edge) => edges[edge].rows.push(position)));
  const isNet = nodes.some((node) => node.shape === "place" || node.shape === "transition");
  const isOn = (value) => value != null && value !== "0" && value !== "false";
  if (isNet) arrangeNet(nodes, edges, (node) => isOn(node.variable?.initial));
  else arrangeChart(nodes, edges, (node) => node.variable && isOn(run.at(node.variable, 0)));
  let cursor = 0;

  /** How much the edges of a node would cover a name above it (-1) or below it (1). */
  function crowding(node, side) {
    const cover = (other, weight) => weight * Math.max(0, side * Math.sin(Math.atan2(other.y - node.y, other.x - node.x)));
    return edges.reduce((sum, { from, to }) => sum + (to === node ? cover(from, 2) : from === node ? cover(to, 1) : 0), 0);
  }

  function drawNode(node) {
    const { x, y, w, h, shape, label } = node;
    const text = (level, words, anchor = "middle", at = x) => svg("text", { class: isNet ? "halo" : null, x: at, y: level, "text-anchor": anchor }, fitted(words, 28, 1));
    const box = (names, inset) => svg("rect", { class: names, x: x - w / 2 + inset, y: y - h / 2 + inset, width: w - 2 * inset, height: h - 2 * inset, rx: isNet ? 2 : 10 - inset });
    node.tokens = svg("g", { transform: `translate(${x} ${y})` });
    const kind = node.parent?.shape === "parallel" ? "region" : shape;
    return (node.element = svg("g", { class: classes("node", kind, !node.children.length && "leaf") }, svg("title", {}, label),
      shape === "place" || shape === "history" ? svg("circle", { class: "shape", cx: x, cy: y, r: w / 2 }) : box("shape", 0),
      shape === "final" && box("ring", 3),
      isNet ? text(crowding(node, -1) < crowding(node, 1) ? y - h / 2 - 6 : y + h / 2 + 14, label) : node.children.length ? text(y - h / 2 + 17, label, "start", x - w / 2 + 12) : text(y + 4, shape === "history" ? "H" : label),
      node.tokens));
  }

  function drawEdge(points, index) {
    const [edge, middle, end] = [edges[index], points[points.length >> 1], points.at(-1)];
    const next = () => edge.rows.length && go(edge.rows[countUpTo(edge.rows, cursor) % edge.rows.length]);
    return (edge.element = svg("g", { class: "edge", onclick: next },
      svg("path", { class: "arrow", d: "M" + points.map(({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L") }),
      edge.inhibits ? svg("circle", { class: "arrow", cx: end.x, cy: end.y, r: 4, style: "fill: var(--pane)" }) : tip(points.at(-3) ?? points[0], end),
      svg("text", { class: "small halo", x: middle.x, y: middle.y - 4, "text-anchor": "middle" }, fitted(edge.label, 24, 1))));
  }

  function tokens(count) {
    const spots = { 0: [], 1: [[0, 0]], 2: [[-6, 0], [6, 0]], 3: [[-6, 4], [6, 4], [0, -6]], 4: [[-5, -5], [5, -5], [-5, 5], [5, 5]] }[count];
    return spots?.map(([cx, cy]) => svg("circle", { class: "token", cx, cy, r: 4 })) ?? [svg("text", { class: "token", y: 4, "text-anchor": "middle" }, count)];
  }

  const paths = routes(nodes, edges);
  const corners = [...paths.flat(), ...nodes.flatMap(({ x, y, w, h, room = w }) => [{ x: x - room / 2, y: y - h / 2 }, { x: x + room / 2, y: y + h / 2 }])];
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => [-1, 1].map((sign) => sign * (24 + greatest(corners.map((point) => sign * point[axis]), -Infinity))));
  const layers = [nodes.map(drawNode), paths.map(drawEdge)];
  const picture = svg("svg", {}, isNet ? layers.reverse() : layers);
  let camera;
  const look = (change) => {
    Object.assign(camera, change);
    const { width, height } = picture.getBoundingClientRect();
    const [w, h] = [width / camera.scale, height / camera.scale];
    if (w > 0 && h > 0) picture.setAttribute("viewBox", `${camera.x - w / 2} ${camera.y - h / 2} ${w} ${h}`);
  };
  function fit() {
    const { width, height } = picture.getBoundingClientRect();
    camera = { x: (left + right) / 2, y: (top + bottom) / 2, isFitted: true };
    look({ scale: Math.min(1.25, width / (right - left), height / (bottom - top)) });
  }
  const zoom = (factor) => look({ scale: clamp(camera.scale * factor, 0.02, 4), isFitted: false });
  picture.onpointermove = ({ buttons, movementX, movementY }) =>
    buttons && look({ x: camera.x - movementX / camera.scale, y: camera.y - movementY / camera.scale, isFitted: false });
  picture.addEventListener("wheel", (event) => (event.preventDefault(), zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15)), { passive: false });
  /** A picture that is too large to read whole follows the run instead. */
  function refresh() {
    if (!picture.getBoundingClientRect().width) return;
    if (camera?.isFitted === false || camera?.isWhole) return look({});
    fit();
    if (camera.scale < 0.45) look({ scale: 0.8, isFitted: false });
  }
  function follow(node) {
    const { width, height } = picture.getBoundingClientRect();
    const isOut = (axis, extent) => Math.abs(node[axis] - camera[axis]) * camera.scale > 0.4 * extent;
    if (camera?.isFitted === false && (isOut("x", width) || isOut("y", height))) look({ x: node.x, y: node.y });
  }
  new ResizeObserver(refresh).observe(picture);

  const tools = [
    run.diagram.is_partial && html("span", { class: "faint" }, "the part that the last steps touch"),
    html("button", { title: "Zoom out", onclick: () => zoom(1 / 1.4) }, "−"),
    html("button", { title: "Zoom in", onclick: () => zoom(1.4) }, "+"),
    html("button", { onclick: () => (fit(), (camera.isWhole = true)) }, "Fit"),
  ];
  const name = isNet ? "Net" : "Chart";
  return {
    name,
    element: pane("diagram", name, tools, picture),
    show(position) {
      cursor = position;
      const lit = new Set((run.rows[position].edges ?? []).map((edge) => edges[edge]));
      const fired = new Set([...lit].flatMap(({ from, to }) => [from, to]));
      for (const edge of edges) edge.element.classList.toggle("lit", lit.has(edge));
      for (const node of nodes) {
        const value = node.variable && run.at(node.variable, position);
        node.element.classList.toggle("active", isOn(value));
        node.element.classList.toggle("lit", node.shape === "transition" && fired.has(node));
        if (node.shape === "place") node.tokens.replaceChildren(...tokens(value));
      }
      refresh();
      follow([...fired].find((node) => node.shape === "transition") ?? [...fired].at(-1) ?? nodes.findLast((node) => node.element.matches(".active")) ?? nodes[0]);
    },
  };
}
