//! Taking apart the names of functions and types, as a demangler or clang spells them.

/// `result scope::name<arguments>(parameters) const`
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name {
    /// With its template arguments, and without anonymous namespaces.
    pub scope: String,
    pub name: String,
    /// The function's own template arguments with their brackets, or empty.
    pub template_arguments: String,
    pub parameters: Vec<String>,
}

impl Name {
    pub fn parse(demangled: &str) -> Self {
        let text = spellable(demangled).replace("[abi:cxx11]", "");
        let (head, parameters) =
            match text.rfind(')').and_then(|end| Some((opening(&text, end)?, end))) {
                Some((start, end)) => (&text[..start], split(&text[start + 1..end], ",")),
                None => (text.as_str(), Vec::new()),
            };
        let is_operator = |&at: &usize| {
            let (before, after) = (&head[..at], &head[at + "operator".len()..]);
            !before.ends_with(is_word) && !after.starts_with(is_word) && !after.contains(")::")
        };
        let operator = head.rmatch_indices("operator").map(|(at, _)| at).find(is_operator);
        let (path, operator) = head.split_at(operator.unwrap_or(head.len()));
        // A template's result type comes first. A local name's scope may hold ` const`.
        let path = path.replace(") const::", ")::");
        let path =
            if path.ends_with(' ') { "" } else { split(&path, " ").pop().unwrap_or_default() };
        let mut parts = split(path, "::");
        let last = if operator.is_empty() { parts.pop().unwrap_or_default() } else { "" };
        let (name, template_arguments) = last.split_at(last.find('<').unwrap_or(last.len()));
        Self {
            scope: parts.join("::"),
            name: format!("{name}{operator}"),
            template_arguments: template_arguments.to_owned(),
            parameters: parameters.into_iter().map(str::to_owned).collect(),
        }
    }

    /// The demangler gave up on it.
    pub fn is_mangled(&self) -> bool {
        self.name.starts_with("_Z")
    }

    /// It is a lambda, or a method of a class inside a function.
    pub fn is_local(&self) -> bool {
        without_arguments(&self.scope).contains(['(', '$', '\''])
    }
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn spellable(name: &str) -> String {
    name.replace("(anonymous namespace)::", "")
}

/// A type as clang spells it, in words that are the same in both copies, and in C and C++.
pub fn portable(spelled: &str) -> String {
    let mut text = spellable(spelled);
    // An unnamed type or a lambda is spelled with its place.
    while let Some(start) = text.find(" at /") {
        let end = text[start..].match_indices(')').map(|(at, _)| start + at);
        let end =
            end.into_iter().find(|&at| text[..at].ends_with(|last: char| last.is_ascii_digit()));
        text.replace_range(start..end.unwrap_or(text.len()), "");
    }
    let plain = replace_words(&text, |word| match word {
        "struct" | "union" | "enum" | "restrict" | "__restrict" => Some(""),
        "_Bool" => Some("bool"),
        _ => None,
    });
    plain.replace("( ", "(").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A C type as C++ sees it: `wchar_t` is only another name for an integer in C.
pub fn wide(canonical: String, written: &str) -> String {
    let element = |ty: &str| pointee(pointee(ty)).to_owned();
    match element(written) == "wchar_t" {
        true => canonical.replace(&element(&canonical), "wchar_t"),
        false => canonical,
    }
}

/// `text` with the standard library's types as people write them.
pub fn familiar(text: &str) -> String {
    let mut text = text.replace("__cxx11::", "").replace("__1::", "");
    for usual in ["allocator", "char_traits", "less", "hash", "equal_to", "default_delete"] {
        while let Some(start) = text.rfind(&format!(", std::{usual}<")) {
            let mut depth = 0;
            let end = text[start..].find(|character| {
                depth += i32::from(character == '<') - i32::from(character == '>');
                character == '>' && depth == 0
            });
            text.replace_range(start..end.map_or(text.len(), |end| start + end + 1), "");
        }
    }
    let kinds = ["string", "string_view", "istream", "ostream", "istringstream", "ostringstream"];
    kinds.iter().fold(text.replace(" >", ">"), |text, kind| {
        text.replace(&format!("std::basic_{kind}<char>"), &format!("std::{kind}"))
    })
}

/// The result and the parameters of the type of a function, or of a pointer to one.
pub fn signature(ty: &str) -> Option<(String, Vec<String>)> {
    let start = opening(ty, ty.rfind(')')?)?;
    let result = ty[..start].trim();
    let result =
        if result.ends_with(')') { &result[..opening(result, result.len() - 1)?] } else { result };
    let parameters = split(&ty[start + 1..ty.rfind(')')?], ",").into_iter();
    Some((
        result.trim().into(),
        parameters.filter(|own| *own != "void").map(str::to_owned).collect(),
    ))
}

/// A list of parameters of these types, named `a0`, `a1` and so on.
pub fn numbered(types: &[String]) -> String {
    let all = types.iter().enumerate().map(|(index, ty)| format!("{ty} a{index}"));
    all.collect::<Vec<_>>().join(", ")
}

pub fn qualified(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.to_owned() } else { format!("{scope}::{name}") }
}

pub fn unqualified(name: &str) -> &str {
    split(name, "::").pop().unwrap_or(name)
}

fn opening(text: &str, closing: usize) -> Option<usize> {
    let mut depth = 0;
    text.as_bytes()[..=closing].iter().rposition(|&byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    })
}

/// The trimmed, non-empty parts of `text` between separators that are outside all brackets.
pub fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in text.char_indices() {
        depth += i32::from("<([".contains(character)) - i32::from(">)]".contains(character));
        if depth == 0 && at >= start && text[at..].starts_with(separator) {
            parts.push(&text[start..at]);
            start = at + separator.len();
        }
    }
    parts.push(&text[start..]);
    parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// `a::Queue<int>::Node` as `a::Queue::Node`.
pub fn without_arguments(name: &str) -> String {
    let mut depth = 0;
    let outside = |&character: &char| {
        depth += i32::from(character == '<');
        let kept = depth == 0;
        depth -= i32::from(character == '>' && depth > 0);
        kept
    };
    name.chars().filter(outside).collect()
}

/// The template arguments at the end of a type.
pub fn arguments(name: &str) -> Vec<&str> {
    let last = unqualified(name);
    let inner = last.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>'));
    inner.map(|inner| split(inner, ",")).unwrap_or_default()
}

/// A type without a reference, and without `const` at its top.
pub fn decayed(spelled: &str) -> &str {
    let value = spelled.trim_end_matches(['&', ' ']);
    let value =
        value.strip_suffix("const").filter(|rest| !rest.ends_with(is_word)).unwrap_or(value).trim();
    if value.ends_with(['*', ')']) { value } else { value.strip_prefix("const ").unwrap_or(value) }
}

/// What a pointer or a reference leads to, or else the type itself, without `const`.
pub fn pointee(spelled: &str) -> &str {
    decayed(decayed(spelled).trim_end_matches('*'))
}

/// `text` with each whole word replaced by what `replace` gives for it, if anything.
pub fn replace_words<'a>(text: &str, replace: impl Fn(&str) -> Option<&'a str>) -> String {
    let piece = |piece: &str| {
        let word = piece.trim_end_matches(|character| !is_word(character));
        format!("{}{}", replace(word).unwrap_or(word), &piece[word.len()..])
    };
    text.split_inclusive(|character| !is_word(character)).map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn demangled_names_come_apart() {
        for (whole, scope, name, parameters) in [
            ("crc32", "", "crc32", 0),
            ("(anonymous namespace)::Sum(int, char const*)", "", "Sum", 2),
            (
                "Queue<int>* Queue<int>::Map<int (*)(int)>(int (*)(int)) const",
                "Queue<int>",
                "Map",
                1,
            ),
            (
                "a::B<std::pair<int, int>>::operator<(a::B<int> const&)",
                "a::B<std::pair<int, int>>",
                "operator<",
                1,
            ),
            ("Run(int)::$_0::operator()(int) const", "Run(int)::$_0", "operator()", 1),
            ("Flag::operator bool() const", "Flag", "operator bool", 0),
            ("Text::name[abi:cxx11]() const", "Text", "name", 0),
        ] {
            let parsed = Name::parse(whole);
            assert_eq!(
                (&*parsed.scope, &*parsed.name, parsed.parameters.len()),
                (scope, name, parameters)
            );
        }
    }
}
