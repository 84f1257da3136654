// The views of a report on C sources.

const KINDS = { statement: "Statements", branch: "Branches", mcdc: "MC/DC", "def-use": "Def-use pairs", path: "Paths" };
const DEMANDS = { mcdc: "pair for ", "def-use": "def-use ", path: "path " };
const SIGNS = { covered: "✓", infeasible: "∅", justified: "§", open: "✗" };
const SOURCE_WINDOW = 1000;
const MOST_MARKS = 12;
const { files, failures, run } = report;

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** One of the files' lists, joined. Each item learns its `owner` and its `number` there. */
const gather = (name) => files.flatMap((owner) =>
  owner[name].map((item, number) => Object.assign(item, { owner, number })));

const [obligations, functions, decisions, tests, proofs, findings, requirements] =
  ["obligations", "functions", "decisions", "test_cases", "proofs", "findings", "requirements"].map(gather);
files.forEach((file, number) => {
  const byFunction = grouped(file.obligations, (o) => o.function);
  for (const each of file.functions) each.obligations = byFunction.get(each.name) ?? [];
  file.number = number;
});

/** Whether the file's source and flows are at hand. If not, the view is drawn again once they are. */
function isUnpacked(file) {
  if (file.isUnpacked === undefined) {
    unpack(file.number + 1, ([source, flows]) => {
      const isLate = file.isUnpacked === false;
      Object.assign(file.listing, { source, flows });
      file.isUnpacked = true;
      if (isLate) dispatchEvent(new Event("hashchange"));
    });
  }
  return (file.isUnpacked ??= false);
}

const linesOf = (file) => (file.lines ??= scan(file.listing.source));
const byLine = (file) => (file.byLine ??= grouped(file.obligations, (o) => o.line));
const kinds = Object.keys(KINDS).filter((kind) => obligations.some((o) => o.kind === kind));
const tallyOf = (some, kind) => tally(some.filter((o) => o.kind === kind));
const where = (item) => [`${item.owner.source}:${item.line}`, item.function];
const letter = (value) => (value == null ? "–" : value ? "T" : "F");

function placeRoute({ owner, function: name, line }) {
  const found = owner.functions.find((each) => each.name === name);
  return found ? ["function", owner.number, found.number, line] : ["source", owner.number, line];
}

const place = (item) => link(placeRoute(item), where(item)[0]);
const testLinks = (file, numbers = []) => joined(numbers.map((number) =>
  link(["test", file.number, number], file.test_cases[number]?.name ?? `test ${number + 1}`)));
const demand = ({ kind, text, value }) =>
  [DEMANDS[kind], code(text), value == null ? "" : ` ${value}`];

function evidenceFor({ owner, reason, tests = [], hits, proofs = [], direct_call_only: direct, existing }) {
  return [
    reason && h("div", {}, prose(reason)),
    testLinks(owner, tests),
    tests.length > 0 && hits > tests.length && ` and ${hits - tests.length} more`,
    joined(proofs.map((number) => link(["proof", owner.number, number], `proof ${number + 1}`))),
    existing && quiet("Covered by the project's own tests."),
    direct && quiet("Reached only by a direct call of a static function."),
  ];
}

const obligationTable = (some) => table(["State", "Place", "Obligation", "Evidence"], some,
  (o) => [badge(o.status), place(o), demand(o), evidenceFor(o)]);

const scores = (some) => h("div", { class: "cards" }, kinds.map((kind) => {
  const counts = tallyOf(some, kind);
  return counts.total > 0 && score(KINDS[kind], counts);
}));

const bars = (some) => kinds.map((kind) => {
  const counts = tallyOf(some, kind);
  if (!counts.total) return "–";
  return [percent(counts), h("span", { class: "quiet" }, ` of ${figure(counts.total)}`), bar(counts)];
});

function notices(file) {
  const say = (level) => (text) => notice(level, `${file.source}: ${text}`);
  return [
    file.errors.map(say("error")),
    file.suite && file.unconfirmed && say("warning")(`not confirmed by a native run (${file.unconfirmed})`),
    file.cut_short && say("warning")("the search was cut short, so another run may differ"),
    file.warnings.map(say("warning")),
  ];
}

function summary() {
  const { open, total } = tally(obligations);
  const violated = requirements.filter((each) => each.violated).length;
  const headings = kinds.map((kind) => KINDS[kind]);
  const openIn = (each) => (each.open ??= tally(each.obligations).open);
  const neediestFirst = (some) => [...some].sort((a, b) => openIn(b) - openIn(a));
  return [
    quiet(`${count(tests.length, "test")} of ${count(functions.length, "function")}. `,
      `${count(total, "obligation")}, ${open ? figure(open) : "none"} open. `,
      "Closed means covered by a test, proved infeasible, or justified."),
    scores(obligations),
    run.test_run && quiet("The project's own tests cover: ", joined(kinds.map((kind) => {
      const some = obligations.filter((o) => o.kind === kind);
      return `${KINDS[kind]} ${figure(some.filter((o) => o.existing).length)} of ${figure(some.length)}`;
    }))),
    run.test_run?.failure && notice("error", `The project's own tests failed: ${run.test_run.failure}`),
    run.interrupted && notice("warning", "The run was interrupted: this is what had been found."),
    run.shard && notice("warning", `This is only shard ${run.shard.index} of ${run.shard.count}.`),
    failures.map(({ source, cause }) => notice("error", `${source} failed: ${cause}`)),
    findings.length > 0 && notice("error", link(["findings"], count(findings.length, "finding")), " to look at."),
    violated > 0 && notice("error", link(["requirements"], count(violated, "requirement")), " violated."),
    report.errors?.map((text) => notice("error", text)),
    report.warnings?.map((text) => notice("warning", text)),
    files.map(notices),
    section("Files", table(["File", "Tests", ...headings],
      neediestFirst(filtered(files, (file) => [file.source])),
      (file) => [link(["source", file.number], file.source), file.tests, ...bars(file.obligations)])),
    section("Functions", table(["Function", "Place", "Open", ...headings],
      neediestFirst(filtered(functions, (each) => [each.name, ...where(each)])),
      (each) => [
        link(["function", each.owner.number, each.number], each.name),
        where(each)[0],
        openIn(each) ? badge("open", figure(each.open)) : "0",
        ...bars(each.obligations),
      ])),
  ];
}

function sourceLine(file, line, current) {
  const here = byLine(file).get(line);
  const text = [h("span", { class: "number" }, line), h("code", {}, coloured(linesOf(file)[line - 1]))];
  const emphasis = line === current ? "current" : "";
  if (!here) return h("div", { class: `row ${emphasis}` }, text);
  const name = ({ kind, value }) => (kind === "mcdc" ? "M" : value == null ? "" : letter(value));
  const marks = here.slice(0, MOST_MARKS).map((o) =>
    h("span", { class: o.status, title: `${o.kind} ${o.status}: ${o.text}` }, name(o), SIGNS[o.status]));
  const row = h("summary", { class: `row ${worst(here.map((o) => o.status))}` },
    text, h("span", { class: "marks" }, marks, here.length > MOST_MARKS && " …"));
  const details = h("details", { class: emphasis, toggle: expand }, row);
  function expand() {
    if (details.children.length > 1) return;
    fill(details, {}, [table(["State", "Obligation", "Evidence"], here,
      (o) => [badge(o.status), demand(o), evidenceFor(o)])]);
  }
  if (emphasis) {
    details.open = true;
    expand();
  }
  return details;
}

/** The lines from `first` to `last`, or as many of them around `current` as are quick to draw. */
function source(file, first, last, current, routeTo) {
  const lines = linesOf(file);
  const all = Array.from({ length: Math.min(last, lines.length) - first + 1 }, (_, at) => first + at);
  const matching = filtered(all, (line) =>
    [lines[line - 1].map(([text]) => text).join(""), ...(byLine(file).get(line) ?? []).map((o) => o.status)]);
  const isFar = !view.words.length && current - first >= SOURCE_WINDOW;
  const skipped = isFar ? current - first - SOURCE_WINDOW / 2 : 0;
  const parent = h("div", { class: "source" });
  const more = paged(parent, matching.slice(skipped), (line) => sourceLine(file, line, current), SOURCE_WINDOW);
  return [
    isFar && h("p", {}, link(routeTo(first + skipped), "Earlier lines")),
    matching.length ? [parent, more] : nothing(),
    quiet(STATUSES.map((status) => [badge(status, `${SIGNS[status]} ${status}`), " "]),
      "T and F are a condition's values, M its independence pair. Open a line for its evidence."),
  ];
}

function sourceView(number, line) {
  const file = files[number];
  if (!file) return nothing();
  if (!isUnpacked(file)) return quiet("Loading…");
  return [
    h("h1", {}, file.source), scores(file.obligations), notices(file),
    source(file, 1, Infinity, line, (to) => ["source", number, to]),
  ];
}

function functionView(fileNumber, number, line) {
  const file = files[fileNumber];
  const subject = file?.functions[number];
  if (!subject) return nothing();
  if (!isUnpacked(file)) return quiet("Loading…");
  const routeTo = (to) => ["function", fileNumber, number, to];
  const flow = file.listing.flows.find((each) => each.function === subject.name);
  const lastLine = subject.obligations.reduce((most, o) => Math.max(most, o.line), subject.line);
  const limit = file.functions.find((each) => each.line > lastLine)?.line ?? linesOf(file).length + 1;
  const closes = (at) => linesOf(file)[at - 1]?.[0]?.[0].startsWith("}");
  let end = lastLine;
  while (end + 1 < limit && !closes(end)) end++;
  const statusOf = (node, side) => file.obligations[node.obligations?.[side]]?.status ?? "";
  const own = file.decisions.filter((each) => each.function === subject.name);
  return [
    h("h1", {}, subject.name),
    quiet(link(["source", fileNumber, subject.line], where(subject)[0]), ` · run by ${count(subject.hits, "test")}`),
    h("div", { class: "split" },
      h("div", {},
        section("Source", source(file, subject.line, end, line, routeTo)),
        own.length > 0 && section("Decisions", list(filtered(own, decisionTexts), decisionCard))),
      flow && section("Control flow", flowChart(flow, statusOf, (node) => routeTo(node.line)))),
  ];
}

function pairObligation({ owner, number }, index) {
  owner.pairs ??= new Map(owner.obligations.filter((o) => o.kind === "mcdc").map((o) => [`${o.condition}`, o]));
  return owner.pairs.get(`${number},${index}`);
}

const decisionTexts = (decision) => [decision.text, ...where(decision),
  ...decision.conditions.map((_, index) => pairObligation(decision, index)?.status)];

function decisionCard(decision) {
  const { owner, text, conditions, rows } = decision;
  const names = conditions.map((_, index) => `C${index + 1}`);
  const value = (row, at) => (truth, index) =>
    conditions[index].pair?.rows.includes(at) ? badge("covered", letter(truth)) : h("span", { class: "plain" }, letter(truth));
  const truthTable = rows.length
    ? table(["Row", ...names, "Outcome", "Tests"], rows, (row, at) =>
      [at + 1, ...row.values.map(value(row, at)), h("b", {}, letter(row.outcome)), testLinks(owner, row.tests)])
    : quiet("No test evaluates it.");
  const pairs = table(["Condition", "State", "Independence pair"], conditions, ({ text, pair }, index) => {
    const obligation = pairObligation(decision, index);
    return [
      [h("b", {}, names[index]), " ", code(text)],
      obligation && badge(obligation.status),
      [pair && `rows ${pair.rows[0] + 1} and ${pair.rows[1] + 1}, ${pair.independence}`,
        obligation && evidenceFor({ ...obligation, tests: [] })],
    ];
  });
  return card(h("h3", {}, code(text)), quiet(place(decision), ` in ${decision.function}`),
    pairs, truthTable);
}

function testCard({ owner, number, name, function: called, purpose, failure }) {
  const body = owner.listing.tests[number];
  return card(
    h("h3", {}, testLinks(owner, [number])),
    quiet(called && `Calls ${called}. `, number < owner.tests && ["In ", beside(owner.suite)]),
    failure && notice("error", `The result of ${name} has changed: ${failure}`),
    purpose.map((line) => h("p", {}, prose(line))),
    body && snippet(body));
}

function testView(fileNumber, number) {
  const test = files[fileNumber]?.test_cases[number];
  if (!test) return nothing();
  const cited = test.owner.obligations.filter((o) => o.tests?.includes(number));
  return [h("h1", {}, "Test"), testCard(test),
    section("Obligations that cite it", obligationTable(filtered(cited, obligationTexts)))];
}

const obligationTexts = (o) => [o.status, o.kind, o.text, o.reason, ...where(o)];

const proofCard = (proof) => card(
  h("h3", {}, `Proof ${proof.number + 1}`, " · ", place(proof)),
  facts([
    ["Never happens", prose(proof.claim)],
    ["Because", prose(proof.reason)],
    ["Holds", proof.entries.length ? `for calls that enter through ${proof.entries.join(", ")}` : "whoever calls the function"],
    proof.preconditions.length && ["Assumes", joined(proof.preconditions.map(code))],
    proof.script && ["SMT-LIB script", beside(proof.script)],
  ]));

function proofView(fileNumber, number) {
  const proof = files[fileNumber]?.proofs[number];
  if (!proof) return nothing();
  const resting = proof.owner.obligations.filter((o) => o.proofs?.includes(number));
  return [h("h1", {}, "Proof"), proofCard(proof), section("Obligations that rest on it", obligationTable(resting))];
}

const findingRow = (finding) => [
  badge("error", finding.kind),
  finding.file === finding.owner.source ? place(finding) : `${finding.file}:${finding.line}`,
  [finding.message, finding.requirement && ` (${finding.requirement})`],
  beside(finding.reproducer),
];

const requirementRow = ({ owner, id, function: name, text, violated, tests }) => [
  id, name, code(text),
  violated ? badge("error", "violated") : tests.length ? badge("covered", "holds") : badge("warning", "untested"),
  testLinks(owner, tests),
];

const evidence = () => [
  section("Run", facts([
    ["Casewright", report.casewright],
    ["Criterion", [run.criterion, run.nested && ", nested", run.unique_cause && ", unique cause only"]],
    run.criterion === "path" && ["Loop bound", run.loop_bound ?? "not recorded"],
    ["Entries", run.functions?.join(", ") ?? "every function"],
    ["Seed", run.seed],
    run.time && ["Time for each entry", run.time],
    run.total_time && ["Time for the run", run.total_time],
    ["Strategies", run.strategies.join(", ")],
    ["Framework", run.framework],
    ["Tools", run.tools.length ? run.tools.map((tool) => h("div", {}, tool)) : "not recorded"],
    run.test_run && ["Test command", code(run.test_run.command)],
  ])),
  section("Sources", list(filtered(files, (file) => [file.source]), (file) => card(h("h3", {}, file.source), facts([
    ["SHA-256", code(file.sha256)],
    ["Flags", file.flags.length ? code(file.flags.join(" ")) : "none"],
    ["Target", file.target],
    file.suite && ["Suite", beside(file.suite)],
    file.suite && ["Run natively", file.confirmed ? "yes" : `no (${file.unconfirmed})`],
  ])))),
  report.inputs && section("Other files that were read", table(["File", "SHA-256"],
    filtered(Object.entries(report.inputs), ([path]) => [path]), ([path, hash]) => [path, code(hash)])),
];

start(files.length === 1 ? files[0].source : count(files.length, "file"), {
  summary: { title: "Summary", draw: summary },
  gaps: tab("Gaps", gapsAmong(obligations), obligationTexts, obligationTable),
  findings: tab("Findings", findings, (f) => [f.kind, f.message, f.file, f.function],
    (some) => table(["Kind", "Place", "What happens", "Reproducer"], some, findingRow)),
  requirements: tab("Requirements", requirements, (r) => [r.id, r.function, r.text],
    (some) => table(["Requirement", "Function", "Postcondition", "State", "Tests"], some, requirementRow)),
  decisions: tab("Decisions", decisions, decisionTexts, (some) => [
    quiet("A marked value belongs to its condition's independence pair. A dash is a condition that short circuit skips."),
    list(some, decisionCard),
  ]),
  proofs: tab("Proofs", proofs, (p) => [p.claim, p.reason, ...where(p)], (some) => list(some, proofCard)),
  tests: tab("Tests", tests, (t) => [t.name, t.function, t.owner.source, ...t.purpose], (some) => list(some, testCard)),
  evidence: { title: "Evidence", draw: evidence },
  source: { draw: sourceView },
  function: { draw: functionView },
  test: { draw: testView },
  proof: { draw: proofView },
});
