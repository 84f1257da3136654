//! Which function of the new revision each old one became, and how it changed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use crate::build::log::is_source;
use crate::code::{Code, Definition, DefinitionKind, Function, Kind, Word};
use crate::names::{self, replace_words};
use crate::{Side, Sides};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Same,
    /// The same but for the names of variables; holds the first old name and its new one.
    VariablesRenamed(String, String),
    /// The same but for its own name or scope, or that of a function or class that it uses.
    Renamed(String, String),
    /// Its text is the same, but not the meaning of this name in it.
    Uses(String),
    Edited,
    Added,
    Removed,
}

impl Status {
    pub fn may_behave_otherwise(&self) -> bool {
        matches!(self, Self::Uses(_) | Self::Edited | Self::Added | Self::Removed)
    }
}

pub struct Pair {
    /// Indices into each revision's functions.
    pub functions: Sides<Option<usize>>,
    pub status: Status,
}

pub struct Diff<'a> {
    pub code: Sides<&'a Code>,
    pub pairs: Vec<Pair>,
    /// New names by old, of classes, functions and variables that are not local.
    pub renames: BTreeMap<String, String>,
    variable_renames: BTreeSet<String>,
    pub renamed_classes: BTreeSet<String>,
    /// Definitions that mean something else now.
    pub redefined: Vec<Sides<Option<&'a Definition>>>,
}

/// Indices of things of each revision that have no counterpart yet.
type Unmatched = Sides<Vec<usize>>;

/// Matches those that have the same key, in order.
fn match_by<K: std::hash::Hash + Eq>(
    open: &mut Unmatched,
    key: impl Fn(Side, usize) -> K,
) -> Vec<(usize, usize)> {
    let mut waiting: HashMap<K, Vec<usize>> = HashMap::new();
    open.after
        .iter()
        .rev()
        .for_each(|&new| waiting.entry(key(Side::After, new)).or_default().push(new));
    let partner = |&old: &usize| Some((old, waiting.get_mut(&key(Side::Before, old))?.pop()?));
    let matched: Vec<_> = open.before.iter().filter_map(partner).collect();
    remove(open, &matched);
    matched
}

/// Matches each old one with the free new one that scores highest, if any scores.
fn match_best(
    open: &mut Unmatched,
    score: impl Fn(usize, usize) -> Option<usize>,
) -> Vec<(usize, usize)> {
    let mut matched: Vec<(usize, usize)> = Vec::new();
    for &old in &open.before {
        let free = open.after.iter().rev().filter(|&&new| matched.iter().all(|pair| pair.1 != new));
        let best = free.filter_map(|&new| Some((score(old, new)?, new))).max_by_key(|best| best.0);
        matched.extend(best.map(|(_, new)| (old, new)));
    }
    remove(open, &matched);
    matched
}

fn remove(open: &mut Unmatched, matched: &[(usize, usize)]) {
    let (old, new): (BTreeSet<_>, BTreeSet<_>) = matched.iter().copied().unzip();
    open.before.retain(|index| !old.contains(index));
    open.after.retain(|index| !new.contains(index));
}

impl<'a> Diff<'a> {
    pub fn new(code: Sides<&'a Code>) -> Self {
        let mut diff = Self {
            code,
            pairs: Vec::new(),
            renames: BTreeMap::new(),
            variable_renames: BTreeSet::new(),
            renamed_classes: BTreeSet::new(),
            redefined: Vec::new(),
        };
        diff.match_classes();
        diff.match_definitions();
        diff.match_functions();
        diff
    }

    /// `text` with the names of the new revision.
    pub fn modern(&self, text: &str) -> String {
        replace_words(text, |word| self.renames.get(word).map(String::as_str))
    }

    /// Some words of a function, in a form that renaming outside the function does not change.
    pub fn text(&self, function: &Function, words: &Range<usize>) -> String {
        let words = function.body.words[words.clone()].iter().map(|word| self.word(word));
        words.collect::<Vec<_>>().join(" ")
    }

    pub fn word<'w>(&'w self, word: &'w Word) -> &'w str {
        self.renames.get(&word.text).filter(|_| word.local.is_none()).unwrap_or(&word.text)
    }

    pub fn function(&self, pair: &Pair, side: Side) -> Option<&'a Function> {
        Some(&self.code[side].functions[pair.functions[side]?])
    }

    /// Whether the bodies are the same, where `may_differ` says which names can stand for others.
    fn alike(
        &self,
        old: &Function,
        new: &Function,
        may_differ: impl Fn(&str, &str) -> bool,
    ) -> bool {
        let same = |(old, new): (&Word, &Word)| match (old.local, new.local) {
            (None, None) => self.word(old) == self.word(new) || may_differ(&old.text, &new.text),
            (old, new) => old == new,
        };
        let (old, new) = (significant(old), significant(new));
        old.len() == new.len() && old.into_iter().zip(new).all(same)
    }

    fn match_classes(&mut self) {
        let Sides { before, after } = self.code;
        let members = |code: &'a Code, class: &'a str| {
            code.functions.iter().filter(move |f| f.declaration.scope == class)
        };
        let mut added: Vec<_> =
            after.classes.iter().filter(|(name, _)| !before.classes.contains_key(*name)).collect();
        for (old, class) in
            before.classes.iter().filter(|(name, _)| !after.classes.contains_key(*name))
        {
            let is_same = |new: &'a str| {
                let own = |from: &str, to: &str| {
                    from.trim_start_matches('~') == names::unqualified(old)
                        && to.trim_start_matches('~') == names::unqualified(new)
                };
                let (olds, news): (Vec<_>, Vec<_>) =
                    (members(before, old).collect(), members(after, new).collect());
                let same = |(a, b): (&&Function, &&Function)| {
                    let (from, to) = (&a.declaration.name, &b.declaration.name);
                    (from == to || own(from, to)) && self.alike(a, b, own)
                };
                olds.len() == news.len()
                    && olds.len() + class.fields.len() > 0
                    && olds.iter().zip(&news).all(same)
            };
            let found =
                added.iter().position(|(new, other)| other.fields == class.fields && is_same(new));
            if let Some((new, _)) =
                found.filter(|_| !before.is_fixture(old)).map(|index| added.remove(index))
            {
                self.rename(names::unqualified(old), names::unqualified(new));
                self.renamed_classes.insert(new.clone());
            }
        }
    }

    fn rename(&mut self, old: &str, new: &str) {
        if old != new {
            self.renames.insert(old.to_owned(), new.to_owned());
        }
    }

    fn match_definitions(&mut self) {
        let code = self.code;
        let all = |side: Side, index: usize| &code[side].definitions[index];
        let mut open = Sides::of(|side| (0..code[side].definitions.len()).collect());
        let name = |side, index| (self.modern(&all(side, index).scope), &all(side, index).name);
        let value = |side, index| self.modern(&all(side, index).words.join(" "));
        let mut matched =
            match_by(&mut open, |side, index| (name(side, index), value(side, index)));
        matched.extend(match_by(&mut open, |side, index| {
            (name(side, index), &all(side, index).excerpt.location.file)
        }));
        matched.extend(match_by(&mut open, name));
        let renamed = match_by(&mut open, |side, index| {
            let own = all(side, index);
            (own.kind, name(side, index).0, value(side, index), &own.excerpt.location.file)
        });
        for &(old, new) in &renamed {
            self.rename(&all(Side::Before, old).name, &all(Side::After, new).name);
            self.variable_renames.insert(all(Side::Before, old).name.clone());
        }
        // A macro that is added or removed changes each `#if` that names it.
        for side in Side::BOTH {
            let macros = open[side]
                .iter()
                .map(|&index| all(side, index))
                .filter(|d| d.kind == DefinitionKind::Macro);
            self.redefined
                .extend(macros.map(|own| Sides::of(|which| (which == side).then_some(own))));
        }
        let mut rest: Vec<_> = matched
            .into_iter()
            .map(|(old, new)| (all(Side::Before, old), all(Side::After, new)))
            .collect();
        loop {
            let differs = |(old, new): &(&Definition, &Definition)| {
                self.modern(&old.words.join(" ")) != self.modern(&new.words.join(" "))
                    || self.redefined_names().any(|changed| new.words.contains(&changed.name))
            };
            let (changed, same): (Vec<_>, Vec<_>) = rest.into_iter().partition(differs);
            if changed.is_empty() {
                break;
            }
            self.redefined.extend(
                changed.into_iter().map(|(old, new)| Sides { before: Some(old), after: Some(new) }),
            );
            rest = same;
        }
    }

    pub fn redefined_names(&self) -> impl Iterator<Item = &'a Definition> {
        self.redefined.iter().filter_map(|both| both.after.or(both.before))
    }

    fn match_functions(&mut self) {
        let code = self.code;
        let all = |side: Side, index: usize| &code[side].functions[index];
        let (old, new) = (|index| all(Side::Before, index), |index| all(Side::After, index));
        let mut open = Sides::of(|side| (0..code[side].functions.len()).collect());
        let id = |side, index| self.modern(&all(side, index).declaration.id());
        let file = |side, index| &all(side, index).location().file;
        let mut matched = match_by(&mut open, |side, index| {
            (id(side, index), file(side, index), &all(side, index).excerpt.text)
        });
        matched.extend(match_by(&mut open, |side, index| (id(side, index), file(side, index))));
        matched.extend(match_by(&mut open, id));
        matched.extend(match_best(&mut open, |a, b| {
            let name = |function: &Function| self.modern(&function.declaration.qualified());
            (name(old(a)) == name(new(b))).then(|| shared_words(old(a), new(b)))
        }));

        // A function may have a new name, which its callers use, and keep the old one as an alias.
        let callers = |name: &str| {
            let all = code.after.functions.iter();
            all.filter(|own| own.body.calls.iter().any(|call| call.name == name)).count()
        };
        let is_alias = |&mut (a, b): &mut (usize, usize)| {
            let [call] = &new(b).body.calls[..] else { return false };
            let mut added = open.after.iter().map(|&index| new(index));
            added.any(|own| {
                own.declaration.name == call.name && self.alike(old(a), own, |_, _| false)
            }) && callers(&new(b).declaration.name) == 0
                && callers(&call.name) > 1
        };
        for (a, b) in matched.extract_if(.., is_alias).collect::<Vec<_>>() {
            open.before.push(a);
            open.after.push(b);
        }

        // Functions that were renamed together may call each other.
        let names = Sides::of(|side| {
            open[side]
                .iter()
                .map(|&index| all(side, index).declaration.name.as_str())
                .collect::<BTreeSet<_>>()
        });
        let renamed = match_best(&mut open, |a, b| {
            let (from, to) = (&old(a).declaration, &new(b).declaration);
            let is_test = from.name == "TestBody" && to.name == "TestBody";
            let same_scope = self.modern(&from.scope) == self.modern(&to.scope);
            let fits = from.kind == to.kind
                && (same_scope || from.kind == Kind::Free || is_test)
                && self.modern(&from.parameters.join(",")) == self.modern(&to.parameters.join(","))
                && self.alike(old(a), new(b), |from, to| {
                    names.before.contains(from) && names.after.contains(to)
                });
            fits.then(|| usize::from(from.name == to.name) + usize::from(same_scope))
        });
        for &(a, b) in &renamed {
            self.rename(&old(a).declaration.name, &new(b).declaration.name);
        }

        let pair = |(a, b)| Pair {
            functions: Sides { before: Some(a), after: Some(b) },
            status: self.status(old(a), new(b)),
        };
        let mut pairs: Vec<_> = matched.into_iter().chain(renamed).map(pair).collect();
        for (side, status) in [(Side::Before, Status::Removed), (Side::After, Status::Added)] {
            let alone = |&index| Pair {
                functions: Sides::of(|own| (own == side).then_some(index)),
                status: status.clone(),
            };
            pairs.extend(open[side].iter().map(alone));
        }
        self.pairs = pairs;
    }

    fn status(&self, old: &Function, new: &Function) -> Status {
        let (from, to) = (&old.declaration, &new.declaration);
        let interface = |side: Side, function: &Function| {
            let own = &function.declaration;
            let defaults = self.code[side].defaults.get(&own.id()).map(|all| all.join(","));
            self.modern(&format!("{} {:?} {defaults:?}", own.result, own.parameters))
        };
        if interface(Side::Before, old) != interface(Side::After, new)
            || !self.alike(old, new, |_, _| false)
        {
            return Status::Edited;
        }
        if let Some(changed) = self.redefined_names().find(|changed| self.uses(new, changed)) {
            return Status::Uses(changed.name.clone());
        }
        if from.qualified() != to.qualified() && from.name != "TestBody" {
            return Status::Renamed(from.qualified(), to.qualified());
        }
        let pairs = significant(old)
            .into_iter()
            .zip(significant(new))
            .filter(|(old, new)| old.text != new.text);
        let is_variable =
            |word: &Word| word.local.is_some() || self.variable_renames.contains(&word.text);
        match pairs.min_by_key(|(old, _)| is_variable(old)) {
            Some((old, new)) if is_variable(old) => {
                Status::VariablesRenamed(old.text.clone(), new.text.clone())
            }
            Some((old, new)) => Status::Renamed(old.text.clone(), new.text.clone()),
            None => Status::Same,
        }
    }

    pub fn uses(&self, function: &Function, definition: &Definition) -> bool {
        let file = &definition.excerpt.location.file;
        let is_member = || self.code.after.is_a(&function.declaration.scope, &definition.scope);
        let words = &function.body.words;
        let names_it = |(index, word): (usize, &Word)| {
            let through_object =
                || index > 0 && matches!(words[index - 1].text.as_str(), "." | "->");
            word.text == definition.name
                && word.local.is_none()
                && match definition.kind {
                    DefinitionKind::Field => is_member() || through_object(),
                    // A variable of a source file is its own, unless a header declares it.
                    _ => {
                        !is_source(Path::new(file))
                            || *file == function.location().file
                            || self.is_shared(definition)
                    }
                }
        };
        words.iter().enumerate().any(names_it)
    }

    fn is_shared(&self, definition: &Definition) -> bool {
        let file = &definition.excerpt.location.file;
        let others =
            self.code.after.definitions.iter().filter(|other| other.excerpt.location.file != *file);
        !definition.excerpt.text.contains("static ")
            && others
                .filter(|other| other.name == definition.name)
                .all(|other| !is_source(Path::new(&other.excerpt.location.file)))
    }

    /// Marks the users of changed functions that left no trace, and so may have been compiled away.
    pub fn spread_from_untraced(&mut self, is_traced: impl Fn(usize) -> bool) {
        loop {
            let vanished =
                self.pairs.iter().enumerate().filter(|(index, pair)| {
                    pair.status.may_behave_otherwise() && !is_traced(*index)
                });
            let vanished = vanished
                .filter_map(|(_, pair)| self.function(pair, Side::After))
                .filter(|f| f.may_vanish);
            let vanished: BTreeSet<_> =
                vanished.map(|function| function.declaration.name.clone()).collect();
            let computed = self
                .code
                .after
                .definitions
                .iter()
                .filter(|d| d.words.iter().any(|word| vanished.contains(word)));
            let names: BTreeSet<_> =
                computed.map(|d| d.name.clone()).chain(vanished.iter().cloned()).collect();
            let user = |(index, pair): (usize, &Pair)| {
                let words = &self
                    .function(pair, Side::After)
                    .filter(|_| !pair.status.may_behave_otherwise())?
                    .body
                    .words;
                Some((
                    index,
                    words
                        .iter()
                        .find(|word| word.local.is_none() && names.contains(&word.text))?
                        .text
                        .clone(),
                ))
            };
            let users: Vec<_> = self.pairs.iter().enumerate().filter_map(user).collect();
            if users.is_empty() {
                break;
            }
            users
                .into_iter()
                .for_each(|(index, name)| self.pairs[index].status = Status::Uses(name));
        }
    }
}

/// A function's words, without those that only say how it is called.
fn significant(function: &Function) -> Vec<&Word> {
    function
        .body
        .words
        .iter()
        .filter(|word| !matches!(word.text.as_str(), "override" | "final"))
        .collect()
}

fn shared_words(old: &Function, new: &Function) -> usize {
    let texts = |function: &Function| {
        function.body.words.iter().map(|word| word.text.clone()).collect::<BTreeSet<_>>()
    };
    texts(old).intersection(&texts(new)).count()
}
