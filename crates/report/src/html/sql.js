// The views of a report on SQL: scenarios from `db solve`, or queries from `db cover`.

const isSolve = "scenarios" in report;
const [noun, nouns] = isSolve ? ["Scenario", "Scenarios"] : ["Query", "Queries"];
const subjects = report.scenarios ?? report.queries;

/** A scenario's obligations: its precondition, and each side of each condition in that. */
const sidesOf = ({ status, case: shownBy, reason, clash, conditions }) => [
  { status, case: shownBy, reason, clash, shows: "the precondition holds" },
  ...conditions.map((each) => ({ ...each, shows: each.side })),
];

subjects.forEach((owner, number) => {
  owner.number = number;
  owner.obligations = (owner.targets ?? sidesOf(owner)).map((each) => ({ ...each, owner }));
});
const obligations = subjects.flatMap((each) => each.obligations);
const dataSets = subjects.reduce((sum, each) => sum + each.rows.length, 0);

const fileOf = ({ name }, number, type) => beside(`${name}/${String(number).padStart(3, "0")}.${type}`);
const subjectLink = (subject) => link(["subject", subject.number], subject.name);
const obligationTexts = (o) => [o.status, o.owner.name, o.kind, o.text, o.shows, o.reason];

const obligationTable = (some) => table(["State", noun, "Obligation", "Evidence"], some, (o) => [
  badge(o.status),
  subjectLink(o.owner),
  [o.text && [code(o.text), " "], o.shows,
    o.sql && h("details", {}, h("summary", { class: `quiet ${o.status}` }, "As a query"), h("pre", {}, o.sql))],
  [o.case && fileOf(o.owner, o.case, "sql"), o.pair && `, ${o.pair} pair`, o.reason && h("div", {}, prose(o.reason)),
    o.clash && h("ul", {}, o.clash.map((each) => h("li", {}, code(each))))],
]);

const checkedBy = ({ checked, rows }) =>
  !rows.length ? "–" : checked ? report.engine : badge("warning", "no engine");

function summary() {
  const counts = tally(obligations);
  const some = filtered(subjects, (each) => [each.name, each.sql]);
  return [
    quiet(`${count(dataSets, "data set")} for ${report.dialect}. ${count(counts.total, "obligation")}. `,
      "Closed means covered by a data set, proved infeasible, or justified."),
    h("div", { class: "cards" }, score("Obligations", counts)),
    report.notes.map((note) => notice("warning", note)),
    section(nouns, table([noun, "Line", "Data sets", "Checked by", "Closed"], some, (each) => {
      const own = tally(each.obligations);
      return [
        [subjectLink(each), each.sql && h("div", {}, code(each.sql))],
        each.line, each.rows.length, checkedBy(each), [percent(own), bar(own)],
      ];
    })),
  ];
}

function subjectView(number) {
  const subject = subjects[number];
  if (!subject) return nothing();
  const types = isSolve || subject.has_inputs ? ["sql", "json"] : ["sql"];
  return [
    h("h1", {}, subject.name),
    subject.sql && h("pre", {}, subject.sql),
    section("Obligations", obligationTable(filtered(subject.obligations, obligationTexts))),
    section("Data sets", table(["Files", "Rows"], subject.rows,
      (rows, at) => [joined(types.map((type) => fileOf(subject, at + 1, type))), figure(rows)])),
  ];
}

const evidence = () => [
  section("Run", facts([
    ["Casewright", report.casewright],
    ["Command", code(`db ${isSolve ? "solve" : "cover"}`)],
    ["Flags", code(report.run.flags.join(" "))],
    ["Seed", report.run.seed],
    ["Dialect", report.dialect],
    ["Checked by", report.engine ?? badge("warning", "no engine")],
    ["Tools", report.run.tools.map((tool) => h("div", {}, tool))],
  ])),
  section("Sources", table(["Source", "SHA-256"], filtered(report.sources, (each) => [each.source]),
    (each) => [each.source, code(each.sha256)])),
];

start(`${figure(subjects.length)} ${(subjects.length === 1 ? noun : nouns).toLowerCase()}`, {
  summary: { title: "Summary", draw: summary },
  gaps: tab("Gaps", gapsAmong(obligations), obligationTexts, obligationTable),
  obligations: tab("Obligations", obligations, obligationTexts, obligationTable),
  evidence: { title: "Evidence", draw: evidence },
  subject: { draw: subjectView },
});
