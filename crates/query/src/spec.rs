//! The specification file: a schema, screen inputs, and scenarios.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::Deserialize;
use sql::{Column, Dialect, Name, Schema, Type};
use toml::Spanned;

use crate::catalog::{Catalog, Input};
use crate::text::{self, Fault, Strings};

pub struct Spec {
    /// The path, as errors name it.
    pub file: String,
    pub schema_file: PathBuf,
    pub schema: Schema,
    pub inputs: Vec<Input>,
    pub scenarios: Vec<Scenario>,
}

pub struct Scenario {
    pub name: String,
    pub line: usize,
    pub given: Sql,
    pub when: Option<When>,
    pub expect: Vec<(String, Sql)>,
    /// What must follow if `given` holds.
    pub then: Option<Then<Sql>>,
    /// What must follow if it does not.
    pub otherwise: Option<Then<Sql>>,
}

/// An SQL expression, and the line of the file on which it starts.
#[derive(Clone, Debug)]
pub struct Sql {
    pub text: String,
    pub line: usize,
}

pub struct When {
    /// In capitals.
    pub method: &'static str,
    pub path: String,
    /// The inputs go as a JSON object, not as a form.
    pub json: bool,
    pub headers: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Then<S> {
    pub status: Option<u16>,
    /// Texts that the reply must hold, and must not. `{name}` is an expected value or an input.
    #[serde(default)]
    pub contains: Vec<String>,
    #[serde(default)]
    pub lacks: Vec<String>,
    /// A condition on the rows after the event.
    pub rows: Option<S>,
}

type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    schema: Text,
    dialect: Text,
    #[serde(default)]
    inputs: BTreeMap<String, Text>,
    scenario: Vec<WrittenScenario>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenScenario {
    name: Text,
    given: Text,
    when: Option<Spanned<WrittenWhen>>,
    #[serde(default)]
    expect: BTreeMap<String, Text>,
    then: Option<Then<Text>>,
    otherwise: Option<Then<Text>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenWhen {
    get: Option<String>,
    post: Option<String>,
    put: Option<String>,
    patch: Option<String>,
    delete: Option<String>,
    #[serde(default)]
    json: bool,
    #[serde(default)]
    headers: BTreeMap<String, String>,
}

struct Source<'a> {
    file: &'a str,
    text: &'a str,
}

impl Source<'_> {
    fn line(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    fn error<T>(&self, at: &Spanned<T>, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{}:{}: {cause}", self.file, self.line(at.span().start))
    }

    /// TOML drops a line break that follows the opening quotes.
    fn sql(&self, text: Text) -> Sql {
        let opening = self.text[text.span()].trim_start_matches(['"', '\'']);
        let line = self.line(text.span().start) + usize::from(opening.starts_with(['\r', '\n']));
        let text = text.into_inner().replace("\r\n", "\n");
        Sql { text: text.trim_end().trim_end_matches(';').to_owned(), line }
    }

    fn then(&self, Then { status, contains, lacks, rows }: Then<Text>) -> Then<Sql> {
        Then { status, contains, lacks, rows: rows.map(|rows| self.sql(rows)) }
    }

    fn when(&self, written: Spanned<WrittenWhen>) -> Result<When> {
        let unclear =
            self.error(&written, "`when` needs exactly one of get, post, put, patch and delete");
        let WrittenWhen { get, post, put, patch, delete, json, headers } = written.into_inner();
        let all =
            [("GET", get), ("POST", post), ("PUT", put), ("PATCH", patch), ("DELETE", delete)];
        let mut given = all.into_iter().filter_map(|(method, path)| Some((method, path?)));
        match (given.next(), given.next()) {
            (Some((method, path)), None) => Ok(When { method, path, json, headers }),
            _ => Err(unclear),
        }
    }

    fn scenario(&self, written: WrittenScenario, names: &mut BTreeSet<String>) -> Result<Scenario> {
        let name = written.name.get_ref();
        let is_folder = !name.trim().is_empty()
            && !name.starts_with('.')
            && name.len() <= 200
            && !["report.json", "report.html"].contains(&name.as_str());
        if !is_folder || name.contains(|c: char| c.is_control() || c == '/' || c == '\\') {
            return Err(self.error(
                &written.name,
                format!("the scenario's name {name:?} cannot be that of a folder"),
            ));
        }
        if !names.insert(name.to_lowercase()) {
            return Err(
                self.error(&written.name, format!("there is already a scenario named {name:?}"))
            );
        }
        Ok(Scenario {
            name: name.clone(),
            line: self.line(written.name.span().start),
            given: self.sql(written.given),
            when: written.when.map(|when| self.when(when)).transpose()?,
            expect: written.expect.into_iter().map(|(name, text)| (name, self.sql(text))).collect(),
            then: written.then.map(|then| self.then(then)),
            otherwise: written.otherwise.map(|then| self.then(then)),
        })
    }
}

impl Spec {
    pub fn read(path: &Path) -> Result<Self> {
        let (file, text) = (path.display().to_string(), sql::read::text(path)?);
        let source = Source { file: &file, text: &text };
        let written: Written = toml::from_str(&text).map_err(|error| {
            anyhow!(
                "{file}:{}: {}",
                source.line(error.span().map_or(0, |span| span.start)),
                error.message()
            )
        })?;
        let dialect: Dialect = written
            .dialect
            .get_ref()
            .parse()
            .map_err(|cause| source.error(&written.dialect, cause))?;
        let schema_path = path.parent().unwrap_or(Path::new("")).join(written.schema.get_ref());
        let definitions = sql::read::text(&schema_path)
            .map_err(|error| source.error(&written.schema, format!("{error:#}")))?;
        let schema = Schema::parse(&definitions, dialect, &schema_path.display().to_string())?;
        let typed = |(name, ty): (&String, &Text)| {
            input(&schema, name, ty.get_ref()).map_err(|cause| source.error(ty, cause))
        };
        let inputs = written.inputs.iter().map(typed).collect::<Result<_>>()?;
        let mut names = BTreeSet::new();
        let scenarios = written
            .scenario
            .into_iter()
            .map(|each| source.scenario(each, &mut names))
            .collect::<Result<_>>()?;
        Ok(Self { file, schema_file: schema_path, schema, inputs, scenarios })
    }

    pub(crate) fn catalog(&self) -> Catalog<'_> {
        let mut catalog = Catalog::new(&self.schema);
        catalog.set_inputs(&self.inputs);
        catalog
    }

    pub(crate) fn error(&self, sql: &Sql, fault: &Fault) -> anyhow::Error {
        anyhow!("{}:{}: {fault}", self.file, sql.line + fault.line - 1)
    }

    /// `sql` with a literal in place of each input, for an engine to evaluate.
    pub fn with_inputs(&self, sql: &Sql, values: &[sql::Value]) -> Result<String> {
        let tree = text::expression(self.schema.dialect, &sql.text, Strings::Kept)
            .map_err(|fault| self.error(sql, &fault))?;
        Ok(text::with_inputs(self.schema.dialect, tree, &self.inputs, values))
    }
}

/// An input of a named type, or like the column `table.column`.
fn input(schema: &Schema, name: &str, ty: &str) -> Result<Input, String> {
    let (dialect, name) = (schema.dialect, name.trim_start_matches(':'));
    let input = |column: &Column, like| Input {
        name: name.into(),
        ty: column.ty.clone(),
        like,
        is_declared: true,
    };
    let Ok(sqlparser::ast::Expr::CompoundIdentifier(path)) =
        text::expression(dialect, ty, Strings::Read)
    else {
        let mut all = schema.tables.iter().flat_map(|table| &table.columns);
        let like = all.find(|column| column.declared.eq_ignore_ascii_case(ty));
        let column =
            like.map_or_else(|| Column::of_type(name, ty, dialect), |like| Ok(like.clone()))?;
        let is_known = like.is_some()
            || !matches!(column.ty, Type::Other { .. })
            || sql::Plausible::new("", &column, 0).capacity() > 0;
        let is_word = dialect != Dialect::Sqlite || like.is_some() || crate::column::is_type(ty);
        return if is_known && is_word {
            Ok(input(&column, None))
        } else {
            Err(format!("`{ty}` is neither a type nor table.column"))
        };
    };
    let (column, table) = path.split_last().expect("a compound name has parts");
    let table = Name::of(dialect, &table.to_vec().into());
    let id = schema.table_named(&table).ok_or_else(|| format!("there is no table {table}"))?;
    let column = schema.column(id, column).ok_or_else(|| format!("there is no column {ty}"))?;
    Ok(input(&schema.tables[id].columns[column], Some((id, column))))
}
