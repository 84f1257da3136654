// A function's control flow. Nodes stand in one column in the order of the code, so the drawing
// reads like the source at any size: jumps ahead run down the right, and loops up the left.

const NODE = { width: 290, height: 24, pitch: 42, letters: 33 };
const LANE = 10;
const MARGIN = 23;

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Gives each edge the innermost free lane, short ones first, and returns how many are used. */
function assignLanes(edges) {
  const bundles = new Map();
  for (const edge of edges) {
    const [low, high] = [Math.min(edge.from, edge.to), Math.max(edge.from, edge.to)];
    if (!bundles.has(edge.bundle)) bundles.set(edge.bundle, { low, high, edges: [] });
    const bundle = bundles.get(edge.bundle);
    Object.assign(bundle, { low: Math.min(low, bundle.low), high: Math.max(high, bundle.high) });
    bundle.edges.push(edge);
  }
  const lanes = [];
  for (const bundle of [...bundles.values()].sort((a, b) => a.high - a.low - (b.high - b.low))) {
    const isFree = (lane) => lane.every(({ low, high }) => high <= bundle.low || low >= bundle.high);
    let lane = lanes.findIndex(isFree);
    if (lane < 0) lane = lanes.push([]) - 1;
    lanes[lane].push(bundle);
    for (const edge of bundle.edges) edge.lane = lane;
  }
  return lanes.length;
}

function edgesOf(nodes, statusOf) {
  return nodes.flatMap((node, from) => [node.next, node.otherwise].flatMap((targets = [], side) =>
    targets.map((to) => {
      const isCondition = node.shape === "condition";
      const isSwitch = node.shape === "switch";
      const status = isCondition ? statusOf(node, side) : isSwitch ? statusOf(nodes[to], 0) : "";
      const bundle = `${isSwitch ? "from" : "to"} ${isSwitch ? from : to} ${status}`;
      return { from, to, side, status, bundle, value: isCondition ? "TF"[side] : "" };
    })));
}

/** `statusOf` gives the state of one of a node's obligations, and `routeOf` where a node links. */
function flowChart({ function: name, nodes }, statusOf, routeOf) {
  const edges = edgesOf(nodes, statusOf);
  const left = MARGIN + LANE * assignLanes(edges.filter(({ from, to }) => to <= from));
  const right = left + NODE.width;
  const width = right + MARGIN + LANE * assignLanes(edges.filter(({ from, to }) => to > from + 1));
  const middle = (at) => at * NODE.pitch + NODE.height / 2 + 1;

  function edge({ from, to, side, status, value, lane }) {
    let path, arrow, label;
    if (to === from + 1) {
      const x = left + NODE.width / 2 + (side && nodes[from].next?.includes(to) ? 30 : 0);
      const [top, bottom] = [middle(from) + NODE.height / 2, middle(to) - NODE.height / 2];
      [path, arrow] = [`M${x} ${top}V${bottom - 5}`, `M${x} ${bottom}l-3.5 -6h7z`];
      label = { x: x + 7, y: top + 12 };
    } else {
      const [out, down] = to > from ? [1, 1] : [-1, -1];
      const x = to > from ? right : left;
      const turn = x + out * (MARGIN + LANE * lane);
      const [start, end] = [middle(from) + 5 * down, middle(to) - 5 * down];
      path = `M${x} ${start}H${turn - 4 * out}q${4 * out} 0 ${4 * out} ${4 * down}V${end - 4 * down}`
        + `q0 ${4 * down} ${-4 * out} ${4 * down}H${x + 5 * out}`;
      if (to === from) path = `M${x} ${end}H${turn}V${start}H${x - 5}`;
      arrow = `M${x} ${to === from ? start : end}l${6 * out} -3.5v7z`;
      const isSecond = side && nodes[from].next?.some((other) => other !== from + 1 && other > from === to > from);
      label = { x: x + (isSecond ? 16 : 8) * out - 3, y: start + (to > from ? 11 : -3) };
    }
    return svg("g", { class: status },
      svg("path", { class: "edge", d: path }),
      svg("path", { class: "arrow", d: arrow }),
      svg("text", { class: "value", ...label }, value));
  }

  function box(node, at) {
    const { shape, line, text } = node;
    const [y, half] = [middle(at), NODE.height / 2];
    const states = (node.obligations ?? []).map((_, side) => statusOf(node, side));
    const outline = shape === "condition" || shape === "switch"
      ? svg("path", { class: "node", d: `M${left - 3} ${y}l9 ${-half}H${right - 6}l9 ${half}l-9 ${half}H${left + 6}z` })
      : svg("rect", {
        class: "node", x: left, y: y - half, width: NODE.width, height: NODE.height,
        rx: shape === "entry" || !node.next ? half : 3,
      });
    const letters = [...text];
    const shown = letters.length > NODE.letters ? `${letters.slice(0, NODE.letters - 1).join("")}…` : text;
    return svg("a", { href: `#${routeOf(node).join("/")}`, class: worst(states), tabindex: -1 },
      svg("title", {}, [text, ...states].join("\n")),
      outline,
      svg("text", { class: "quiet", x: left + 42, y: y + 4, "text-anchor": "end" }, line),
      svg("text", { x: left + 50, y: y + 4 }, shown));
  }

  const height = middle(nodes.length - 1) + NODE.pitch / 2;
  const frame = { width, height, viewBox: `0 0 ${width} ${height}` };
  return svg("svg", { class: "flow", role: "group", "aria-label": `Control flow of ${name}`, ...frame },
    nodes.map(box), edges.map(edge));
}
