// Where the nodes and edges of a diagram go. Each node gets its middle `x`, `y` and its size `w`, `h`.

const textWidth = (text) => Math.min(text.length, 28) * 7.2;

/** Puts `nodes` in columns by their distance from the first ones, and gives the size of all. */
function inLayers(nodes, links, firsts, gap) {
  const [after, around] = [0, 0].map(() => new Map(nodes.map((node) => [node, []])));
  for (const [from, to] of links) {
    after.get(from).push(to);
    around.get(from).push(to);
    around.get(to).push(from);
  }
  const [depth, layers] = [new Map(), []];
  for (const starts of [firsts, ...nodes.map((node) => [node])]) {
    const queue = starts.filter((node) => !depth.has(node));
    queue.forEach((node) => depth.set(node, 0));
    for (const node of queue) {
      (layers[depth.get(node)] ??= []).push(node);
      for (const next of after.get(node)) {
        if (!depth.has(next)) depth.set(next, depth.get(node) + 1), queue.push(next);
      }
    }
  }
  const stack = (layer) => {
    let y = -layer.reduce((sum, node) => sum + node.h + gap.y, -gap.y) / 2;
    for (const node of layer) [node.y, y] = [y + node.h / 2, y + node.h + gap.y];
    return 2 * (y - gap.y);
  };
  layers.forEach(stack);
  // Each node moves towards the middle of its neighbours, which untangles most edges.
  for (const layer of range(0, 8).flatMap(() => layers)) {
    const wish = new Map(layer.map((node) => [node, around.get(node).reduce((sum, other) => sum + other.y, node.y) / (around.get(node).length + 1)]));
    stack(layer.sort((one, other) => wish.get(one) - wish.get(other)));
  }
  let x = 0;
  for (const layer of layers) {
    const width = greatest(layer.map((node) => node.room ?? node.w));
    for (const node of layer) node.x = x + width / 2;
    x += width + gap.x;
  }
  for (const node of nodes) node.x -= (x - gap.x) / 2;
  return { w: x - gap.x, h: greatest(layers.map(stack)) };
}

function crossings(edges) {
  const side = ({ from, to }, { x, y }) => Math.sign((to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x));
  const parts = (one, other) => side(one, other.from) * side(one, other.to) < 0;
  return edges.reduce((sum, one) => sum + edges.filter((other) => parts(one, other) && parts(other, one)).length, 0);
}

/** Moves nodes until their distances are like the lengths of the paths between them (stress majorisation). */
function relax(nodes, edges) {
  const hops = nodes.map((one) => nodes.map((other) => (one === other ? 0 : Infinity)));
  for (const [from, to] of edges.map((edge) => [edge.from, edge.to].map((node) => nodes.indexOf(node)))) hops[from][to] = hops[to][from] = 1;
  hops.forEach((onward, middle) => hops.forEach((own) => onward.forEach((length, end) => (own[end] = Math.min(own[end], own[middle] + length)))));
  const apart = greatest(hops.flat().filter(Number.isFinite)) + 1;
  const unit = 70 + 5 * Math.sqrt(nodes.length);
  const improve = () =>
    nodes.forEach((node, index) => {
      let [x, y, total] = [0, 0, 0];
      nodes.forEach((other, position) => {
        if (other === node) return;
        const [wanted, distance] = [unit * Math.min(hops[index][position], apart), Math.hypot(node.x - other.x, node.y - other.y) || 1];
        const weight = (distance < 60 ? 8 : 1) / wanted ** 2;
        x += weight * (other.x + (wanted * (node.x - other.x)) / distance);
        y += weight * (other.y + (wanted * (node.y - other.y)) / distance);
        total += weight;
      });
      if (total) [node.x, node.y] = [x / total, y / total];
    });
  // The result depends on the start, so a small net gets several. They are the same each time.
  let [best, seed] = [{ tangles: Infinity }, 1];
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  for (const _ of range(0, clamp(Math.floor(30000 / nodes.length ** 2), 1, 60))) {
    range(0, 100).forEach(improve);
    const tangles = crossings(edges);
    if (tangles < best.tangles) best = { tangles, points: nodes.map(({ x, y }) => [x, y]) };
    for (const node of nodes) [node.x, node.y] = [random() * unit * apart, random() * unit * apart];
  }
  // Names are wider than they are high.
  nodes.forEach((node, index) => ([node.x, node.y] = [1.4 * best.points[index][0], best.points[index][1]]));
}

/** A net keeps the positions of its file, spread out until no two nodes touch. */
function arrangeNet(nodes, edges, isMarked) {
  for (const node of nodes) Object.assign(node, { w: node.shape === "place" ? 34 : 14, h: 34, room: Math.max(34, textWidth(node.label) * 0.85) });
  if (nodes.every((node) => node.position)) {
    const apart = (one, other) => Math.hypot(one.position[0] - other.position[0], one.position[1] - other.position[1]);
    const nearest = nodes.map((one) => Math.min(...nodes.filter((other) => other !== one).map((other) => apart(one, other))));
    nearest.sort((one, other) => one - other);
    if (nearest[0] > 0) {
      const scale = 80 / Math.min(nearest[nearest.length >> 2], 1e6);
      for (const node of nodes) [node.x, node.y] = node.position.map((along) => along * scale);
      return;
    }
  }
  inLayers(nodes, edges.map(({ from, to }) => [from, to]), nodes.filter(isMarked), { x: 26, y: 44 });
  relax(nodes, edges);
}

/** The states inside each state are arranged first, and regions lie one above the other. */
function arrangeChart(nodes, edges, isActive) {
  const [TITLE, PADDING] = [20, 22];
  const root = { children: nodes.filter((node) => !node.parent), label: "" };
  const within = (node, parent) => (!node || (node.parent ?? root) === parent ? node : within(node.parent, parent));
  for (const node of [...nodes].reverse().concat(root)) {
    let size = { w: 0, h: 0 };
    if (node.shape === "parallel") {
      size = { w: greatest(node.children.map((child) => child.w)), h: node.children.reduce((sum, child) => sum + child.h + 8, -8) };
      let y = -size.h / 2;
      for (const child of node.children) [child.w, child.x, child.y, y] = [size.w, 0, y + child.h / 2, y + child.h + 8];
    } else if (node.children.length) {
      const own = edges.map(({ from, to, label }) => [within(from, node), within(to, node), label]).filter(([from, to]) => from && to && from !== to);
      const first = node.children.find(isActive) ?? node.children.find((child) => child.shape !== "history") ?? node.children[0];
      size = inLayers(node.children, own, [first], { x: clamp(greatest(own.map((link) => textWidth(link[2]))) + 16, 50, 130), y: 46 });
      size.h += own.length ? 36 : 0;
    }
    const padding = node.shape === "parallel" ? 10 : PADDING;
    node.w = node.shape === "history" ? 28 : Math.max(size.w + 2 * padding, textWidth(node.label) + 30);
    node.h = node.children.length ? size.h + TITLE + 2 * padding : node.shape === "history" ? 28 : 34;
  }
  for (const node of nodes.filter((node) => node.parent)) [node.x, node.y] = [node.parent.x + node.x, node.parent.y + node.y + TITLE / 2];
}

function contains(node, { x, y }, margin = 0) {
  const [dx, dy] = [Math.abs(x - node.x), Math.abs(y - node.y)];
  const isRound = node.shape === "place" || node.shape === "history";
  return isRound ? Math.hypot(dx, dy) < node.w / 2 + margin : dx < node.w / 2 + margin && dy < node.h / 2 + margin;
}

/** The points of each edge: the flattest arc that misses other nodes and earlier edges. */
function routes(nodes, edges) {
  const [leaves, middles] = [nodes.filter((node) => !node.children.length), []];
  const isInside = (node, outer) => Boolean(node) && (node === outer || isInside(node.parent, outer));
  const arc = (from, to, bend, count) => {
    const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    return range(0, count + 1).map((index) => {
      const [part, lift] = [index / count, (4 * bend * index * (count - index)) / count ** 2 / length];
      return { x: from.x + part * (to.x - from.x) + lift * (to.y - from.y), y: from.y + part * (to.y - from.y) - lift * (to.x - from.x) };
    });
  };
  return edges.map(({ from, to }) => {
    if (from === to) {
      const radius = 11 + 9 * (from.loops = (from.loops ?? -1) + 1);
      const angles = range(0, 25).map((index) => Math.PI * (1 - index / 24));
      return angles.map((angle) => ({ x: from.x + from.w / 2 - 24 + 12 * Math.cos(angle), y: from.y - from.h / 2 - 1.4 * radius * Math.sin(angle) }));
    }
    // An edge between a state and one inside it starts or ends at the outer one's lower side.
    const side = (outer, inner) => (isInside(inner, outer) ? { x: inner.x, y: outer.y + outer.h / 2, w: 0, h: 0 } : outer);
    const [start, end] = [side(from, to), side(to, from)];
    const isTwoWay = edges.some((other) => other.from === to && other.to === from);
    const others = leaves.filter((node) => !isInside(node, from) && !isInside(node, to));
    const visible = (points) => points.filter((point) => !contains(start, point, 1) && !contains(end, point, 1));
    const middle = (points) => points[points.length >> 1];
    const cost = (bend) => {
      const points = visible(arc(start, end, bend, 24));
      const hits = others.filter((node) => points.some((point) => contains(node, point, 7))).length;
      const isCrowded = points.length && middles.some(({ x, y }) => Math.hypot(x - middle(points).x, y - middle(points).y) < 15);
      return hits * 100 + (isCrowded ? 60 : 0) + Math.abs(bend) / 2;
    };
    const bends = (isTwoWay ? [14, 34, 56, 84] : [0, 20, -20, 38, -38, 60, -60, 90, -90]).map((bend) => [cost(bend), bend]);
    const all = arc(start, end, bends.sort((one, other) => one[0] - other[0])[0][1], 240);
    const points = visible(all).length > 1 ? visible(all) : all;
    middles.push(middle(points));
    return points.filter((_, index) => index % 6 === 0 || index === points.length - 1);
  });
}
