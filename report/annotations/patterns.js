// The event graph of an MPI job: a lane for each rank, and a box for each pattern, in the order of their
// first messages. A box opens into the messages of its first repeat.

const LANES = { left: 56, top: 40, gap: 14, folded: 120, open: 440, mostHeight: 420, mostLabels: 16 };

const patternTitle = (pattern) => `${pattern.near ? "nearly " : ""}${pattern.description}`;

// Events are spaced by their order, since a short message would have no width in time.
function patternArrows(pattern, left, laneOf) {
  const messages = pattern.message || [];
  const times = [...new Set(messages.flatMap((m) => [m.sent, m.received]).filter(Number.isFinite))].sort((a, b) => a - b);
  const places = new Map(times.map((time, index) => [time, (index + 1) / (times.length + 1)]));
  const at = (time, otherwise) => left + LANES.open * (places.get(time) ?? otherwise);
  return messages.map((m) => svg("line", {
    class: `message ${m.fit || ""}`, "marker-end": "url(#arrow)",
    x1: at(m.sent, 0.4), y1: laneOf(m.from), x2: at(m.received, m.fit ? 0.6 : 0.98), y2: laneOf(m.to),
  }, svg("title", {}, `rank ${m.from} to rank ${m.to}${m.fit ? `: ${m.fit}` : ""}`)));
}

function eventGraph(mpi, opened, toggle) {
  const step = Math.min(26, LANES.mostHeight / mpi.ranks);
  const laneOf = (rank) => LANES.top + step * (rank + 0.5) + 6;
  let right = LANES.left;
  const boxes = mpi.pattern.map((pattern, index) => {
    const [left, isOpen] = [right + LANES.gap, opened.has(pattern)];
    const ranks = (pattern.message || []).flatMap((m) => [m.from, m.to]);
    const [top, bottom] = ranks.length ? [Math.min(...ranks), Math.max(...ranks)].map(laneOf) : [0, 0];
    right = left + (isOpen ? LANES.open : LANES.folded);
    return svg("g", {
      id: `pattern-${index}`, class: `box ${pattern.near ? "near" : pattern.name ? "exact" : "none"}`,
      role: "button", tabindex: 0, "aria-expanded": isOpen, "aria-label": patternTitle(pattern),
      onclick: () => toggle(index),
      onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), toggle(index)),
    }, svg("title", {}, `${patternTitle(pattern)}. ${pattern.remark || ""}`),
    svg("rect", { x: left, y: top - 10, width: right - left, height: bottom - top + 20, rx: 5 }),
    svg("text", { x: left, y: 14 }, (pattern.name || "no pattern").slice(0, isOpen ? 60 : 18)),
    svg("text", { x: left, y: 29 }, `${pattern.near ? "nearly, " : ""}\u00d7${count(pattern.repeats)}`),
    isOpen && patternArrows(pattern, left, laneOf));
  });
  const every = Math.ceil(mpi.ranks / LANES.mostLabels);
  const lanes = Array.from({ length: Math.ceil(mpi.ranks / every) }, (_, lane) => lane * every).map((rank) => [
    svg("line", { class: "grid", x1: LANES.left, x2: right + LANES.gap, y1: laneOf(rank), y2: laneOf(rank) }),
    svg("text", { x: LANES.left - 6, y: laneOf(rank) + 4, "text-anchor": "end" }, `rank ${rank}`)]);
  const [width, height] = [right + LANES.gap, laneOf(mpi.ranks - 1) + 16];
  return svg("svg", { class: "events", width, height, style: `width: ${width}px`, role: "group", "aria-label": "Event graph" },
    svg("marker", { id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" },
      svg("path", { d: "M0 0L6 3L0 6z" })), lanes, boxes);
}

function patternPanel(mpi) {
  const opened = new Set();
  const holder = html("div", { class: "scroller" });
  const toggle = (index) => {
    if (!opened.delete(mpi.pattern[index])) opened.add(mpi.pattern[index]);
    holder.replaceChildren(eventGraph(mpi, opened, toggle));
    holder.querySelector(`#pattern-${index}`).focus();
  };
  holder.append(eventGraph(mpi, opened, toggle));
  const where = (pattern) => (pattern.site || []).filter((site) => site.line).map((site) => [place(site.file, site.line), " "]);
  return [html("h3", {}, "Patterns of messages"), holder,
    html("p", { class: "dim" }, "Open a box for the messages of its first repeat."),
    html("ul", {}, mpi.pattern.map((pattern) => html("li", {},
      html("b", {}, pattern.name || "no pattern"), pattern.name && `: ${patternTitle(pattern)}`,
      `. ${count(pattern.repeats)}\u00d7, ${count(pattern.messages)} messages, ${bytes(pattern.bytes)}, and ${seconds(pattern.seconds)} on each rank. `,
      html("span", { class: pattern.near ? "serial" : "" }, pattern.remark), " ", where(pattern).slice(0, 8))))];
}
