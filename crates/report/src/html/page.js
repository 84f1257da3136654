// What every page is built from. Text enters the document only as text nodes.
"use strict";

const STATUSES = ["covered", "infeasible", "justified", "open"];
const PAGE_LENGTH = 200;
const PRINTED_LENGTH = 5000;
const view = { words: [], printing: false };

/** Calls `use` with a block of the page's data: at once, unless that is compressed. */
function unpack(number, use) {
  const { type, textContent } = document.getElementById(`data-${number}`);
  // A seed has 64 bits, which is more than a JavaScript number holds, so it is read as text.
  const read = (json) => use(JSON.parse(json.replace(/"seed":(\d+)/, '"seed":"$1"')));
  if (type === "application/json") return read(textContent);
  const binary = atob(textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text().then(read);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const code = (text) => h("code", {}, text);
const quiet = (...children) => h("p", { class: "quiet" }, children);
const badge = (status, text = status) => h("span", { class: `badge ${status}` }, text);
const notice = (level, ...children) => h("p", { class: `notice ${level}` }, children);
const section = (title, ...children) => h("section", {}, h("h2", {}, title), children);
const card = (...children) => h("article", { class: "card" }, children);
const link = (route, ...children) => h("a", { href: `#${route.join("/")}` }, children);
const joined = (items) => items.map((item, at) => [at ? ", " : "", item]);
const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? code(part) : part));
const figure = (number) => number.toLocaleString("en");
const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const cells = (values) => h("tr", {}, values.map((value) => h("td", {}, value)));
const facts = (rows) => h("table", {}, rows.filter(Boolean).map(([name, value]) =>
  h("tr", {}, h("th", { scope: "row", width: 150 }, name), h("td", {}, value))));

/** A link to a file that lies beside the page. */
const beside = (path) =>
  h("a", { href: `./${path.split("/").map(encodeURIComponent).join("/")}` }, path);

/** Those of `items` that have every word of the filter among their `texts`. */
function filtered(items, texts) {
  if (!view.words.length) return items;
  return items.filter((item) => {
    const text = texts(item).join(" ").toLowerCase();
    return view.words.every((word) => text.includes(word));
  });
}

/** Draws `items` into `parent` a page at a time, and returns the control for the rest. */
function paged(parent, items, draw, length = PAGE_LENGTH) {
  const control = h("p", { class: "more quiet" });
  let shown = 0;
  const show = () => {
    const page = items.slice(shown, shown + (view.printing ? PRINTED_LENGTH : length));
    fill(parent, {}, page.map((item, at) => draw(item, shown + at)));
    shown += page.length;
    note.data = ` ${figure(shown)} of ${figure(items.length)} shown. The filter narrows the list.`;
    if (shown === items.length) control.replaceChildren();
  };
  const note = new Text();
  control.append(h("button", { click: show }, "Show more"), note);
  show();
  return control.firstChild && control;
}

const nothing = () => quiet(view.words.length ? "Nothing matches the filter." : "None.");

function table(headings, items, row) {
  if (!items.length) return nothing();
  const body = h("tbody", {});
  const head = h("thead", {}, h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text))));
  return [h("table", {}, head, body), paged(body, items, (item, at) => cells(row(item, at)))];
}

function list(items, draw) {
  const parent = h("div", {});
  return items.length ? [parent, paged(parent, items, draw, PAGE_LENGTH / 4)] : nothing();
}

function tally(obligations) {
  const counts = { covered: 0, infeasible: 0, justified: 0, open: 0, total: obligations.length };
  for (const { status } of obligations) counts[status]++;
  return counts;
}

/** It rounds down, so that only no gap at all reads as 100. */
const percent = ({ open, total }) => `${open ? Math.floor((1000 * (total - open)) / total) / 10 : 100}%`;
const worst = (states) => STATUSES.findLast((status) => states.includes(status));
const gapsAmong = (obligations) =>
  STATUSES.slice(1).reverse().flatMap((status) => obligations.filter((o) => o.status === status));
const present = (counts) => STATUSES.filter((status) => counts[status]);
const inWords = (counts) => present(counts).map((s) => `${figure(counts[s])} ${s}`).join(", ");

const bar = (counts) => h("div", { class: "bar", role: "img", "aria-label": inWords(counts) },
  present(counts).map((status) => h("span", { class: status, style: `flex: ${counts[status]}` })));

const score = (title, counts) => card(
  h("h3", {}, title),
  h("div", { class: "figure" }, percent(counts), h("small", { class: "quiet" }, " closed")),
  bar(counts),
  quiet(inWords(counts)),
);

/** A tab for `items`, which is left out if there are none. */
const tab = (title, items, texts, draw) =>
  ({ title: items.length > 0 && title, count: items.length, draw: () => draw(filtered(items, texts)) });

/**
 * Shows the view that the address names. `views` maps a name to `draw`, which takes the numbers
 * that follow it in the address, and for a tab to its `title` and `count`. The first is the
 * front page, and printing that prints every tab.
 */
function start(subject, views) {
  const tabs = Object.keys(views).filter((name) => views[name].title);
  const main = h("main", { tabindex: -1 });
  const nav = h("nav", { "aria-label": "Views" }, tabs.map((name) => {
    const { title, count } = views[name];
    return link([name], title, count != null && h("small", {}, figure(count)));
  }));
  const filter = h("input", { type: "search", placeholder: "Filter  /", "aria-label": "Filter", input: draw });

  function draw() {
    const [asked, ...numbers] = location.hash.slice(1).split("/");
    const name = Object.hasOwn(views, asked) ? asked : tabs[0];
    view.words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    tabs.forEach((tab, at) => (nav.children[at].ariaCurrent = tab === name ? "page" : null));
    const names = view.printing && name === tabs[0] ? tabs : [name];
    main.replaceChildren();
    if (view.printing && view.words.length) main.append(notice("warning", `Filtered by: ${filter.value}`));
    for (const each of names) {
      const { title, draw } = views[each];
      const heading = title && h("h1", {}, each === tabs[0] ? subject : title);
      fill(main, {}, [heading, draw(...numbers.map(Number))]);
    }
  }

  function arrive() {
    draw();
    const current = main.querySelector(".current");
    (current?.querySelector("summary") ?? main).focus({ preventScroll: true });
    if (current) current.scrollIntoView({ block: "center" });
    else scrollTo(0, 0);
  }

  function press({ key, target, ctrlKey, metaKey, altKey }) {
    if (ctrlKey || metaKey || altKey) return false;
    if (target === filter) {
      if (key === "Enter") main.focus();
      return false;
    }
    if (key === "/") filter.focus();
    else if (tabs[key - 1]) location.hash = tabs[key - 1];
    else if (key === "n" || key === "p") {
      const gaps = [...main.querySelectorAll("summary:not(.covered)")];
      const side = key === "n" ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
      const ahead = gaps.filter((gap) => target.compareDocumentPosition(gap) & side);
      ahead.at(key === "n" ? 0 : -1)?.focus();
    } else return false;
    return true;
  }

  document.title = `${subject} · Casewright`;
  const printButton = h("button", { click: () => print() }, "Print");
  document.body.append(h("header", {}, h("strong", {}, "Casewright"), nav, filter, printButton), main);
  addEventListener("hashchange", () => {
    filter.value = "";
    arrive();
  });
  addEventListener("keydown", (event) => press(event) && event.preventDefault());
  for (const event of ["beforeprint", "afterprint"]) {
    addEventListener(event, () => {
      view.printing = event === "beforeprint";
      draw();
    });
  }
  arrive();
}
