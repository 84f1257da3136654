//! The C++ text of a driver.

use std::collections::BTreeSet;
use std::path::Path;

use super::menu::{Form, Holding, Menu, Operation};
use super::shape::{Parameter, Shape};
use crate::Side;
use crate::names::decayed;
use crate::study::Study;

/// The file name that generated lines claim, so that an error says which line to leave out.
pub const GENERATED: &str = "casewright-generated";

/// It converts to a pointer to a function, and to a `std::function`.
const CALLBACK: &str = "[](auto x) -> decltype(x) { return casewright::callback(x); }";

pub struct Writer<'a> {
    pub study: &'a Study<'a>,
    pub menu: &'a Menu,
    pub side: Side,
}

impl Writer<'_> {
    /// Line N + 1 of the generated part is operation N; the classes' members follow.
    pub fn generated(&self, omitted: &BTreeSet<usize>) -> String {
        let operations = &self.menu.operations;
        let mut text = String::from("namespace casewright {\n");
        for (index, (class, members)) in self.menu.members.iter().enumerate() {
            let line = operations.len() + index;
            let show = |member: &crate::Sides<String>| {
                format!("(value.{}, Shown{{\".{}\", depth}}); ", member[self.side], member.after)
            };
            if !omitted.contains(&line) {
                text += &format!(
                    "#line {} \"{GENERATED}\"\ntemplate <> struct Members<::{}> {{ template <class U> static void show(const U& value, int depth) {{ {}}} }};\n",
                    line + 1,
                    self.ty(class),
                    members.iter().map(show).collect::<String>()
                );
            }
        }
        text += &format!("}}\n#line 1 \"{GENERATED}\"\n");
        for (index, operation) in operations.iter().enumerate() {
            let body =
                if omitted.contains(&index) { String::new() } else { self.operation(operation) };
            text += &format!("static void casewright_{index}() {{ {body} }}\n");
        }
        let all: String =
            (0..operations.len()).map(|index| format!("casewright_{index}, ")).collect();
        text + &format!(
            "#line 1 \"driver\"\nvoid (*const casewright::operations[])() = {{{all}}};\n"
        )
    }

    fn ty(&self, spelled: &str) -> String {
        if self.side == Side::After { self.study.diff.modern(spelled) } else { spelled.to_owned() }
    }

    /// A statement that makes argument `index`, and the expression that passes it.
    fn argument(&self, index: usize, parameter: &Parameter) -> (String, String) {
        let (name, ty) = (format!("_{index}"), self.ty(decayed(&parameter.ty)));
        let buffer = |element: &str, extra| {
            format!("casewright::Buffer<{element}> b{name}({index}, {extra});")
        };
        let declaration = match &parameter.shape {
            Shape::CString => format!("{} {ty} {name} = b{name}.data;", buffer("char", 1)),
            Shape::String => {
                format!("{} {ty} {name}(b{name}.data, b{name}.length);", buffer("char", 1))
            }
            Shape::List(element, _) => {
                format!("{} {ty} {name}(b{name}.begin(), b{name}.end());", buffer(element, 0))
            }
            Shape::Buffer(element, _) => {
                format!("{} {ty} {name} = b{name}.data;", buffer(element, 0))
            }
            Shape::Object(class) => {
                format!("auto& {name} = casewright::object<{}>({index});", self.ty(class))
            }
            Shape::Function => return (String::new(), CALLBACK.into()),
            _ => format!("auto {name} = casewright::number<{ty}>({index});"),
        };
        let passed = match parameter.shape {
            Shape::Object(_) if parameter.is_pointer() => format!("&{name}"),
            _ if parameter.ty.ends_with("&&") => format!("static_cast<{ty}&&>({name})"),
            _ => name,
        };
        (declaration, passed)
    }

    fn operation(&self, operation: &Operation) -> String {
        let arguments =
            operation.parameters.iter().enumerate().map(|(index, own)| self.argument(index, own));
        let (declarations, mut passed): (String, Vec<_>) = arguments.unzip();
        if let Some(getter) = &operation.feeds_back {
            passed[1] = format!("_0.{}()", getter[self.side]);
        }
        let class = operation.makes.as_ref().map(|(class, _)| self.ty(class)).unwrap_or_default();
        let call = match &operation.form {
            Form::Constructor => format!("new {class}({})", passed.join(", ")),
            Form::Aggregate => format!("new {class}{{{}}}", passed.join(", ")),
            Form::Function(name) => format!("{}({})", name[self.side], passed.join(", ")),
            Form::Method(name) => format!("_0.{}({})", name[self.side], passed[1..].join(", ")),
            Form::Destructor => "delete &_0".into(),
        };
        let show = |expression: &str, name: &str| {
            format!("({expression}, casewright::Shown{{\"{name}\"}});")
        };
        let action = match (&operation.form, &operation.makes) {
            (Form::Function(_), Some((_, holding))) => {
                let (made, object) = match holding {
                    Holding::Value => (format!("*new auto({call})"), "&made"),
                    Holding::Reference => (call, "&made"),
                    Holding::Pointer => (format!("*new auto({call})"), "made ? &*made : nullptr"),
                };
                format!("auto& made = {made}; casewright_keep({object}); {}", show("made", "$"))
            }
            (_, Some(_)) => format!("casewright_keep({call});"),
            (_, None) => show(&call, "$"),
        };
        // A method can also change a public field, or an object that it is given.
        let outputs =
            operation.parameters.iter().enumerate().filter_map(|(index, own)| match &own.shape {
                Shape::Buffer(..) if own.is_output() => {
                    Some(show(&format!("b_{index}"), &format!("@{index}")))
                }
                _ if own.is_output() => Some(show(&format!("_{index}"), &format!("@{index}"))),
                Shape::Object(class) if operation.form != Form::Destructor => {
                    let fields = self
                        .menu
                        .members
                        .get(class)?
                        .iter()
                        .filter(|member| !member.after.ends_with(')'));
                    Some(
                        fields
                            .map(|field| {
                                show(
                                    &format!("_{index}.{}", field[self.side]),
                                    &format!("@{index}.{}", field.after),
                                )
                            })
                            .collect(),
                    )
                }
                _ => None,
            });
        format!("{declarations} {action} {}", outputs.collect::<String>())
    }

    /// What a driver takes from the file of tests: all but the tests, or else only its directives,
    /// which spares the compiler GoogleTest's headers. Each line keeps its number.
    pub fn preamble(&self, text: &str, path: &Path, file: &str, whole: bool) -> String {
        let functions = self.study.code(self.side).functions.iter();
        let tests: Vec<_> = functions
            .filter(|f| f.declaration.name == "TestBody" && f.location().file == file)
            .collect();
        let (mut continues, mut registers) = (false, false);
        let mut kept = format!("#line 1 {:?}\n", path.to_string_lossy());
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let trimmed = line.trim();
            let is_directive = continues || trimmed.starts_with('#');
            registers |= !is_directive
                && (trimmed.starts_with("INSTANTIATE_") || trimmed.starts_with("REGISTER_TYPED_"));
            let is_test = registers
                || tests.iter().any(|test| (test.span.start.0..=test.span.end.0).contains(&number));
            let is_framework = trimmed.contains("gtest/") || trimmed.contains("gmock/");
            if if is_directive { whole || !is_framework } else { whole && !is_test } {
                kept += line;
            }
            kept.push('\n');
            continues = is_directive && trimmed.ends_with('\\');
            registers &=
                !trimmed.split("//").next().is_some_and(|code| code.trim_end().ends_with(';'));
        }
        kept
    }
}
