// C source, coloured.

const COMMENT_OR_TEXT = /\/\*[^]*?(?:\*\/|$)|\/\/.*|"(?:\\[^]|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
const KEYWORDS = `break case const continue default do else enum extern for goto if inline return
  sizeof static struct switch typedef union volatile while bool char double float int long short
  signed unsigned void`.split(/\s+/);
const KEYWORD = new RegExp(`(^\\s*#\\s*\\w+|\\b(?:${KEYWORDS.join("|")})\\b)`);

/** For each line its pieces, each a text and, unless it is plain code, a class. */
function scan(source) {
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const lines = [[]];
  const add = (piece, kind) => piece.split("\n").forEach((part, at) => {
    if (at) lines.push([]);
    if (part) lines.at(-1).push([part, kind]);
  });
  let end = 0;
  for (const { 0: piece, index } of text.matchAll(COMMENT_OR_TEXT)) {
    add(text.slice(end, index));
    add(piece, piece[0] === "/" ? "comment" : "literal");
    end = index + piece.length;
  }
  add(text.slice(end));
  return lines;
}

const coloured = (pieces) => pieces.map(([text, kind]) => kind
  ? h("span", { class: kind }, text)
  : text.split(KEYWORD).map((part, at) => (at % 2 ? h("span", { class: "keyword" }, part) : part)));

const snippet = (source) => h("pre", {}, scan(source).map((line) => [coloured(line), "\n"]));
