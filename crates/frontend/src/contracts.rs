//! The user's C expressions, compiled as functions at the end of the subject file.

use std::fmt::Write;

use clang::sys::{CXCursor_FunctionDecl, CXType_Void};
use clang::{Cursor, TranslationUnit};
use ir::{Contract, Program, Provenance};

use crate::{Claim, Error, Stated};

pub const PREFIX: &str = "casewright_stated_";

/// The text that is added to the subject file.
#[derive(Default)]
pub struct Appendix<'a> {
    pub text: String,
    /// Each expression in it, with the offset of its function.
    entries: Vec<(usize, &'a Stated)>,
}

fn failure(stated: &Stated, cause: String) -> Error {
    Error::Contract {
        function: stated.function.clone(),
        expression: stated.expression.clone(),
        cause,
    }
}

fn declare(ty: clang::Type, name: &str) -> String {
    // Only a parameter's brackets may have qualifiers in them, so an array is declared by its element.
    let array = [ty, ty.canonical()].into_iter().find(|ty| ty.element().size().is_some());
    match array {
        Some(array) if ty.spelling().contains('[') => {
            format!("__typeof__({}) *{name}", array.element().spelling())
        }
        _ => format!("__typeof__({}) {name}", ty.spelling()),
    }
}

impl<'a> Appendix<'a> {
    pub fn new(unit: &TranslationUnit, all: &'a [Stated]) -> Result<Self, Error> {
        let mut functions = unit.cursor().children();
        functions.retain(|cursor| cursor.kind() == CXCursor_FunctionDecl && cursor.is_definition());
        let mut appendix = Self::default();
        appendix.text += "\n\n#pragma clang diagnostic error \"-Wimplicit-function-declaration\"\n";
        for stated in all {
            if let Some(&function) =
                functions.iter().find(|cursor| cursor.spelling() == stated.function)
            {
                appendix.add(function, stated)?;
            }
        }
        Ok(appendix)
    }

    fn add(&mut self, function: Cursor, stated: &'a Stated) -> Result<(), Error> {
        let declared = function.arguments();
        let mut parameters: Vec<_> =
            declared.iter().map(|cursor| declare(cursor.ty(), &cursor.spelling())).collect();
        let result = function.ty().result();
        let returned = match &stated.claim {
            Claim::Length { parameter }
                if declared.iter().all(|cursor| cursor.spelling() != *parameter) =>
            {
                return Err(failure(stated, format!("it has no parameter `{parameter}`")));
            }
            Claim::Length { .. } => "long long",
            Claim::Postcondition { .. } if result.canonical().kind() != CXType_Void => {
                let is_taken = declared.iter().any(|cursor| cursor.spelling() == "result");
                parameters.push(declare(result, if is_taken { "return_value" } else { "result" }));
                "_Bool"
            }
            _ => "_Bool",
        };
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let (number, expression) = (self.entries.len(), &stated.expression);
        self.entries.push((self.text.len(), stated));
        _ = writeln!(
            self.text,
            "static {returned} {PREFIX}{number}({parameters}) {{ return (\n{expression}\n); }}"
        );
        Ok(())
    }

    /// The error for a diagnostic at `offset` into the appendix.
    pub fn blame(&self, offset: usize, message: String) -> Option<Error> {
        self.entries
            .iter()
            .rfind(|(start, _)| *start <= offset)
            .map(|(_, stated)| failure(stated, message))
    }

    /// Ties each compiled expression to the function that it is about.
    pub fn attach(&self, program: &mut Program) {
        for (number, (_, stated)) in self.entries.iter().enumerate() {
            let find = |name: &str| {
                let mut found =
                    program.functions.entries().filter(|(_, function)| function.name == name);
                found
                    .find(|(_, function)| function.provenance != Provenance::Library)
                    .map(|(id, _)| id)
            };
            let (Some(check), Some(subject)) =
                (find(&format!("{PREFIX}{number}")), find(&stated.function))
            else {
                continue;
            };
            let (subject, text) = (&mut program.functions[subject], stated.expression.clone());
            match &stated.claim {
                Claim::Precondition => {
                    subject.preconditions.push(Contract { text, requirement: None, check })
                }
                Claim::Postcondition { requirement } => {
                    subject.postconditions.push(Contract {
                        text,
                        requirement: requirement.clone(),
                        check,
                    });
                }
                Claim::Length { parameter } => {
                    let named = subject
                        .parameters
                        .iter_mut()
                        .filter(|declared| declared.name == *parameter);
                    named.for_each(|declared| declared.stated_length = Some(check));
                }
            }
        }
    }
}
