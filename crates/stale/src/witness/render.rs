//! A witness as a sentence, and as a GoogleTest case.

use report::style::shorten;

use super::callback::lambda;
use super::difference::describe;
use super::driver::Seen;
use super::menu::{Form, Holding, Operation};
use super::shape::{Parameter, Passing, Shape};
use super::trial::Trial;
use super::value::Value;
use crate::Sides;
use crate::diff::Diff;
use crate::names::{decayed, pointee};

struct Script<'a> {
    diff: &'a Diff<'a>,
    statements: Vec<String>,
    /// For each step, the expression for what it made.
    objects: Vec<String>,
    variables: usize,
    /// The definitions of the fakes that it uses.
    fakes: Vec<String>,
}

/// The sentence, and the statements of the case. `seen` is what the trial's last step did.
pub fn render(
    diff: &Diff,
    operations: &[Operation],
    trial: &Trial,
    seen: &Sides<Seen>,
) -> (String, Vec<String>) {
    let mut script = Script {
        diff,
        statements: Vec::new(),
        objects: Vec::new(),
        variables: 0,
        fakes: Vec::new(),
    };
    let (mut call, mut passed) = (String::new(), Vec::new());
    for (index, step) in trial.steps.iter().enumerate() {
        let operation = &operations[step.operation];
        let is_last = index + 1 == trial.steps.len();
        passed.clear();
        for (own, value) in operation.parameters.iter().zip(&step.arguments) {
            passed.push(script.argument(own, value, passed.last(), operation));
        }
        let fake = operation.fake.as_ref().map(|fake| diff.modern(fake));
        script.fakes.extend(fake.filter(|fake| !script.fakes.contains(fake)));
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
    let (claim, checks) = describe(&call, &passed, seen);
    let sentence = script
        .statements
        .iter()
        .map(|statement| format!("{} ", shorten(statement, 200)))
        .collect::<String>()
        + &claim;
    (sentence, [script.fakes, script.statements, checks].concat())
}

impl Script<'_> {
    fn variable(&mut self) -> String {
        self.variables += 1;
        match "abcdefgh".chars().nth(self.variables - 1) {
            Some(letter) => letter.to_string(),
            None => format!("v{}", self.variables),
        }
    }

    /// Adds `declaration`, with a new name in place of its `@`. Returns the name.
    fn declare(&mut self, declaration: &str, initialiser: &str) -> String {
        let name = self.variable();
        self.statements.push(format!("{}{initialiser};", declaration.replace('@', &name)));
        name
    }

    /// A value as an expression; as a part of another, without the type that its braces imply.
    fn value(&self, parameter: &Parameter, value: &Value, is_part: bool) -> String {
        let ty = self.diff.modern(decayed(&parameter.ty));
        let braces = |parts: Vec<String>| {
            let is_implied = is_part && !ty.starts_with("std::chrono") || ty.ends_with(']');
            format!("{}{{{}}}", if is_implied { "" } else { &ty }, parts.join(", "))
        };
        match (&parameter.shape, value) {
            (Shape::Function(signature), _) => self.diff.modern(&lambda(signature.as_ref(), false)),
            (Shape::Null, _) | (_, Value::Null) => format!("static_cast<{ty}>(nullptr)"),
            (Shape::Object(_, passing), Value::Object(step)) => {
                let object = &self.objects[*step];
                match passing {
                    Passing::Itself if parameter.ty.ends_with("&&") => {
                        format!("std::move({object})")
                    }
                    Passing::Itself => object.clone(),
                    Passing::Pointer => match object.strip_prefix('(') {
                        Some(target) => format!("&{}", &target[..target.len() - 1]),
                        None => format!("&{object}"),
                    },
                    Passing::Shared => format!("{ty}(&{object}, [](auto*) {{}})"),
                    Passing::Unique => {
                        format!(
                            "std::make_unique<std::decay_t<decltype({object})>>(std::move({object}))"
                        )
                    }
                }
            }
            (Shape::Optional(inner), _) => {
                let held = value.parts().iter().map(|part| self.value(inner, part, false));
                format!("{ty}({})", held.collect::<String>())
            }
            (Shape::List(element), _) => braces(self.elements(element, value)),
            (Shape::Tuple(parts), _) => {
                let parts = parts.iter().zip(value.parts());
                braces(
                    parts
                        .map(|(own, part)| self.value(own, part, !ty.starts_with("std::array")))
                        .collect(),
                )
            }
            (Shape::String, Value::Text(bytes)) if is_part => format!("{ty}({})", quoted(bytes)),
            (_, Value::Text(bytes)) => {
                format!("{}{}", if parameter.is_wide() { "L" } else { "" }, quoted(bytes))
            }
            (Shape::Enum(members), Value::Integer(value)) => {
                format!("{ty}::{}", self.diff.modern(&members[*value as usize]))
            }
            (Shape::Integer { bits: ..32, .. }, Value::Integer(value)) if is_part => {
                value.to_string()
            }
            _ => number(&ty, value),
        }
    }

    fn elements(&self, element: &Parameter, list: &Value) -> Vec<String> {
        list.parts().iter().map(|item| self.value(element, item, true)).collect()
    }

    /// The expression for an argument, after the statements that it needs.
    fn argument(
        &mut self,
        parameter: &Parameter,
        value: &Value,
        previous: Option<&String>,
        operation: &Operation,
    ) -> String {
        let ty = self.diff.modern(decayed(&parameter.ty));
        let written = self.value(parameter, value, false);
        let has_end = operation.parameters.iter().any(|own| own.shape == Shape::End);
        match &parameter.shape {
            _ if *value == Value::Null => written,
            Shape::Buffer(element) | Shape::Iterator(element) => {
                let vector = format!("std::vector<{}> @", self.diff.modern(decayed(&element.ty)));
                let items = self.elements(element, value).join(", ");
                let name = self.declare(&vector, &format!(" = {{{items}}}"));
                format!("{name}.{}()", if parameter.is_pointer() { "data" } else { "begin" })
            }
            Shape::End => {
                let start = previous.expect("an end follows a start");
                match start.rsplit_once('.') {
                    Some((name, _)) => format!("{start} + {name}.size()"),
                    None if start.ends_with(')') => start.clone(),
                    None => format!("std::end({start}) - 1"),
                }
            }
            Shape::CString if parameter.is_output() || has_end => {
                self.declare(&format!("{} @[]", pointee(&ty)), &format!(" = {written}"))
            }
            Shape::InputStream => self.declare("std::istringstream @", &format!("({written})")),
            Shape::OutputStream => self.declare("std::ostringstream @", ""),
            _ if parameter.is_output() => {
                self.declare(&format!("{ty} @"), &format!(" = {written}"))
            }
            _ => written,
        }
    }

    fn call(&self, operation: &Operation, passed: &[String]) -> String {
        let class = self.diff.modern(operation.made().unwrap_or_default());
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
        if let Holding::Through(index) = holding {
            self.statements.push(format!("{call};"));
            return format!("(**{})", passed[*index]);
        }
        let (name, class) = (self.variable(), self.diff.modern(class));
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

fn quoted(bytes: &[u8]) -> String {
    let character = |byte: &u8| match *byte {
        byte @ (b'"' | b'\\') => format!("\\{}", byte as char),
        b'\n' => "\\n".into(),
        byte @ b' '..=b'~' => (byte as char).to_string(),
        byte => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(character).collect::<String>())
}
