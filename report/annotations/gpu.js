// The sections that tell what a run's devices did.

const GPU_FINDINGS = 8;
const GPU_SPLIT = [
  ["host-only", "host", "host only", "the host works and no device does"],
  ["overlapped", "parallel", "overlapped", "the host and a device both work"],
  ["device-only", "conditional", "device only", "a device works while the host makes other calls"],
  ["host-waiting", "unknown", "host waiting", "the host is blocked until a device is done"],
  ["idle", "line", "idle", "set-up, allocation and latency: nothing is computed"],
];

const perSecond = (value) => (value > 0 ? `${bytes(value)}/s` : "");
const unlessZero = (format) => (value) => (value > 0 ? format(value) : "");
const whole = (value) => (Number.isFinite(value) ? value.toLocaleString("en") : "");
const kernelName = (name = "") => name.replaceAll("(anonymous namespace)::", "").replace(/^void |\(.*$/g, "");
const gpuPlace = {
  title: "Line", value: (row) => (row.file || "~") + String(row.line).padStart(9),
  show: (row) => (row.file ? place(row.file, row.line) : html("span", { class: "dim" }, row.function || "no line")),
};

// Parts are [colour, seconds, name], and the bar is as wide as `total` seconds.
function gpuBar(parts, total, isLabelled) {
  return html("div", { class: "bar" }, parts.filter(([, time]) => time > 0).map(([colour, time, name]) =>
    html("div", { class: colour === "line" ? "pale" : undefined, title: `${name}: ${seconds(time)}`,
      style: `width: ${(100 * time) / total}%; background: var(--${colour})` },
    isLabelled && time > 0.12 * total && `${name} ${share(time / total)}`)));
}

function gpuOverview(gpu) {
  const [kernels, transfers] = [gpu["kernel-seconds"], gpu["transfer-seconds"]];
  const split = GPU_SPLIT.map(([key, colour, name, meaning]) => [colour, gpu[`${key}-seconds`], name, meaning]);
  const where = [["host", gpu.seconds - kernels - transfers, "host", "no device is busy"],
    ["kernels", kernels, "kernels", "a kernel runs on some device"],
    ["transfers", transfers, "transfers", "data moves and no kernel runs"]];
  const block = (title, parts) => html("div", {}, html("h3", {}, title), gpuBar(parts, gpu.seconds, true),
    html("div", { class: "key" }, parts.map(([colour, time, name, meaning]) => [
      html("i", { style: `background: var(--${colour})` }), html("span", {}, name),
      html("span", { class: "number" }, time > 0 ? share(time / gpu.seconds) : "0%"),
      html("span", { class: "number" }, time > 0 ? seconds(time) : ""), html("span", { class: "dim" }, meaning)])));
  return gpu.seconds > 0 && html("div", { class: "charts gpu" },
    block("Host, kernels and transfers", where), block("Who waits for whom", split));
}

function gpuDevices(gpu) {
  return (gpu.device || []).map((device) => html("p", {}, html("b", {}, device.name), ` ${device.description}: busy for `,
    `${seconds(device["busy-seconds"])}, ${share(device.share)} of the run; in kernels for ${seconds(device["kernel-seconds"])}.`));
}

function gpuFindings(gpu) {
  const items = (gpu.finding || []).map((finding) => html("li", {},
    finding.file && [place(finding.file, finding.line), " "], html("b", {}, `${finding.code.replaceAll("-", " ")}. `),
    prose(finding.text)));
  return items.length > 0 &&
    [html("h3", {}, "Findings"), folded(items, GPU_FINDINGS, "findings", (some) => html("ul", { class: "steps" }, some))];
}

const deviceTime = (line) => (line["kernel-seconds"] || 0) + (line["transfer-seconds"] || 0);
const lineParts = (line) => [["kernels", line["kernel-seconds"], "kernels"], ["transfers", line["transfer-seconds"], "transfers"]];

// A column that no row has a value for is left out.
function gpuTable(rows, columns, firstTitle) {
  const used = columns.filter((column) => column.title === firstTitle ||
    rows.some((row) => (column.format ? column.value(row) > 0 : column.value(row))));
  return sortableTable(rows, used, used.findIndex((column) => column.title === firstTitle));
}

const gpuNumber = (title, key, format) => ({ title, value: (row) => row[key], format: unlessZero(format) });
const gpuText = (title, key) => ({ title, value: (row) => row[key] });

function gpuLines(gpu) {
  const longest = Math.max(...gpu.line.map(deviceTime));
  return gpuTable(gpu.line, [gpuPlace, gpuText("What", "name"),
    { title: "Device time", value: (line) => -deviceTime(line), show: (line) => gpuBar(lineParts(line), longest) },
    gpuNumber("Kernels", "kernel-seconds", seconds), gpuNumber("Launches", "launches", whole),
    gpuNumber("Transfers", "transfer-seconds", seconds), gpuNumber("Copies", "copies", whole),
    gpuNumber("To device", "bytes-to-device", bytes), gpuNumber("To host", "bytes-to-host", bytes),
    gpuNumber("Between", "bytes-between", bytes), gpuNumber("Rate", "bytes-per-second", perSecond),
    gpuNumber("Waited for", "waited-seconds", seconds), gpuNumber("In calls", "call-seconds", seconds),
  ], "Device time");
}

const underLines = (gpu, key) => (gpu.line || []).flatMap((line) =>
  (line[key] || []).map((row) => ({ ...row, file: line.file, line: line.line, function: line.function })));

function gpuWork(gpu) {
  const what = (work) => [work.block ? kernelName(work.name) : work.kind, work.direction?.replace("-", " "), work.peer,
    work.memory && `(${work.memory})`, work.graph && "(graph)", work.replayed && "(replayed)"].filter(Boolean).join(" ");
  const rows = underLines(gpu, "work").filter((work) => !["call", "wait", "allocation"].includes(work.kind));
  return gpuTable(rows, [gpuPlace, { title: "What", value: what }, gpuText("Device", "device"),
    gpuNumber("Stream", "stream", String), gpuNumber("Count", "count", whole), gpuNumber("Time", "seconds", seconds),
    gpuText("Grid", "grid"), gpuText("Block", "block"), gpuNumber("Registers", "registers", whole),
    gpuNumber("Shared", "shared-bytes", bytes), gpuNumber("Occupancy", "occupancy", share),
    gpuNumber("Faults", "faults", whole), gpuNumber("Bytes", "bytes", bytes)], "Time");
}

function gpuCounters(rows) {
  const placed = rows.filter((row) => row.intensity > 0 && row["flops-per-second"] > 0 && row.share > 0);
  const roofs = new Map(placed.map((row) => [row["peak-flops-per-second"].toPrecision(1),
    [{ "flops-per-second": row["peak-flops-per-second"], "bytes-per-second": row["peak-bytes-per-second"] }, "host"]]));
  return [placed.length > 0 && [roofline([...roofs.values()], placed.map((row, index) => ({
    colour: "kernels", intensity: row.intensity, rate: row["flops-per-second"], weight: 0.3, link: linkOf(row.file, row.line),
    label: index < 9 && String(index + 1), title: `${kernelName(row.name)}: ${count(row["flops-per-second"])}flop/s` }))),
  html("p", { class: "dim" }, "A point is a kernel, from its own counters, under the roof of its precision.")],
  gpuTable(rows, [{ title: "Point", value: (row) => placed.indexOf(row) + 1 || undefined, format: whole, rises: true },
    gpuPlace, { title: "Kernel", value: (row) => kernelName(row.name) }, gpuNumber("A launch", "seconds", seconds),
    gpuNumber("FP64", "flops-double", count), gpuNumber("FP32", "flops-single", count), gpuNumber("FP16", "flops-half", count),
    gpuNumber("DRAM", "dram-bytes", bytes), gpuNumber("L2", "l2-bytes", bytes), gpuNumber("Flop/B", "intensity", count),
    gpuText("Roof", "bound"), gpuNumber("Of its roof", "share", share), gpuNumber("Occupancy", "occupancy", share)], "Point")];
}

function gpuSections(gpu) {
  const counters = underLines(gpu, "counters");
  return [
    section("gpu", "Host and GPU", gpuOverview(gpu), gpuDevices(gpu), gpuFindings(gpu),
      (gpu.note || []).map((note) => html("p", { class: "dim" }, note.text))),
    gpu.line && section("gpu-lines", "Device time by line", gpuLines(gpu),
      html("p", { class: "dim" }, "Waited for: how long the host was blocked on this line's work, wherever it waited. ",
        "In calls: the host's time in this line's own calls."),
      html("details", {}, html("summary", {}, "By device and stream"), gpuWork(gpu))),
    counters.length > 0 && section("gpu-counters", "Measured roofline", gpuCounters(counters)),
    gpu.stall && section("gpu-stalls", "Stalls", gpuTable(gpu.stall, [gpuPlace,
      { title: "Kernel", value: (stall) => kernelName(stall.kernel) }, gpuText("Reason", "reason"),
      gpuNumber("Samples", "samples", whole), { title: "Share", value: (stall) => stall.share, format: share }], "Share")),
  ];
}

// What stands beside a source line that gave a device work, or whose instructions were sampled.
function gpuMargin(gpu, path, number) {
  const isHere = (row) => row.line === number && row.file === path;
  const line = gpu?.line?.find((row) => isHere(row) && deviceTime(row) > 0);
  const stalls = gpu?.stall?.filter(isHere) || [];
  if (line) {
    return html("span", { class: "gpu-margin" }, lineParts(line).filter(([, time]) => time > 0).map(([colour, time]) =>
      html("span", { style: `color: var(--${colour})` }, `${colour === "kernels" ? "kernel" : "copy"} ${seconds(time)} `)));
  }
  return stalls.length > 0 && html("span", { class: "gpu-margin dim", title: `most often ${stalls[0].reason}` },
    `${share(stalls.reduce((sum, stall) => sum + stall.share, 0))} of samples`);
}
