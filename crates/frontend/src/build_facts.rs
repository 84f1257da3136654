//! What the preprocessor says about one build: `__FILE__`, `__LINE__`, `__DATE__` and `__TIME__`.
//!
//! A suite is built in another folder, on another day and by compilers that number the lines of a
//! macro call differently. So each such value gets a second one, and a test asserts only what
//! holds with both.

use ir::{Global, Program};
use memchr::memmem;

/// The values that clang is told to use, so that they can be recognised, each with its second one.
const CLOCK: [(&str, &str); 2] = [("Feb 29 1972", "Nov 13 2038"), ("23:59:47", "14:26:38")];

/// Each macro of the clock, with the string literal that stands in for it.
fn stand_ins() -> [(&'static str, String); 3] {
    let [(date, _), (time, _)] = CLOCK;
    [
        ("__DATE__", format!("\"{date}\"")),
        ("__TIME__", format!("\"{time}\"")),
        ("__TIMESTAMP__", format!("\"Tue {date} {time}\"")),
    ]
}

pub fn flags() -> Vec<String> {
    let defined = stand_ins().map(|(name, literal)| format!("-D{name}={literal}"));
    ["-Wno-builtin-macro-redefined".into()].into_iter().chain(defined).collect()
}

/// Puts the macros back into text that was preprocessed with [`flags`].
pub fn restore(mut text: Vec<u8>) -> Vec<u8> {
    for (name, literal) in stand_ins() {
        let places: Vec<usize> = memmem::find_iter(&text, &literal).collect();
        for at in places.into_iter().rev() {
            text.splice(at..at + literal.len(), format!(" {name} ").into_bytes());
        }
    }
    text
}

/// Whether `text` holds the date, the time or the path of the file under test.
pub fn is_in(text: &[u8], program: &Program) -> bool {
    let path = program.files.iter().take(1).map(|path| path.as_os_str().as_encoded_bytes());
    CLOCK
        .iter()
        .map(|(usual, _)| usual.as_bytes())
        .chain(path)
        .any(|fact| memmem::find(text, fact).is_some())
}

/// Gives other contents to each constant that spells one of the program's files, or the time.
pub fn vary(program: &mut Program) {
    let mut facts: Vec<(&[u8], Vec<u8>)> =
        CLOCK.iter().map(|(usual, other)| (usual.as_bytes(), other.as_bytes().to_vec())).collect();
    for path in program.files.iter().map(|path| path.as_os_str().as_encoded_bytes()) {
        let shorter = path.iter().skip(1).map(|&byte| if byte == b'x' { b'y' } else { b'x' });
        facts.push((path, shorter.collect()));
    }
    let is_text = |global: &&mut Global| global.read_only && global.bytes.len() < 4096;
    for global in program.globals.iter_mut().filter(is_text) {
        let mut text = global.elsewhere.as_ref().unwrap_or(&global.bytes).clone();
        for (usual, other) in &facts {
            let is_whole = |text: &[u8], at: usize| {
                let beside = [at.wrapping_sub(1), at + usual.len()].map(|at| text.get(at));
                !beside.into_iter().flatten().any(u8::is_ascii_alphanumeric)
            };
            let places: Vec<usize> =
                memmem::find_iter(&text, usual).filter(|&at| is_whole(&text, at)).collect();
            for at in places.into_iter().rev() {
                text.splice(at..at + usual.len(), other.iter().copied());
            }
        }
        if text != global.bytes {
            global.elsewhere = Some(text);
        }
    }
}
