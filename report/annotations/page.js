// The report's sections, made from the annotation model. Long lists are shown a part at a time.

const TABLE_ROWS = 200;
const SOURCE_LINES = 600;
const ROOFLINE_LOOPS = 150;
const PLAN_STEPS = 12;

const { model, sources } = JSON.parse(document.getElementById("data").textContent);
const files = model.file || [];
const fileIndex = new Map(files.map((file, index) => [file.path, index]));
const loops = files.flatMap((file) =>
  (file.loop || []).map((loop) => Object.assign(loop, { path: file.path })));

const linkOf = (path, line) => (fileIndex.has(path) ? `#f${fileIndex.get(path)}-${line}` : undefined);
const folder = files.reduce((shared, { path }) => {
  while (!path.startsWith(shared)) shared = shared.replace(/[^/]*\/$/, "");
  return shared;
}, (files[0]?.path || "").replace(/[^/]*$/, ""));
const brief = (path = "") => (path.startsWith(folder) ? path.slice(folder.length) : path);
const place = (path, line) => html("a", { href: linkOf(path, line) }, `${brief(path)}:${line}`);
const prose = (text = "") => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));
const quantity = (loop, name) => (loop.quantity || []).find((q) => q.name === name)?.value;
const timeOf = (loop) => loop.advice["host-seconds"];
const isWhole = (loop) => timeOf(loop) > 0 && !["inside", "around", "data-region"].includes(loop.advice.action);

function stateOf(loop) {
  const { verdict, assumption = [], blocker } = loop.parallelism;
  if (!blocker && assumption.some((a) => a.status === "violated")) return ["violated", "serial"];
  return loop.advice.action === "offload-after-fix" ? ["after a fix", "fix"] : [verdict, verdict];
}

function section(id, title, ...children) {
  document.querySelector("nav").append(html("a", { href: `#${id}` }, title));
  return html("section", { id }, id !== "plan" && html("h2", {}, title), children);
}

function planSection(plan) {
  const parts = [["kernels", plan["kernel-seconds"]], ["transfers", plan["transfer-seconds"]],
    ["start-up", plan["startup-seconds"]]];
  const rest = plan["planned-seconds"] - parts.reduce((sum, [, time]) => sum + time, 0);
  parts.unshift(["host", rest > 1e-4 * plan["planned-seconds"] ? rest : 0]);
  const cores = plan.cores > 1 ? `${plan.cores} cores` : "one core";
  const steps = (plan.step || []).filter((step) => step.kind !== "offload");
  const item = (step) => html("li", {}, step.file && [place(step.file, step.line), " "], prose(step.text));
  const assumed = (model.size || []).slice(0, PLAN_STEPS).map((size) => `${size.name} = ${count(size.value)}`);
  return section("plan", "Plan", html("h1", {}, plan.summary),
    html("p", { class: "dim" }, `The baseline is ${plan.origin} on ${cores}. `, plan["break-even"]?.summary,
      assumed.length > 0 && ` Assumed sizes: ${assumed.join(", ")}.`),
    plan["planned-seconds"] > 0 && [
      splitBars([["Now", [["host", plan["host-seconds"]]]], ["Planned", parts]]),
      legend(parts.map(([name, time]) => [name, `${name} ${seconds(time)}`])),
    ],
    html("ul", { class: "steps" }, steps.slice(0, PLAN_STEPS).map(item), (model.note || []).map(item)),
    steps.length > PLAN_STEPS && html("details", {}, html("summary", {}, `${steps.length - PLAN_STEPS} more steps`),
      html("ul", { class: "steps" }, steps.slice(PLAN_STEPS).map(item))));
}

// A column has a title, a value to sort by, and how to show a row or format a number.
function sortableTable(rows, columns, firstKey) {
  const body = html("tbody", {});
  const more = html("button", { type: "button", onclick: () => extend() });
  const cell = (column, row) => column.format
    ? html("td", { class: "number" }, column.format(column.value(row)))
    : html("td", {}, column.show ? column.show(row) : column.value(row));
  const extend = () => {
    const next = rows.slice(body.children.length, body.children.length + TABLE_ROWS);
    body.append(...next.map((row) => html("tr", {}, columns.map((column) => cell(column, row)))));
    more.textContent = `Show more (${rows.length - body.children.length} left)`;
    more.hidden = body.children.length === rows.length;
  };
  const sortBy = (index) => {
    const { value, format, rises } = columns[index];
    const before = heads[index].getAttribute("aria-sort");
    const sign = (before ? before === "descending" : rises || !format) ? 1 : -1;
    const isMissing = (key) => key === undefined || Number.isNaN(key);
    rows = rows.map((row) => [value(row), row])
      .sort(([a], [b]) => isMissing(a) - isMissing(b) || sign * ((a > b) - (a < b)))
      .map(([, row]) => row);
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[index].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.replaceChildren();
    extend();
  };
  const heads = columns.map((column, index) => html("th", { class: column.format && "number" },
    html("button", { type: "button", onclick: () => sortBy(index) }, column.title)));
  sortBy(firstKey);
  return [html("div", { class: "scroller" }, html("table", {}, html("thead", {}, html("tr", {}, heads)), body)),
    html("p", {}, more)];
}

const placeColumn = (title, pathOf) => ({
  title, value: (row) => pathOf(row) + String(row.line).padStart(9),
  show: (row) => place(pathOf(row), row.line),
});

function loopSection() {
  const rows = [...loops].sort((a, b) => isWhole(b) - isWhole(a) || (timeOf(b) || 0) - (timeOf(a) || 0));
  const advice = (name) => (loop) => loop.advice[name];
  return section("loops", "Loops", sortableTable(rows, [
    { title: "Rank", value: (loop) => loop.rank, format: (rank) => rank, rises: true },
    placeColumn("Loop", (loop) => loop.path),
    { title: "Function", value: (loop) => loop.function },
    { title: "Verdict", value: (loop) => stateOf(loop)[0],
      show: (loop) => html("span", { class: stateOf(loop)[1] }, stateOf(loop)[0]) },
    { title: "Advice", value: advice("action") },
    { title: "Share", value: advice("share"), format: share },
    { title: "Host", value: timeOf, format: seconds },
    { title: "Device", value: advice("device-seconds"), format: seconds },
    { title: "Saves", value: (loop) => loop.rank && loop.advice["saving-seconds"], format: seconds },
    { title: "Flop/B", value: (loop) => quantity(loop, "intensity"), format: count },
  ], 0));
}

function rooflinePoints() {
  const shown = loops.filter((loop) => isWhole(loop) && quantity(loop, "flops") > 0 && quantity(loop, "intensity") > 0)
    .sort((a, b) => timeOf(b) - timeOf(a)).slice(0, ROOFLINE_LOOPS);
  return shown.flatMap((loop) => [
    ["host", "on the host", timeOf(loop)], ["kernels", "on the device", loop.advice["device-seconds"]],
  ].filter(([, , time]) => time > 0).map(([colour, where, time]) => {
    const rate = (quantity(loop, "flops") * loop.advice.entries) / time;
    return { colour, rate, intensity: quantity(loop, "intensity"), weight: timeOf(loop) / timeOf(shown[0]),
      link: linkOf(loop.path, loop.line),
      title: `${brief(loop.path)}:${loop.line} in ${loop.function}: ${count(rate)}flop/s ${where}` };
  })).filter((point) => point.rate > 0);
}

function chartSections() {
  const points = rooflinePoints();
  const even = model.plan["break-even"];
  return html("div", { class: "charts" },
    points.length > 0 && section("roofline", "Roofline",
      roofline([[model.host, "host"], [model.device, "kernels"]], points),
      legend([["host", `${model.host.name}, all cores`], ["kernels", `${model.device.name}, projected`]])),
    even?.point && section("size", "Problem size", speedupCurve(even, model.plan.speedup),
      legend([["kernels", "projected"], ["transfers", "this size"], ["host", "break-even"]])));
}

function regionSection(run) {
  const regions = new Map();
  const add = (path) => {
    const key = [path.file, path.line, path.kind, path.name].join("\n");
    const region = regions.get(key) || { ...path, seconds: 0, self: 0, visits: 0 };
    region.seconds += path.seconds;
    region.self += Math.max((path.path || []).reduce((left, p) => left - (p.seconds || 0), path.seconds), 0);
    region.visits += path.visits;
    regions.set(key, region);
    (path.path || []).forEach(add);
  };
  (run.path || []).forEach(add);
  return section("regions", "Regions", sortableTable([...regions.values()], [
    placeColumn("Region", (region) => region.file),
    ...["Kind", "Name", "Function"].map((title) => ({ title, value: (r) => r[title.toLowerCase()] })),
    { title: "Visits", value: (region) => region.visits, format: count },
    { title: "Total", value: (region) => region.seconds, format: seconds },
    { title: "Self", value: (region) => region.self, format: seconds },
    { title: "Share", value: (region) => region.self / run.seconds, format: share },
  ], 6));
}

function verdictDetails({ clause = [], assumption = [], blocker = [], finding = [] }) {
  const clauses = clause.map((c) => `${c.kind}(${c.operator ? `${c.operator}:` : ""}${c.variable})`);
  return [
    blocker.map((b) => [html("p", {}, html("b", {}, "Blocker: "), prose(`${b.text} [${b.code}]`)),
      (b.site || []).map((site) => html("p", {}, place(site.file, site.line), ` ${site.text} `, site.chain)),
      b.fix && html("p", {}, html("b", {}, "Fix: "), prose(b.fix))]),
    clauses.length > 0 && html("p", {}, html("b", {}, "Clauses: "), clauses.join(" ")),
    assumption.map((a) => html("p", {}, html("b", {}, `Assumption (${a.status}): `), prose(a.text))),
    finding.map((f) => html("p", {}, html("b", {}, "Directive: "), `${f.text} [${f.code}]`)),
  ];
}

function loopDetails(loop) {
  const { measured, prediction, projection } = loop;
  const row = (...cells) => html("tr", {}, cells.map((cell) => html("td", {}, cell)));
  const isBytes = (name) => name === "footprint" || name.startsWith("bytes");
  return [
    html("h3", {}, `${loop.name} in ${loop.function}: `, html("span", { class: stateOf(loop)[1] }, stateOf(loop)[0])),
    html("p", {}, html("b", {}, `${loop.rank ? `Rank ${loop.rank}, ` : ""}${loop.advice.action}. `), prose(loop.advice.text)),
    verdictDetails(loop.parallelism),
    html("h3", {}, "One entry"),
    html("table", {},
      measured && row("measured", seconds(measured.seconds / measured.visits), measured.status, measured.note),
      (measured?.counter || []).map((c) => row(c.name, `${count(c.value ?? c.estimate)} ${c.unit || ""}`,
        c.value === undefined ? "derived" : "counted", c.value > 0 && c.estimate && `${count(c.estimate)} from the source`)),
      prediction && row("host", seconds(prediction.seconds), "predicted", `bound by ${prediction.bound}`),
      projection && row("device", seconds(projection.seconds), "projected", `bound by ${projection.bound}`),
      (loop.quantity || []).map((q) => row(q.name, (isBytes(q.name) ? bytes : count)(q.value), q.origin, q.formula))),
  ];
}

const chooser = html("select", { "aria-label": "File", onchange: () => { location.hash = `#f${chooser.value}-1`; } },
  files.map((file, index) => html("option", { value: index }, brief(file.path))));
const code = html("div", { class: "scroller code", tabindex: 0, "aria-label": "Source" });
const details = html("div", { class: "scroller details", "aria-live": "polite" });

function margin(loop) {
  if (!loop) return html("span", {});
  const [state, colour] = stateOf(loop);
  return html("a", { href: linkOf(loop.path, loop.line), class: colour },
    `${loop.rank ? `#${loop.rank}` : ""}`.padEnd(4) + seconds(timeOf(loop)).padStart(7) + `  ${state}`);
}

function showSource(index, line) {
  const file = files[index];
  const lines = sources[index] || [];
  const starts = new Map([...(file.loop || [])].reverse().map((loop) => [loop.line, loop]));
  const loop = starts.get(line) || (file.loop || []).findLast((l) => l.line < line && line <= l["end-line"]);
  const first = Math.max(1, line - SOURCE_LINES / 2);
  const last = Math.min(lines.length, first + SOURCE_LINES);
  const jump = (to, text) => html("p", {}, html("a", { href: linkOf(file.path, to) }, text));
  const rows = lines.slice(first - 1, last).map((text, offset) =>
    html("div", { class: first + offset === line ? "line marked" : "line" },
      margin(starts.get(first + offset)), html("span", {}, first + offset), html("span", {}, text)));
  chooser.value = index;
  code.replaceChildren(html("div", {}, first > 1 && jump(first, "Earlier lines"), rows,
    last < lines.length && jump(last, "Later lines"),
    !sources[index] && "This file has changed since it was analysed, or is gone."));
  details.replaceChildren(html("div", {}, loop ? loopDetails(loop) : html("p", { class: "dim" }, "Choose a loop in the margin."),
    (file.error || []).map((error) => html("p", { class: "serial" }, `Line ${error.line || 1}: ${error.text}`))));
  code.scrollTop = (code.querySelector(".marked")?.offsetTop || 0) - 60;
}

function followLink() {
  const match = /^#f(\d+)-(\d+)$/.exec(location.hash);
  if (!match || !files[match[1]]) return;
  showSource(Number(match[1]), Number(match[2]));
  document.getElementById("source").scrollIntoView();
  code.focus({ preventScroll: true });
}

function start() {
  const { plan, run } = model;
  const root = document.documentElement.classList;
  root.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  document.getElementById("theme").addEventListener("click", () => root.toggle("dark"));
  fill(document.querySelector("main"), {}, [
    plan ? [planSection(plan), loopSection(), chartSections()]
      : [html("h1", {}, `${run.command}: ${seconds(run.seconds)}`),
        (model.note || []).map((note) => html("p", {}, note.text)), regionSection(run)],
    run?.path && section("flame", "Call tree", flameGraph(run.path, run.seconds, run.seconds, linkOf)),
    files.length > 0 && section("source", "Source", chooser,
      html("div", { class: plan ? "source" : "source alone" }, code, plan && details)),
  ]);
  const first = loops.find((loop) => loop.rank === 1) || loops[0];
  if (files.length) showSource(first ? fileIndex.get(first.path) : 0, first ? first.line : 1);
  addEventListener("hashchange", followLink);
  // A link to the line that is shown already changes no address, and must still scroll to it.
  addEventListener("click", (event) => {
    if (event.target.closest("a")?.getAttribute("href") === location.hash) followLink();
  });
  followLink();
}

start();
