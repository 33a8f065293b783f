// The report's section on ranks: their times, the communication matrix, imbalance and waits.

const MAP_SIDE = 440;
const MAP_MARGIN = 52;
const MAP_LABELS = 16;

const blockName = (mpi, first) => (mpi["block-size"] > 1
  ? `ranks ${first} to ${Math.min(first + mpi["block-size"], mpi.ranks) - 1}` : `rank ${first}`);

// A row for each sender and a column for each receiver. Shade follows the root of the amount, so
// that small neighbours stay visible.
function heatMap(mpi, measure) {
  const step = mpi["block-size"];
  const blocks = Math.ceil(mpi.ranks / step);
  const side = MAP_SIDE / blocks;
  const at = (rank) => MAP_MARGIN + (side * rank) / step;
  const most = Math.max(1, ...mpi.link.map((link) => link[measure]));
  const format = measure === "bytes" ? bytes : count;
  const cell = (x, y, width, height, amount, ...children) => svg("rect",
    { class: "heat", x, y, width, height, "fill-opacity": 0.12 + 0.88 * Math.sqrt(amount / most) }, children);
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const labelled = Array.from({ length: blocks }, (_, block) => block * step)
    .filter((_, block) => block % Math.ceil((blocks * (mpi.ranks > 1000 ? 2 : 1)) / MAP_LABELS) === 0);
  const [middle, end] = [MAP_MARGIN + MAP_SIDE / 2, MAP_MARGIN + MAP_SIDE];
  return svg("svg", { viewBox: `0 0 ${end + 90} ${end + 4}`, role: "group", "aria-label": "Communication matrix" },
    svg("rect", { class: "frame", x: MAP_MARGIN, y: MAP_MARGIN, width: MAP_SIDE, height: MAP_SIDE }),
    mpi.link.map((link) => cell(at(link.to), at(link.from), side, side, link[measure], svg("title", {},
      `${blockName(mpi, link.from)} to ${blockName(mpi, link.to)}: ${bytes(link.bytes)} in ${count(link.messages)} messages`))),
    labelled.map((rank) => [text(at(rank) + side / 2, MAP_MARGIN - 6, "middle", rank),
      text(MAP_MARGIN - 6, at(rank) + side / 2 + 4, "end", rank)]),
    text(middle, 20, "middle", "to rank"),
    svg("text", { transform: `translate(12 ${middle}) rotate(-90)`, "text-anchor": "middle" }, "from rank"),
    [1, 0.5, 0.2, 0.05].map((part, row) => [cell(end + 12, MAP_MARGIN + 22 * row, 16, 16, part * most),
      text(end + 34, MAP_MARGIN + 22 * row + 12, "start", format(part * most))]));
}

function matrixPanel(mpi) {
  const holder = html("div", {}, heatMap(mpi, "bytes"));
  const choice = html("select", { "aria-label": "Measure", onchange: () => holder.replaceChildren(heatMap(mpi, choice.value)) },
    ["bytes", "messages"].map((measure) => html("option", {}, measure)));
  return html("div", {}, html("h3", {}, "Communication matrix ", choice), holder,
    html("p", { class: "dim" }, "Messages and one-sided accesses. Collectives are not in it."));
}

function rankPanel(mpi) {
  const bars = mpi.rank.map((rank) => [`Rank ${rank.number}`,
    [["host", Math.max(0, rank.seconds - rank["mpi-seconds"])], ["mpi", rank["mpi-seconds"]]]]);
  return html("div", {},
    html("h3", {}, mpi["block-size"] > 1 ? `The slowest of every ${mpi["block-size"]} ranks` : "Each rank's time"),
    html("div", { class: "ranks" }, splitBars(bars)), legend([["host", "outside MPI"], ["mpi", "in MPI"]]));
}

const numberColumn = (title, key, format) => ({ title, value: (row) => row[key], format });

function spreadTable(title, rows) {
  const lost = (row) => row["max-seconds"] - row["mean-seconds"];
  return rows.length > 0 && [html("h3", {}, title), sortableTable(rows, [
    placeColumn("Where", (row) => row.file),
    { title: "Name", value: (row) => row.name },
    { title: "Function", value: (row) => row.function },
    ...["Min", "Mean", "Max"].map((word) => numberColumn(word, `${word.toLowerCase()}-seconds`, seconds)),
    { title: "Max \u2212 mean", value: lost, format: seconds },
    { title: "Imbalance", value: (row) => lost(row) / row["max-seconds"], format: share },
    numberColumn("Slowest rank", "slowest-rank", String),
  ], rows[0].kind.startsWith("mpi-") ? 4 : 6)];
}

function waitTable(waits) {
  return [html("h3", {}, "Wait states"), sortableTable(waits, [
    placeColumn("Where", (wait) => wait.file),
    { title: "Call", value: (wait) => wait.name },
    { title: "Kind", value: (wait) => wait.kind },
    numberColumn("Rank", "rank", String),
    numberColumn("Waited", "seconds", seconds),
    numberColumn("Times", "count", count),
    { title: "Mostly for", value: (wait) => wait["cause-rank"], show: (wait) => [`rank ${wait["cause-rank"]}`,
      wait["cause-line"] > 0 && [` in ${wait["cause-name"]} at `, place(wait["cause-file"], wait["cause-line"])]] },
  ], 4)];
}

function mpiSection(mpi) {
  const spreads = (isCall) => (mpi.spread || []).filter((row) => row.kind.startsWith("mpi-") === isCall);
  return section("mpi", "MPI", html("p", {}, mpi.summary),
    html("div", { class: "charts" }, mpi.link && matrixPanel(mpi), rankPanel(mpi)),
    mpi.pattern && patternPanel(mpi),
    mpi.wait && waitTable(mpi.wait),
    spreadTable("Imbalance across ranks, without the time in MPI", spreads(false)),
    spreadTable("MPI calls", spreads(true)));
}
