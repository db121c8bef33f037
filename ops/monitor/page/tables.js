// The list of tables, and each one's history.
import { choices, request } from "./actions.js";
import { $, h, button, show } from "./dom.js";
import { badge, count, duration, nameOf, number, seconds, states, verified, when } from "./words.js";

const ranks = Object.keys(states);
const orders = {
  name: () => 0,
  lag: (a, b) => b.lag_seconds - a.lag_seconds,
  trouble: (a, b) => Boolean(b.suspect) - Boolean(a.suspect) || ranks.indexOf(a.state) - ranks.indexOf(b.state),
};

// chosen returns the tables that match the search, in the order asked for. They come sorted by name.
export function chosen(sink) {
  const words = $("find").value.toLowerCase().split(/\s+/);
  return sink.tables.filter((t) => words.every((word) => `${nameOf(t.name)} ${t.state} ${t.suspect ? "suspect" : ""}`.toLowerCase().includes(word))).sort(orders[$("order").value]);
}

// chart draws values from 0 up to their highest, or to least, so that a trifle looks like one.
function chart(values, least, tone, describe) {
  const [width, height] = [120, 22];
  const highest = Math.max(0, ...values);
  const step = width / Math.max(1, values.length - 1);
  const line = values.map((v, i) => `${(i * step).toFixed(1)},${(height - 1 - ((height - 3) * v) / Math.max(least, highest)).toFixed(1)}`).join(" ");
  return h("svg", { class: `chart ${tone}`, viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img", "aria-label": `lately up to ${describe(highest)}` },
    values.length > 1 && [h("polygon", { points: `0,${height} ${line} ${width},${height}` }), h("polyline", { points: line })]);
}

function snapshot({ rows, estimate, seconds_left: left, sink, reason }) {
  const known = estimate > rows;
  return h("label", { class: "progress", title: reason }, h("progress", { max: known && estimate, value: known && rows }),
    known ? `${number(rows)} of about ${count(estimate, "row")}` : count(rows, "row"), left && `, ${duration(left)} left`, sink && `, for sink ${sink}`);
}

const measuredIn = (sink, t) => sink.sink_seen && t.topic && t.state !== "dropped";

export function row(status, sink, t, points = []) {
  const [tone] = states[t.state] ?? ["idle"];
  const measured = measuredIn(sink, t);
  const cell = (...content) => h("td", { class: "number" }, measured ? h("div", { class: "measure" }, content) : "–");
  return h("tr", { "data-key": t.id },
    h("th", { scope: "row" }, button(nameOf(t.name), () => openHistory(status, sink, t), { class: "link", "aria-haspopup": "dialog" })),
    h("td", {}, badge(tone, t.state), t.suspect && [" ", badge("bad", "suspect")], t.snapshot && snapshot(t.snapshot)),
    cell(chart(points.map((p) => p.lag), 10, tone === "good" ? "busy" : tone, duration), h("span", {}, duration(t.lag_seconds))),
    cell(chart(points.map((p) => p.rate), 1, "good", (n) => `${number(n)} a second`), h("span", {}, number(t.rate ?? 0))),
    h("td", { class: "number wide" }, measured ? number(t.behind) : "–"),
    h("td", { class: "number wide" }, t.verified ? `${duration(seconds(t.verified, status.now))} ago` : "–"));
}

let opened;

async function openHistory(status, sink, t) {
  const changes = [];
  const token = (opened = {});
  const load = async () => {
    let more;
    try {
      const part = await request(`api/history?table=${t.id}${changes.length ? `&before=${changes.at(-1).version}` : ""}`);
      changes.push(...part.changes.reverse());
      more = part.earlier > 0 && button(`Show earlier changes (${number(part.earlier)})`, load);
    } catch (error) {
      more = h("p", { class: "error", role: "alert" }, error.message);
    }
    if (opened !== token) return;
    const [tone, meaning] = states[t.state] ?? ["idle", ""];
    show($("history-body"),
      h("p", {}, badge(tone, t.state), " ", meaning, t.topic && [" Topic: ", h("code", {}, t.topic)]),
      measuredIn(sink, t) && h("p", {}, verified(t)),
      sink.sink_seen && !t.pause && t.state !== "dropped" && choices(status, sink, t, ["pause"]),
      changes.map(change), more);
  };
  show($("history-title"), nameOf(t.name));
  show($("history-body"), "Loading…");
  $("history").showModal();
  await load();
}

const kinds = {
  define: "First captured", create: "Created", alter: "Altered", truncate: "Truncated", drop: "Dropped", restore: "Restored",
  stop: "Stopped", snapshot: "Snapshot begun", synced: "Snapshot done", other: "Statement",
};

function change(c) {
  return h("article", { class: "change" },
    h("h3", {}, kinds[c.kind] ?? c.kind, " ", h("span", { class: "muted" }, `version ${c.version}, SCN ${c.scn}`, c.time && [", ", when(c.time)], c.user && `, by ${c.user}`)),
    c.statement && h("pre", { tabindex: 0 }, c.statement), c.note && h("p", {}, c.note), columns(c.before ?? [], c.after ?? []));
}

// columns shows both definitions side by side, matched by id. Many that stayed the same are only counted.
function columns(before, after) {
  const [was, is] = [before, after].map((list) => new Map(list.map((c) => [c.id, c])));
  const pairs = [...new Set([...was.keys(), ...is.keys()])].map((id) => {
    const [a, b] = [was.get(id), is.get(id)];
    return { a, b, same: a?.name === b?.name && a?.definition === b?.definition };
  });
  const differing = pairs.filter((pair) => !pair.same);
  const shown = pairs.length - differing.length > 8 ? differing : pairs;
  const cell = (c, tag) => h("td", {}, c ? h(tag, {}, h("strong", {}, c.name), " ", c.definition) : "–");
  return differing.length > 0 && h("table", { class: "list columns" },
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Before"), h("th", { scope: "col" }, "After"))),
    h("tbody", {}, shown.map(({ a, b, same }) => h("tr", {}, cell(a, same ? "span" : "del"), cell(b, same ? "span" : "ins"))),
      shown !== pairs && h("tr", {}, h("td", { colspan: 2, class: "muted" }, `and ${pairs.length - shown.length} columns as they were`))));
}
