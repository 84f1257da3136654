//! PostgreSQL's arrays of one dimension, which are held as their literals.

/// The elements of `{a,"b c",NULL}`.
pub fn read(text: &str) -> Option<Vec<Option<String>>> {
    let inside = text.trim().strip_prefix('{')?.strip_suffix('}')?.trim();
    let (mut elements, mut characters) = (Vec::new(), inside.chars().chain([',']));
    let (mut element, mut quoted, mut in_quotes) = (String::new(), false, false);
    while let Some(character) = characters.next().filter(|_| !inside.is_empty()) {
        match character {
            '\\' => element.push(characters.next()?),
            '"' => {
                if !quoted {
                    element.clear();
                }
                (quoted, in_quotes) = (true, !in_quotes);
            }
            _ if in_quotes => element.push(character),
            '{' | '}' => return None,
            ',' => {
                let text = if quoted { &element } else { element.trim() };
                elements.push((quoted || !text.eq_ignore_ascii_case("null")).then(|| text.into()));
                (element, quoted) = (String::new(), false);
            }
            _ if quoted => {}
            _ => element.push(character),
        }
    }
    (!in_quotes).then_some(elements)
}

/// As PostgreSQL writes it, so that equal arrays are equal texts.
pub fn write(elements: &[Option<String>]) -> String {
    let element = |element: &Option<String>| match element {
        None => "NULL".to_owned(),
        Some(text) => {
            let special = |c: char| c.is_whitespace() || "{},\"\\".contains(c);
            if text.is_empty() || text.eq_ignore_ascii_case("null") || text.contains(special) {
                format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
            } else {
                text.clone()
            }
        }
    };
    format!("{{{}}}", elements.iter().map(element).collect::<Vec<_>>().join(","))
}
