//! Just enough of C's tokens to look at source text where libclang hides something.

/// The tokens of some text. Comments and line splices count as space; an operator comes one
/// character at a time.
#[derive(Clone)]
pub struct Tokens<'a> {
    text: &'a [u8],
    /// Just past the last token.
    pub offset: usize,
}

pub fn tokens(text: &[u8]) -> Tokens<'_> {
    Tokens { text, offset: 0 }
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            let rest = &self.text[self.offset..];
            let (length, is_token) = match rest {
                [] => return None,
                [b'/', b'*', tail @ ..] => (
                    tail.windows(2).position(|end| end == b"*/").map_or(rest.len(), |n| n + 4),
                    false,
                ),
                [b'/', b'/', ..] => (rest.iter().take_while(|&&byte| byte != b'\n').count(), false),
                [b' ' | b'\t'..=b'\r' | b'\\', ..] => (1, false),
                [quote @ (b'"' | b'\''), ..] => {
                    let mut at = 1;
                    while rest.get(at).is_some_and(|byte| byte != quote) {
                        at += 1 + usize::from(rest[at] == b'\\');
                    }
                    (rest.len().min(at + 1), true)
                }
                _ => (rest.iter().take_while(|&&byte| is_word(byte)).count().max(1), true),
            };
            self.offset += length;
            if is_token {
                return Some(&rest[..length]);
            }
        }
    }
}

/// What a token adds to the depth of brackets.
pub fn nesting(token: &[u8]) -> i32 {
    match token {
        b"(" | b"[" | b"{" => 1,
        b")" | b"]" | b"}" => -1,
        _ => 0,
    }
}

/// The tokens in the first brackets of `text`, split at each `separator` directly in them.
pub fn bracketed<'a>(text: &'a [u8], separator: &[u8]) -> Vec<Vec<&'a [u8]>> {
    let (mut parts, mut depth) = (vec![Vec::new()], 0);
    for token in tokens(text).skip_while(|&token| token != b"(").skip(1) {
        depth += nesting(token);
        match parts.last_mut() {
            _ if depth < 0 => break,
            Some(part) if depth > 0 || token != separator => part.push(token),
            _ => parts.push(Vec::new()),
        }
    }
    parts
}

/// `text` without comments, and with one space wherever it had any.
pub fn one_line(text: &[u8]) -> String {
    let (mut line, mut tokens, mut end) = (Vec::new(), tokens(text), 0);
    while let Some(token) = tokens.next() {
        if !line.is_empty() && tokens.offset - token.len() > end {
            line.push(b' ');
        }
        line.extend(token.iter().filter(|byte| !matches!(byte, b'\r' | b'\n')));
        end = tokens.offset;
    }
    String::from_utf8_lossy(&line).into_owned()
}

/// Whether `text` ends with `symbol`, space and line splices aside.
pub fn ends_with(text: &[u8], symbol: &str) -> bool {
    let end = text.iter().rposition(|&byte| !byte.is_ascii_whitespace() && byte != b'\\');
    end.is_some_and(|end| text[..=end].ends_with(symbol.as_bytes()))
}

/// The bytes of a string literal as clang prints it, with characters of `width` bytes and
/// without the terminator.
pub fn string_bytes(literal: &str, width: usize) -> Vec<u8> {
    let mut rest = literal.split_once('"').map_or("", |(_, rest)| rest).as_bytes();
    let mut bytes = Vec::new();
    let number = |text: &mut &[u8], radix: u32, most: usize| {
        let digits = text.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (count, value) = digits.fold((0, 0u32), |(n, all), digit| (n + 1, all * radix + digit));
        *text = &text[count..];
        value
    };
    while let Some(&first) = rest.split_off_first() {
        let unit = match first {
            b'"' => continue,
            b'\\' if rest.first().is_some_and(u8::is_ascii_digit) => number(&mut rest, 8, 3),
            b'\\' => match rest.split_off_first().copied().unwrap_or(b'\\') {
                b'x' | b'U' => number(&mut rest, 16, 8),
                b'u' => number(&mut rest, 16, 4),
                letter => {
                    let control = b"abtnvfr".iter().position(|&known| known == letter);
                    control.map_or(letter.into(), |index| index as u32 + 7)
                }
            },
            plain => plain.into(),
        };
        match char::from_u32(unit).filter(|_| width == 2) {
            Some(wide) => {
                bytes.extend(wide.encode_utf16(&mut [0; 2]).iter().flat_map(|u| u.to_le_bytes()))
            }
            None => bytes.extend(&unit.to_le_bytes()[..width]),
        }
    }
    bytes
}
