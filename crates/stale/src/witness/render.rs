//! A witness as a sentence, and as a GoogleTest case.

use report::style::shorten;

use super::driver::{Ending, Seen};
use super::menu::{Form, Holding, Operation};
use super::shape::{Parameter, Shape, Value};
use super::trials::Trial;
use crate::Sides;
use crate::diff::Diff;
use crate::names::{self, decayed};
use crate::run::signal_name;

struct Script<'a> {
    diff: &'a Diff<'a>,
    statements: Vec<String>,
    /// For each step, the expression for what it made.
    objects: Vec<String>,
    variables: usize,
}

/// The sentence, and the statements of the case. `seen` is what the trial's last step did.
pub fn render(
    diff: &Diff,
    operations: &[Operation],
    trial: &Trial,
    seen: &Sides<Seen>,
) -> (String, Vec<String>) {
    let mut script = Script { diff, statements: Vec::new(), objects: Vec::new(), variables: 0 };
    let (mut call, mut passed) = (String::new(), Vec::new());
    for (index, step) in trial.steps.iter().enumerate() {
        let operation = &operations[step.operation];
        let is_last = index + 1 == trial.steps.len();
        passed = operation
            .parameters
            .iter()
            .zip(&step.arguments)
            .map(|(own, value)| script.argument(own, value))
            .collect();
        call = script.call(operation, &passed);
        let mut object = String::new();
        match step.repeats - i64::from(is_last) {
            0 => {}
            1 => object = script.state(operation, &call, &passed),
            repeats => {
                script.statements.push(format!("for (int i = 0; i < {repeats}; ++i) {call};"))
            }
        }
        script.objects.push(object);
    }
    let (claim, checks) = conclusion(&call, &passed, seen);
    let sentence = script
        .statements
        .iter()
        .map(|statement| format!("{} ", shorten(statement, 200)))
        .collect::<String>()
        + &claim;
    (sentence, script.statements.into_iter().chain(checks).collect())
}

impl Script<'_> {
    fn variable(&mut self) -> String {
        self.variables += 1;
        match "abcdefgh".chars().nth(self.variables - 1) {
            Some(letter) => letter.to_string(),
            None => format!("v{}", self.variables),
        }
    }

    fn ty(&self, spelled: &str) -> String {
        match names::without_arguments(spelled).rsplit("::").next() {
            Some("basic_string") => "std::string".into(),
            Some("basic_string_view") => "std::string_view".into(),
            Some(container @ ("vector" | "deque" | "list" | "set"))
                if spelled.starts_with("std::") =>
            {
                format!("std::{container}<{}>", names::arguments(spelled)[0])
            }
            _ => self.diff.modern(spelled),
        }
    }

    fn argument(&mut self, parameter: &Parameter, value: &Value) -> String {
        let ty = self.ty(decayed(&parameter.ty));
        let elements = |element: &str, items: &[Value]| {
            items.iter().map(|item| number(element, item)).collect::<Vec<_>>().join(", ")
        };
        let (declared, written) = match (&parameter.shape, value) {
            (Shape::Function, _) => {
                return "[](auto x) -> decltype(x) { return x / 2 + 1; }".into();
            }
            (_, Value::Null) => return format!("static_cast<{ty}>(nullptr)"),
            (_, Value::Object(step)) if parameter.is_pointer() => {
                return format!("&{}", self.objects[*step]);
            }
            (_, Value::Object(step)) if parameter.ty.ends_with("&&") => {
                return format!("std::move({})", self.objects[*step]);
            }
            (_, Value::Object(step)) => return self.objects[*step].clone(),
            (Shape::Buffer(element, _), Value::List(items)) => {
                let name = self.variable();
                self.statements.push(format!(
                    "std::vector<{element}> {name} = {{{}}};",
                    elements(element, items)
                ));
                return format!("{name}.data()");
            }
            (Shape::List(element, _), Value::List(items)) => {
                (format!("{ty} @"), format!("{ty}{{{}}}", elements(element, items)))
            }
            (Shape::CString, Value::List(items)) => ("char @[]".into(), quoted(items)),
            (_, Value::List(items)) => (format!("{ty} @"), quoted(items)),
            (Shape::Enum(members), Value::Integer(value)) => {
                let member = members.iter().find(|(_, own)| i128::from(*own) == *value);
                (
                    format!("{ty} @"),
                    member.map_or(format!("{ty}({value})"), |(name, _)| format!("{ty}::{name}")),
                )
            }
            _ => (format!("{ty} @"), number(&ty, value)),
        };
        if !parameter.is_output() {
            return written;
        }
        let name = self.variable();
        self.statements.push(format!("{} = {written};", declared.replace('@', &name)));
        name
    }

    fn call(&self, operation: &Operation, passed: &[String]) -> String {
        let class = operation.makes.as_ref().map(|(class, _)| self.ty(class)).unwrap_or_default();
        match (&operation.form, &operation.feeds_back) {
            (Form::Constructor, _) => format!("{class}({})", passed.join(", ")),
            (Form::Aggregate, _) => format!("{class}{{{}}}", passed.join(", ")),
            (Form::Function(name), _) => format!("{}({})", name.after, passed.join(", ")),
            (Form::Method(name), Some(getter)) => {
                format!("{0}.{1}({0}.{2}())", passed[0], name.after, getter.after)
            }
            (Form::Method(name), None) => {
                format!("{}.{}({})", passed[0], name.after, passed[1..].join(", "))
            }
            (Form::Destructor, _) => format!("the end of {}", passed[0]),
        }
    }

    /// Adds a call as a statement. Returns the expression for the object that it makes.
    fn state(&mut self, operation: &Operation, call: &str, passed: &[String]) -> String {
        let Some((class, holding)) = &operation.makes else {
            self.statements
                .extend((operation.form != Form::Destructor).then(|| format!("{call};")));
            return String::new();
        };
        let (name, class) = (self.variable(), self.ty(class));
        self.statements.push(match operation.form {
            Form::Constructor if passed.is_empty() => format!("{class} {name}{{}};"),
            Form::Constructor => format!("{class} {name}({});", passed.join(", ")),
            _ => format!("auto&& {name} = {call};"),
        });
        if *holding == Holding::Pointer { format!("(*{name})") } else { name }
    }
}

fn number(ty: &str, value: &Value) -> String {
    match (ty, value) {
        ("bool", Value::Integer(value)) => (*value != 0).to_string(),
        ("int", Value::Integer(value)) if *value == i32::MIN.into() => "(-2147483647 - 1)".into(),
        (_, Value::Integer(value)) if *value == i64::MIN.into() => {
            "(-9223372036854775807L - 1)".into()
        }
        (_, Value::Integer(value)) => match ty {
            "int" => value.to_string(),
            "unsigned int" => format!("{value}u"),
            "long" => format!("{value}L"),
            "unsigned long" => format!("{value}UL"),
            "long long" => format!("{value}LL"),
            "unsigned long long" => format!("{value}ULL"),
            _ => format!("static_cast<{ty}>({value})"),
        },
        ("float", Value::Real(value)) => format!("{:?}f", *value as f32),
        (_, Value::Real(value)) => format!("{value:?}"),
        _ => String::new(),
    }
}

fn quoted(items: &[Value]) -> String {
    let character = |item: &Value| match item.size() as u8 {
        byte @ (b'"' | b'\\') => format!("\\{}", byte as char),
        byte @ b' '..=b'~' => (byte as char).to_string(),
        byte => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", items.iter().map(character).collect::<String>())
}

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

/// What differs, and the statements that check for the old behaviour.
fn conclusion(call: &str, passed: &[String], seen: &Sides<Seen>) -> (String, Vec<String>) {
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
            (None, _) => format!("EXPECT_NO_THROW({call});"),
            (_, None) => format!("EXPECT_ANY_THROW({call});"),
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
    let results = Sides::of(|side| {
        seen[side].values.iter().filter(|(path, _)| !path.contains("callback")).collect::<Vec<_>>()
    });
    let Some(((path, old), (_, new))) = results.before.into_iter().zip(results.after).find(differs)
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
    let mut expression = tidy(path);
    let is_result = expression.contains('$');
    for (index, argument) in passed.iter().enumerate().rev() {
        expression = expression.replace(
            &format!("@{index}"),
            argument.trim_start_matches('&').trim_end_matches(".data()"),
        );
    }
    let expression = expression.replace('$', call);
    let check = match old.as_str() {
        "true" => format!("EXPECT_TRUE({expression});"),
        "false" => format!("EXPECT_FALSE({expression});"),
        "non-null" => format!("EXPECT_TRUE({expression} != nullptr);"),
        "nullptr" => format!("EXPECT_TRUE({expression} == nullptr);"),
        "NAN" => format!("EXPECT_TRUE(std::isnan({expression}));"),
        _ if new == "nullptr" => format!("EXPECT_STREQ({old}, {expression});"),
        _ if old.starts_with('"') => format!("EXPECT_EQ(std::string({old}), {expression});"),
        _ => format!("EXPECT_EQ({old}, {expression});"),
    };
    let [old, new] = [old, new].map(|value| shorten(value.trim_end_matches('u'), 80));
    let claim = format!("{} gives {old} before and {new} after", shorten(&expression, 240));
    if is_result {
        (claim, vec![check])
    } else {
        (format!("{short}; {claim}"), vec![statement, check])
    }
}
