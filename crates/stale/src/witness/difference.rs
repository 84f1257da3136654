//! What the last call of a witness does differently, in words and as assertions.

use report::style::shorten;

use super::driver::{Ending, Seen};
use crate::Sides;
use crate::run::signal_name;

/// `(*p).x` as `p->x`, and `(*p)` as `*p`.
fn tidy(mut path: &str) -> String {
    let mut rest = String::new();
    while let Some(inner) = path.strip_prefix("(*") {
        let mut depth = 1;
        let end = inner.find(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0
        });
        let Some(end) = end else { break };
        match inner[end + 1..].strip_prefix('.') {
            Some(member) => (path, rest) = (&inner[..end], format!("->{member}{rest}")),
            None if rest.is_empty() && end + 1 == inner.len() => {
                return format!("*{}", tidy(&inner[..end]));
            }
            None => break,
        }
    }
    format!("{path}{rest}")
}

/// `expression` as one argument of a macro, which takes a comma in `<>` or `{}` for its own.
fn whole(expression: &str) -> String {
    let is_split = expression.split('(').next().is_some_and(|name| name.contains(','));
    if is_split { format!("({expression})") } else { expression.to_owned() }
}

/// What differs, and the statements that check for the old behaviour.
pub fn describe(call: &str, passed: &[String], seen: &Sides<Seen>) -> (String, Vec<String>) {
    let short = shorten(call, 200);
    let statement = if call.starts_with("the end of") {
        format!("// Now comes {call}.")
    } else {
        format!("{call};")
    };
    let instead = match seen.after.ending {
        Ending::Crashed(0) => Some("exits".to_owned()),
        Ending::Crashed(signal) => Some(format!("crashes ({})", signal_name(signal))),
        Ending::Exhausted | Ending::Undefined => Some("does not finish".to_owned()),
        Ending::Returned => None,
    };
    if let Some(instead) = instead {
        return (
            format!("{short} returns before and {instead} after"),
            vec![format!("{statement}  // Must return.")],
        );
    }
    let find = |seen: &Seen, name: &str| {
        seen.values.iter().find(|(path, _)| path == name).map(|(_, value)| value.clone())
    };
    let (thrown, printed) =
        ["thrown", "printed"].map(|name| Sides::of(|side| find(&seen[side], name))).into();
    if thrown.before != thrown.after {
        let says = |thrown: &Option<String>| {
            thrown.as_ref().map_or("returns".into(), |what| format!("throws {what}"))
        };
        let check = match (&thrown.before, &thrown.after) {
            (None, _) => format!("EXPECT_NO_THROW({});", whole(call)),
            (_, None) => format!("EXPECT_ANY_THROW({});", whole(call)),
            (Some(what), _) => format!(
                "try {{ {call}; FAIL(); }} catch (const std::exception& e) {{ EXPECT_STREQ({what}, e.what()); }}"
            ),
        };
        return (
            format!("{short} {} before and {} after", says(&thrown.before), says(&thrown.after)),
            vec![check],
        );
    }
    if printed.before != printed.after {
        let Sides { before, after } =
            Sides::of(|side| printed[side].clone().unwrap_or("\"\"".into()));
        let checks = [
            "testing::internal::CaptureStdout();".into(),
            statement,
            format!("EXPECT_EQ({before}, testing::internal::GetCapturedStdout());"),
        ];
        return (format!("{short} prints {before} before and {after} after"), checks.into());
    }
    let differs = |(old, new): &(&(String, String), &(String, String))| {
        old.1.trim_end_matches('u') != new.1.trim_end_matches('u')
    };
    let calls_back = |seen: &Seen| {
        seen.values
            .iter()
            .filter(|(path, _)| path == "callback")
            .map(|(_, value)| value.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let Some(((path, old), (_, new))) =
        seen.before.results().zip(seen.after.results()).find(differs)
    else {
        let Sides { before, after } = Sides::of(|side| calls_back(&seen[side]));
        return match before == after {
            true => (format!("{short} has other effects than before"), vec![statement]),
            false => (
                format!("{short} calls its argument with [{before}] before and [{after}] after"),
                vec![format!("{statement}  // Must call it with [{before}].")],
            ),
        };
    };
    // `$` stands for the result, and `@N` for argument N once the call is over.
    let mut expression = path.clone();
    let is_result = expression.contains('$');
    for (index, argument) in passed.iter().enumerate().rev() {
        let named = argument.trim_start_matches('&');
        let named = named.trim_end_matches(".data()").trim_end_matches(".begin()");
        let named = if named.starts_with('*') { &format!("({named})") } else { named };
        expression = expression.replace(&format!("@{index}"), named);
    }
    let expression = tidy(&expression).replace('$', call);
    let checked = whole(&expression);
    let check = match old.as_str() {
        "true" => format!("EXPECT_TRUE({checked});"),
        "false" => format!("EXPECT_FALSE({checked});"),
        "non-null" => format!("EXPECT_TRUE({checked} != nullptr);"),
        "nullptr" => format!("EXPECT_TRUE({checked} == nullptr);"),
        "NAN" => format!("EXPECT_TRUE(std::isnan({checked}));"),
        _ if new == "nullptr" => format!("EXPECT_STREQ({old}, {checked});"),
        _ if old.starts_with('"') => format!("EXPECT_EQ(std::string({old}), {checked});"),
        _ => format!("EXPECT_EQ({old}, {checked});"),
    };
    let [old, new] = [old, new].map(|value| shorten(value.trim_end_matches('u'), 80));
    let claim = format!("{} gives {old} before and {new} after", shorten(&expression, 240));
    if is_result {
        (claim, vec![check])
    } else {
        (format!("{short}; {claim}"), vec![statement, check])
    }
}
