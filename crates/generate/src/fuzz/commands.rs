use std::fs;

use fastrand::Rng;
use frontend::CompileCommands;
use serde_json::json;

use super::{awkward, mutations, seeds};

/// `words` as one line, each quoted in one of the ways that build tools have.
fn quoted(rng: &mut Rng, words: &[String], between: &str) -> String {
    let quote = |word: &String| match rng.u8(..3) {
        0 if !word.contains('\n') => word
            .chars()
            .map(|c| if c.is_alphanumeric() { c.into() } else { format!("\\{c}") })
            .collect(),
        1 => {
            let escape = |text: String, c: char| text.replace(c, &format!("\\{c}"));
            format!("\"{}\"", ['\\', '"', '$', '`'].into_iter().fold(word.clone(), escape))
        }
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    };
    words.iter().map(quote).collect::<Vec<String>>().join(between)
}

#[test]
fn flags_mean_the_same_however_they_are_spelt_and_quoted() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().canonicalize().unwrap();
    for mut rng in seeds(500) {
        let (mut words, mut expected) = (Vec::new(), Vec::new());
        for _ in 0..rng.usize(..8) {
            let (short, long, value) = match rng.u8(..3) {
                0 => ("-D", "--define-macro", format!("A={}", awkward(&mut rng))),
                1 => ("-U", "--undefine-macro", "B".into()),
                _ => (
                    "-I",
                    "--include-directory",
                    format!("/a {}z", awkward(&mut rng).replace('/', "")),
                ),
            };
            expected.push(format!("{short}{value}"));
            words.extend(match rng.u8(..5) {
                0 => vec![short.into(), value],
                1 => vec![long.into(), value],
                2 => vec![format!("{long}={value}")],
                3 if !value.contains(',') => vec![format!("-Wp,{short}{value}")],
                _ => vec![format!("{short}{value}")],
            });
            let noise: [&[&str]; 5] =
                [&[], &["-MT", "-DX"], &["-fconserve-stack"], &["-Wl,-DY"], &["--param", "a=1"]];
            words.extend(rng.choice(noise).unwrap().iter().map(|&word| word.into()));
        }
        for depth in 0..rng.usize(..3) {
            let start = rng.usize(..=words.len());
            let moved: Vec<_> = words.splice(start.., [format!("@{depth} .rsp")]).collect();
            let between = rng.choice([" ", "\n", "\r\n", " \t "]).unwrap();
            let text = rng.choice(["", "\u{feff}"]).unwrap().to_owned()
                + &quoted(&mut rng, &moved, between);
            fs::write(folder.join(format!("{depth} .rsp")), text).unwrap();
        }
        let launchers: [&[&str]; 3] = [&["cc"], &["ccache", "/opt/c++/gcc"], &["env", "A=1", "cc"]];
        let start = rng.choice(launchers).unwrap().iter().map(|&word| word.into());
        let words: Vec<String> = start.chain(words).chain(["-c".into(), "a.c".into()]).collect();
        let entry = match rng.bool() {
            true => json!({ "directory": ".", "file": "a.c", "arguments": words }),
            false => {
                json!({ "directory": folder, "file": "a.c", "command": quoted(&mut rng, &words, " ") })
            }
        };
        fs::write(folder.join("compile_commands.json"), json!([entry]).to_string()).unwrap();
        let commands = CompileCommands::load(&folder).unwrap();
        let unit = commands.find(&folder.join("a.c")).unwrap();
        assert_eq!((unit.portable_flags(), unit.doubts()), (expected, Vec::new()), "{entry}");
    }
}

#[test]
fn damaged_commands_and_response_files_are_read_or_named() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().canonicalize().unwrap();
    let entries = json!([
        { "directory": ".", "file": "a.c", "command": "ccache cc @a.rsp -DN=\\\"x\\\" -x c -c a.c" },
        { "directory": folder, "file": "b.c", "arguments": ["avr-gcc", "--std", "c99", "-I", "i"] },
    ]);
    let response = "-I 'my headers'\n-include a.h -Wp,-DA,-UB -target arm @b.rsp\n";
    let samples = [("compile_commands.json", entries.to_string()), ("a.rsp", response.into())];
    let mut outcomes = [0; 2];
    for (name, sample) in &samples {
        samples.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
        for bytes in mutations(sample.as_bytes(), 1000) {
            fs::write(folder.join(name), bytes).unwrap();
            let loaded = CompileCommands::load(&folder);
            outcomes[usize::from(loaded.is_ok())] += 1;
            match loaded {
                Ok(all) => {
                    all.units().iter().for_each(|it| drop((it.portable_flags(), it.doubts())))
                }
                Err(error) => assert!(error.to_string().starts_with('/'), "{error}"),
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 200), "{outcomes:?}");
}
