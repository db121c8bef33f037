// What has stopped, why, and what to press.
import { choices } from "./actions.js";
import { h } from "./dom.js";
import { badge, code, count, duration, nameOf, seconds, sentence, shellWord, sinkOf, verified, when } from "./words.js";

// A source that runs writes a checkpoint every few seconds.
const silentSeconds = 60;
// From this lag on, a table is not called up to date.
export const longLag = 60;

const card = (key, tone, label, title, ...body) =>
  h("article", { class: `card ${tone}`, "data-key": key }, h("h3", {}, badge(tone, label), " ", title), body);

// troubles lists what needs an operator, gravest first. Each has a summary, and can draw its card.
export function troubles(status) {
  const all = [];
  const add = (summary, draw, plural) => all.push({ summary, draw, plural });
  const source = status.sinks[0];
  const ago = (time) => duration(seconds(time, status.now));
  const outage = (o, who) => add(`${who} keeps failing`, () => card(`outage ${o.host}`, "bad", "outage", `${who} keeps failing`,
    h("p", { class: "muted" }, `For ${ago(o.since)}, on ${o.host}. It keeps trying, and goes on by itself once the cause is mended.`), h("pre", { tabindex: 0 }, o.error)));

  const sourceOutages = source.outages?.filter((o) => o.task === "source") ?? [];
  sourceOutages.forEach((o) => outage(o, "The source"));
  if (!source.source_tasks && !sourceOutages.length) {
    add("No source task runs", () => card("source", "bad", "down", "No source task runs",
      h("p", {}, "Start ", h("code", {}, "redoline source"), ". If it has ended by itself, the last line of its log has the cause and the remedy.")));
  } else if (!sourceOutages.length && source.checkpointed && seconds(source.checkpointed, source.time) > silentSeconds) {
    add("The source is silent", () => card("source", "bad", "silent", `The source has written no checkpoint for ${ago(source.checkpointed)}`,
      h("p", {}, "Its task runs, and tells of no failure. Look at its log, and at its session in the database.")));
  }
  for (const sink of status.sinks.filter((s) => s.sink_seen)) {
    const outages = sink.outages?.filter((o) => o.task === "sink") ?? [];
    outages.forEach((o) => outage(o, sinkOf(sink, true)));
    if (!sink.sink_tasks && !outages.length) {
      add(`No task of ${sinkOf(sink)} runs`, () => card(`sink ${sink.sink}`, "bad", "down", `No task of ${sinkOf(sink)} runs`,
        h("p", {}, "Start ", h("code", {}, "redoline sink"), ". It goes on where it was, as long as Kafka keeps the rows.")));
    }
  }
  for (const t of source.tables) {
    const name = nameOf(t.name);
    if (t.stopped && t.state !== "dropped") add(`${name} is stopped`, () => stopped(status, source, t), "stopped table");
    if (t.snapshot?.error) {
      add(`The snapshot of ${name} keeps failing`, () => card(`snapshot ${t.id}`, "bad", "failing", `The snapshot of ${name}`, h("pre", { tabindex: 0 }, t.snapshot.error)), "failing snapshot");
    }
  }
  for (const sink of status.sinks) {
    for (const t of sink.tables.filter((t) => t.suspect)) add(`${nameOf(t.name)} is suspect`, () => suspect(status, sink, t), "suspect table");
  }
  for (const sink of status.sinks) {
    const pauses = sink.tables.filter((t) => t.pause).sort((a, b) => Date.parse(a.pause.since) - Date.parse(b.pause.since));
    for (const t of pauses) add(`${nameOf(t.name)} is paused`, () => paused(status, sink, t), "pause");
  }
  for (const [i, warning] of (source.health?.warnings ?? []).entries()) {
    add("There is a warning", () => card(`warning ${i}`, "warn", "warning", "", h("p", {}, sentence(warning))), "warning");
  }
  const newer = source.unreadable?.newer;
  if (newer) {
    add("This task needs an upgrade", () => card("newer", "warn", "warning", `The control topic has ${count(newer.count, "record")} of a newer format`,
      h("p", {}, "Pauses or decisions may be missing from this page."), h("pre", { tabindex: 0 }, newer.first)));
  }
  return all;
}

// foreignRecords is a note and no trouble, since nobody can take a record off the topic.
export function foreignRecords(status) {
  const foreign = status?.sinks[0]?.unreadable?.foreign;
  return foreign && h("p", { class: "muted", "data-key": "foreign" },
    `Redoline passes over ${count(foreign.count, "foreign record")} on the control topic. The first: ${foreign.first}.`);
}

// summary tells of the troubles in a line, and counts those that are many.
export function summary(all) {
  const kinds = Map.groupBy(all, (trouble) => trouble.plural ?? trouble.summary);
  return [...kinds.values()].map((same) => (same.length > 1 && same[0].plural ? count(same.length, same[0].plural) : same[0].summary)).join(" · ");
}

function stopped(status, sink, t) {
  const asked = sink.decisions?.find((d) => !d.answered && !d.pause && d.action === "snapshot" && d.tables?.some((name) => nameOf(name) === nameOf(t.name)));
  return card(`stopped ${t.id}`, "bad", "stopped", nameOf(t.name), h("p", {}, t.stopped),
    asked ? pending(asked, "The source") : choices(status, sink, { ...t, pause: undefined }, ["snapshot"]));
}

// commandFor is what to type for a command that concerns a sink.
const commandFor = (sink, words) => `${sink.sink === "sink" ? "" : `REDOLINE_SINK_NAME=${sink.sink} `}redoline ${words}`;

function suspect(status, sink, t) {
  const s = t.suspect;
  const reasons = [
    s.updates > 0 && `${count(s.updates, "update")} found no row`,
    s.deletes > 0 && `${count(s.deletes, "delete")} found no row`,
    s.inserts > 0 && `${count(s.inserts, "insert")} found a row`,
    s.wrong_rows > 0 && `verify listed ${count(s.wrong_rows, "wrong row")}`,
  ].filter(Boolean);
  return card(`suspect ${sink.sink} ${t.id}`, "bad", "suspect",
    [nameOf(t.name), " ", h("span", { class: "muted" }, `in ${sinkOf(sink)}, for ${duration(seconds(s.since, status.now))}`)],
    h("p", {}, `The target may differ from the source: ${reasons.join(", ")}. `, verified(t)),
    h("p", { class: "muted" }, "To compare and mend it: ", h("code", {}, commandFor(sink, `verify ${shellWord(nameOf(t.name))} --repair`))));
}

const pending = (d, who) => h("p", { class: "asked" }, `${d.by} has asked for “${d.action}”. ${who} acts on it as soon as it can.`);

function paused(status, sink, t) {
  const p = t.pause;
  const asked = sink.decisions?.find((d) => !d.answered && d.table_id === (t.id || undefined) && d.pause === p.id);
  const left = t.deadline && seconds(status.now, t.deadline);
  const command = commandFor(sink, `resume ${shellWord(nameOf(t.name))} --${p.actions[0]}`);
  return card(`pause ${sink.sink} ${t.id} ${p.id}`, "warn", "paused",
    [nameOf(t.name), " ", h("span", { class: "muted" }, `in ${sinkOf(sink)}, for ${duration(seconds(p.since, status.now))}`)],
    h("p", {}, sentence(p.reason), t.holds_sink && h("strong", {}, " The sink's other tables wait for it.")),
    (p.statement || p.plan) && h("div", { class: "pair" },
      p.statement && code("The source ran", p.statement), p.plan && code("Follow will run in the target", p.plan.join("\n"))),
    asked ? pending(asked, "The sink") : choices(status, sink, t, p.actions),
    h("p", { class: "muted" },
      t.deadline && (left ? [`Nothing is lost: Kafka keeps the waiting rows for another ${duration(left)}, until `, when(t.deadline), ". "]
        : h("strong", { class: "error" }, "Kafka may have deleted rows that wait. ")),
      h("span", { class: "command" }, "In a terminal: ", h("code", {}, command))));
}
