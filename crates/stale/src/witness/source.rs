//! The C++ text of a driver.

use std::collections::BTreeSet;
use std::path::Path;

use super::callback::lambda;
use super::menu::{Form, Holding, Menu, Operation};
use super::shape::{Parameter, Passing, Shape};
use crate::Side;
use crate::names::{decayed, pointee};
use crate::study::Study;

/// The file name that generated lines claim, so that an error says which line to leave out.
pub const GENERATED: &str = "casewright-generated";

/// A statement that shows the value of `expression`, if it has one, under `name`.
fn show(expression: &str, name: &str) -> String {
    format!("({expression}, casewright::Shown{{\"{name}\"}});")
}

pub struct Writer<'a> {
    pub study: &'a Study<'a>,
    pub menu: &'a Menu,
    pub side: Side,
}

impl Writer<'_> {
    /// Line N + 1 of the generated part is operation N; the classes' members and the enums follow.
    pub fn generated(&self, omitted: &BTreeSet<usize>) -> String {
        let operations = &self.menu.operations;
        let is_stream =
            |own: &Parameter| matches!(own.shape, Shape::InputStream | Shape::OutputStream);
        let has_streams = operations.iter().flat_map(|own| &own.parameters).any(is_stream);
        let mut text = String::from(if has_streams { "#include <sstream>\n" } else { "" });
        text += "namespace casewright {\n";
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
        let first = operations.len() + self.menu.members.len();
        for (line, (ty, all)) in
            (first..).zip(&self.menu.enums).filter(|(line, _)| !omitted.contains(line))
        {
            let name = |own: &String| {
                let whole = format!("{ty}::{own}");
                format!(
                    "value == ::{} ? \"{}\" : ",
                    self.ty(&whole),
                    self.study.diff.modern(&whole)
                )
            };
            text += &format!(
                "#line {} \"{GENERATED}\"\ntemplate <> struct Enumerators<::{1}> {{ static const char* name(::{1} value) {{ return {2}nullptr; }} }};\n",
                line + 1,
                self.ty(ty),
                all.iter().map(name).collect::<String>()
            );
        }
        text += &format!("}}\n#line 1 \"{GENERATED}\"\n");
        for (index, operation) in operations.iter().enumerate() {
            let (fake, body) = match omitted.contains(&index) {
                true => Default::default(),
                false => (
                    self.ty(operation.fake.as_deref().unwrap_or_default()),
                    self.operation(operation),
                ),
            };
            text += &format!("{fake} static void casewright_{index}() {{ {body} }}\n");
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

    /// An expression that takes the next value from the plan.
    fn value(&self, parameter: &Parameter) -> String {
        let ty = self.ty(decayed(&parameter.ty));
        match &parameter.shape {
            Shape::CString => {
                format!("static_cast<{ty}>(casewright::text<{}>().data)", pointee(&ty))
            }
            Shape::String => format!("casewright::string<{ty}>()"),
            Shape::List(element) => self.list(&ty, element),
            Shape::Tuple(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.value(part)).collect();
                format!("{}{{{}}}", if ty.ends_with(']') { "" } else { &ty }, parts.join(", "))
            }
            Shape::Optional(inner) => {
                format!("(casewright_next() ? {ty}({}) : {ty}())", self.value(inner))
            }
            Shape::Object(class, passing) => {
                let object =
                    |taken: bool| format!("casewright::object<{}>({taken})", self.ty(class));
                match passing {
                    Passing::Itself => object(false),
                    Passing::Pointer => format!("&{}", object(false)),
                    Passing::Shared => format!("{ty}(&{}, [](auto*) {{}})", object(false)),
                    Passing::Unique => format!("{ty}(&{})", object(true)),
                }
            }
            Shape::Enum(members) => {
                let all = members.iter().map(|own| format!("{ty}::{}", self.ty(own)));
                format!("casewright::one_of<{ty}>({})", all.collect::<Vec<_>>().join(", "))
            }
            Shape::Null => "nullptr".into(),
            Shape::InputStream => "std::istringstream(casewright::string<std::string>())".into(),
            Shape::OutputStream => "std::ostringstream()".into(),
            Shape::Function(signature) => self.ty(&lambda(signature.as_ref(), true)),
            _ => format!("casewright::number<{ty}>()"),
        }
    }

    fn list(&self, ty: &str, element: &Parameter) -> String {
        format!("casewright::list<{ty}>([] {{ return {}; }})", self.value(element))
    }

    /// Statements that make argument `index`, and the expression that passes it. What an argument
    /// points into is `b_INDEX`, and is never freed, since the callee may keep it.
    fn argument(&self, index: usize, parameter: &Parameter) -> (String, String) {
        let (name, ty) = (format!("_{index}"), self.ty(decayed(&parameter.ty)));
        let within = |whole: String| {
            format!("auto& b{name} = *new auto({whole}); {ty} {name} = b{name}.begin();")
        };
        let declaration = match &parameter.shape {
            Shape::CString => within(format!("casewright::text<{}>()", pointee(&ty))),
            Shape::Buffer(element) => {
                let (own, value) = (self.ty(decayed(&element.ty)), self.value(element));
                within(format!("casewright::Buffer<{own}>([] {{ return {value}; }})"))
            }
            Shape::Iterator(element) => {
                within(self.list(&format!("std::vector<{}>", self.ty(&element.ty)), element))
            }
            Shape::End => format!("{ty} {name} = b_{}.end();", index - 1),
            Shape::Object(class, Passing::Itself | Passing::Pointer) => {
                format!("auto& {name} = casewright::object<{}>(false);", self.ty(class))
            }
            Shape::Function(_) => return (String::new(), self.value(parameter)),
            Shape::Tuple(parts) if ty.ends_with(']') => {
                let (element, length) = (&parts[0].ty, parts.len());
                let all = (0..length).map(|at| format!("{name}[{at}]")).collect::<Vec<_>>();
                let declaration =
                    format!("{element} {name}[{length}] = {};", self.value(parameter));
                return (declaration, format!("{{{}}}", all.join(", ")));
            }
            _ if parameter.ty.ends_with('&') => {
                format!("auto& {name} = *new auto({});", self.value(parameter))
            }
            _ => format!("auto {name} = {};", self.value(parameter)),
        };
        let is_shared = matches!(parameter.shape, Shape::Object(_, Passing::Itself));
        let passed = match parameter.shape {
            Shape::Object(_, Passing::Pointer) => format!("&{name}"),
            _ if parameter.ty.ends_with("&&") || !parameter.ty.ends_with('&') && !is_shared => {
                format!("std::move({name})")
            }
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
        let class = self.ty(operation.made().unwrap_or_default());
        let call = match &operation.form {
            Form::Constructor => format!("new {class}({})", passed.join(", ")),
            Form::Aggregate => format!("new {class}{{{}}}", passed.join(", ")),
            Form::Function(name) => format!("{}({})", name[self.side], passed.join(", ")),
            Form::Method(name) => format!("_0.{}({})", name[self.side], passed[1..].join(", ")),
            Form::Destructor => "delete &_0".into(),
        };
        let keep = |made: &str, object: &str| {
            format!("auto& made = {made}; casewright_keep({object}); {}", show("made", "$"))
        };
        let copy = format!("*new auto({call})");
        let action = match (&operation.form, &operation.makes, operation.points_into) {
            (Form::Function(_), Some((_, holding)), _) => match holding {
                Holding::Value => keep(&copy, "&made"),
                Holding::Reference => keep(&call, "&made"),
                Holding::Pointer => keep(&copy, "made ? &*made : nullptr"),
                Holding::Through(index) => {
                    format!("{} casewright_keep(*_{index});", show(&call, "$"))
                }
            },
            (_, Some(_), _) => format!("casewright_keep({call});"),
            (.., Some(index)) => {
                show(&format!("{call} - _{index}"), &format!("$ - @{index}.begin()"))
            }
            _ => show(&call, "$"),
        };
        let is_alive = operation.form != Form::Destructor && operation.form != Form::Aggregate;
        let outputs = operation.parameters.iter().enumerate().filter(|_| is_alive);
        let outputs: String = outputs.map(|(index, own)| self.output(index, own)).collect();
        format!("{declarations} {action} {outputs}")
    }

    /// Statements that show what a call has done to argument `index`.
    fn output(&self, index: usize, parameter: &Parameter) -> String {
        let part =
            |own: &str, shown: &str| show(&format!("_{index}{own}"), &format!("@{index}{shown}"));
        match &parameter.shape {
            Shape::Object(class, Passing::Itself | Passing::Pointer) if parameter.is_mutable() => {
                let members = self.menu.members.get(class).into_iter().flatten();
                let fields = members.filter(|member| !member.after.ends_with(')'));
                fields
                    .map(|own| part(&format!(".{}", own[self.side]), &format!(".{}", own.after)))
                    .collect()
            }
            _ if !parameter.is_output() => String::new(),
            Shape::Buffer(_) | Shape::Iterator(_) => {
                show(&format!("b_{index}"), &format!("@{index}"))
            }
            Shape::OutputStream => part(".str()", ".str()"),
            _ => part("", ""),
        }
    }

    /// What a driver takes from the file of tests: all but the tests, or else only its directives,
    /// which spares the compiler GoogleTest's headers. Each line keeps its number.
    pub fn preamble(&self, text: &str, path: &Path, file: &str, whole: bool) -> String {
        let functions = self.study.code(self.side).functions.iter();
        let in_tests: BTreeSet<_> = functions
            .filter(|f| f.declaration.name == "TestBody" && f.location().file == file)
            .flat_map(|test| test.span.start.0..=test.span.end.0)
            .collect();
        let (mut continues, mut registers) = (false, false);
        let mut kept = format!("#line 1 {:?}\n", path.to_string_lossy());
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let trimmed = line.trim();
            let is_directive = continues || trimmed.starts_with('#');
            registers |= !is_directive
                && (trimmed.starts_with("INSTANTIATE_") || trimmed.starts_with("REGISTER_TYPED_"));
            let is_test = registers || in_tests.contains(&number);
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
