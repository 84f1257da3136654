//! Pieces of C text that need no program: identifiers, comments, strings and wrapped lists.

/// Where lines are wrapped, not counting the indentation of a function's body.
pub const WIDTH: usize = 96;

pub const KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr \
    continue default do double else enum extern false float for goto if inline int linux long \
    nullptr register restrict return short signed sizeof static static_assert struct switch \
    thread_local true typedef typeof union unix unsigned void volatile while";

fn in_identifier(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// The identifiers of `code`, outside its comments and literals.
pub fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    let mut rest = code;
    std::iter::from_fn(move || {
        loop {
            let first = rest.chars().next()?;
            let length = match first {
                '"' | '\'' => {
                    let mut escaped = false;
                    let closes = |character| {
                        let was_escaped = escaped;
                        escaped = !was_escaped && character == '\\';
                        !was_escaped && character == first
                    };
                    rest[1..].find(closes).map_or(rest.len(), |end| end + 2)
                }
                '/' if rest.starts_with("/*") => rest.find("*/").map_or(rest.len(), |end| end + 2),
                _ if in_identifier(first) => rest.find(|c| !in_identifier(c)).unwrap_or(rest.len()),
                _ => first.len_utf8(),
            };
            let token;
            (token, rest) = rest.split_at(length);
            if in_identifier(first) && !first.is_ascii_digit() {
                return Some(token);
            }
        }
    })
}

/// `code`, with each of its identifiers as `rename` has it.
pub fn renamed(code: &str, rename: impl Fn(&str) -> String) -> String {
    let (mut text, mut done) = (String::new(), 0);
    for name in identifiers(code) {
        let start = name.as_ptr().addr() - code.as_ptr().addr();
        text += &code[done..start];
        text += &rename(name);
        done = start + name.len();
    }
    text + &code[done..]
}

/// `text` as a plain identifier, or `fallback` if nothing of it is left.
pub fn identifier(text: &str, fallback: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_") {
        name if name.is_empty() => fallback.into(),
        name if name.starts_with(|c: char| c.is_ascii_digit()) => format!("{fallback}_{name}"),
        name => name,
    }
}

/// `wanted`, or the first of `wanted_2`, `wanted_3` and so on that is free.
pub fn unique(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}_{number}"));
    std::iter::once(wanted.to_string()).chain(numbered).find(|name| !is_taken(name)).unwrap()
}

/// A comment that no text can end early, with its newline; nothing if there are no lines.
pub fn comment(lines: &[String]) -> String {
    let defused = lines.iter().map(|line| {
        let line = line.replace(char::is_control, " ");
        line.replace("*/", "* /").replace("/*", "/ *").replace("??/", "?? /")
    });
    let lines: Vec<String> = defused
        .flat_map(|line| {
            let indent = &line[..line.len() - line.trim_start().len()];
            let filled = fill(line.trim().split(' '), WIDTH.saturating_sub(indent.len()));
            filled.into_iter().map(|part| format!("{indent}{part}")).collect::<Vec<_>>()
        })
        .collect();
    match lines.as_slice() {
        [] => String::new(),
        [line] if line.len() < WIDTH - 2 => format!("/* {line} */\n"),
        _ => {
            let starred =
                lines.iter().map(|line| format!(" * {line}").trim_end().to_owned() + "\n");
            format!("/*\n{} */\n", starred.collect::<String>())
        }
    }
}

/// Words on as few lines of `width` as will hold them.
pub fn fill<'a>(words: impl Iterator<Item = &'a str>, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < width => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines
}

pub fn indent(text: &str) -> String {
    let indented = |line: &str| if line.is_empty() { String::new() } else { format!("    {line}") };
    text.split('\n').map(indented).collect::<Vec<_>>().join("\n")
}

/// `open`, the items with commas, and `close`; over several lines if it is long.
pub fn list(open: &str, items: &[String], close: &str) -> String {
    let braces = close.starts_with('}');
    let pad = if braces { " " } else { "" };
    let flat = format!("{open}{pad}{}{pad}{close}", items.join(", "));
    if items.is_empty() || (flat.len() <= WIDTH && !flat.contains('\n')) {
        return flat;
    }
    let items: Vec<String> = items.iter().map(|item| format!("{item},")).collect();
    let short = items.iter().all(|item| !item.starts_with('.') && !item.contains(['\n', '/']));
    let lines = if short { fill(items.iter().map(String::as_str), WIDTH - 8) } else { items };
    let body = indent(&lines.join("\n"));
    if braces {
        format!("{open}\n{body}\n{close}")
    } else {
        format!("{open}\n{}{close}", body.trim_end_matches(','))
    }
}

pub fn call(function: &str, arguments: &[String]) -> String {
    list(&format!("{function}("), arguments, ")")
}

pub fn statement(function: &str, arguments: &[String]) -> String {
    call(function, arguments) + ";"
}

/// How a byte is written between quotes, if it has a form that reads as text.
pub fn escape(byte: u8, quote: u8) -> Option<String> {
    Some(match byte {
        b'\n' => "\\n".into(),
        b'\r' => "\\r".into(),
        b'\t' => "\\t".into(),
        b'\\' => "\\\\".into(),
        _ if byte == quote => format!("\\{}", quote as char),
        b' '..=b'~' => (byte as char).into(),
        _ => return None,
    })
}

pub fn string(bytes: &[u8]) -> String {
    let mut lines = vec![String::new()];
    for (index, &byte) in bytes.iter().enumerate() {
        let before_digit = bytes.get(index + 1).is_some_and(u8::is_ascii_digit);
        let piece = match escape(byte, b'"') {
            // Two question marks may start a trigraph.
            _ if byte == b'?' && index > 0 && bytes[index - 1] == b'?' => "\\?".into(),
            Some(piece) => piece,
            None if byte == 0 && !before_digit => "\\0".into(),
            None => format!("\\{byte:03o}"),
        };
        match lines.last_mut() {
            Some(line) if line.len() < WIDTH - 16 => *line += &piece,
            _ => lines.push(piece),
        }
    }
    format!("\"{}\"", lines.join("\"\n\""))
}
