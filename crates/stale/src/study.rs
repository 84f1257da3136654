//! The two revisions' code and traces, joined: each function has one number in all of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::code::{Code, Function, Kind, is_assertion};
use crate::diff::{Diff, Status};
use crate::names::{self, Name};
use crate::run::symbols::{Point, Symbol};
use crate::run::{Instance, Suite};
use crate::{Location, Side, Sides};

/// A function in either revision or both.
pub struct Entity<'a> {
    pub status: Status,
    /// Neither is known for a function in a file that was not read, and so has not changed.
    pub functions: Sides<Option<&'a Function>>,
    /// Without template arguments. This and the next two are the newest that it has.
    pub scope: String,
    pub name: String,
    pub signature: String,
    locations: Sides<Option<Location>>,
    /// It is a test, or a part of a fixture, or holds assertions.
    pub is_harness: bool,
}

pub struct Study<'a> {
    pub diff: Diff<'a>,
    pub suites: Sides<&'a Suite>,
    /// The first are those of the diff's pairs, in their order.
    pub entities: Vec<Entity<'a>>,
    /// For each symbol of a suite.
    pub symbols: Sides<Vec<(usize, Name)>>,
    /// For each function of the code.
    of_function: Sides<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrow {
    pub caller: Option<usize>,
    pub site: Option<Point>,
    pub callee: usize,
}

/// What one instance of a test ran, by entity.
#[derive(Default)]
pub struct Path<'a> {
    pub ran: BTreeSet<usize>,
    pub arrows: BTreeSet<Arrow>,
    /// For each instantiation or lambda of the entity: whether it is a lambda, and its blocks.
    blocks: BTreeMap<usize, Vec<(bool, Blocks<'a>)>>,
}

type Blocks<'a> = &'a [(Point, u64)];

/// An instance that is in both revisions.
pub struct Case<'a> {
    pub instances: Sides<&'a Instance>,
    pub paths: Sides<Path<'a>>,
    /// The changed functions that it ran in either, those of the harness last.
    pub changed: Vec<usize>,
}

impl<'a> Entity<'a> {
    pub fn location(&self, side: Side) -> &Location {
        let any = self.locations[side]
            .as_ref()
            .or(self.locations.after.as_ref())
            .or(self.locations.before.as_ref());
        any.expect("an entity is in some revision")
    }

    pub fn both(&self) -> Option<Sides<&'a Function>> {
        Some(Sides { before: self.functions.before?, after: self.functions.after? })
    }

    pub fn function(&self) -> Option<&'a Function> {
        self.functions.after.or(self.functions.before)
    }

    pub fn qualified(&self) -> String {
        names::qualified(&self.scope, &self.name)
    }

    /// It constructs or destroys.
    pub fn is_special(&self) -> bool {
        self.name.starts_with('~') || self.name == names::unqualified(&self.scope)
    }

    /// It is in the class that a test's macro declares, but is not the test.
    pub fn is_glue(&self) -> bool {
        self.scope.ends_with("_Test") && self.name != "TestBody"
    }

    /// How evidence speaks of it. All tests have the same name, so that they share a cause.
    pub fn title(&self) -> String {
        if self.name == "TestBody" { "the test".into() } else { self.qualified() }
    }
}

impl<'a> Study<'a> {
    pub fn new(code: Sides<&'a Code>, suites: Sides<&'a Suite>) -> Self {
        let mut diff = Diff::new(code);
        let of_function = Sides::of(|side| {
            let mut numbers = vec![0; code[side].functions.len()];
            let own = diff
                .pairs
                .iter()
                .enumerate()
                .filter_map(|(number, pair)| Some((number, pair.functions[side]?)));
            own.for_each(|(number, function)| numbers[function] = number);
            numbers
        });
        let (mut unread, mut numbers) = (Vec::new(), HashMap::new());
        let symbols = Sides::of(|side| {
            let names: Vec<_> =
                suites[side].symbols.iter().map(|symbol| Name::parse(&symbol.name)).collect();
            let all = || suites[side].symbols.iter().zip(&names);
            let test_files: BTreeSet<_> = all()
                .filter(|(_, name)| name.name == "TestBody")
                .map(|(symbol, _)| &symbol.file)
                .collect();
            let mut number = |symbol: &Symbol, name: &Name| {
                if let Some(function) = code[side].function_of(symbol, name) {
                    return of_function[side][function];
                }
                let scope = diff.modern(&names::without_arguments(&name.scope));
                let own = diff.modern(&name.name);
                // A file that was not read has not changed; in others this is an implicit member.
                let key = (scope.clone(), own.clone(), diff.modern(&name.parameters.join(", ")));
                *numbers.entry(key).or_insert_with_key(|(_, _, parameters)| {
                    unread.push(Entity {
                        status: Status::Same,
                        functions: Sides::default(),
                        signature: format!("{}({parameters})", names::qualified(&scope, &own)),
                        is_harness: test_files.contains(&symbol.file)
                            && (code[side].is_fixture(&scope)
                                || !code[side].classes.contains_key(&scope)),
                        scope,
                        name: own,
                        locations: Sides::of(|_| {
                            Some(Location { file: symbol.file.clone(), line: symbol.line })
                        }),
                    });
                    diff.pairs.len() + unread.len() - 1
                })
            };
            let named = |(symbol, name): (&Symbol, &Name)| {
                let mut whole = name.clone();
                // The symbol of a C function does not hold its parameters.
                if let Some(own) =
                    code[side].function_of(symbol, name).filter(|_| symbol.name == name.name)
                {
                    whole.parameters.clone_from(&code[side].functions[own].declaration.parameters);
                }
                (number(symbol, name), whole)
            };
            all().map(named).collect::<Vec<_>>()
        });
        let traced: BTreeSet<_> =
            symbols.before.iter().chain(&symbols.after).map(|(number, _)| *number).collect();
        diff.spread_from_untraced(|pair| traced.contains(&pair));
        let read = diff.pairs.iter().map(|pair| {
            let functions = Sides::of(|side| diff.function(pair, side));
            let side = if functions.after.is_some() { Side::After } else { Side::Before };
            let function = functions[side].expect("a pair has a function");
            let own = &function.declaration;
            Entity {
                status: pair.status.clone(),
                functions,
                scope: own.scope.clone(),
                name: own.name.clone(),
                signature: own.signature(),
                locations: Sides::of(|side| {
                    functions[side].map(|function| function.location().clone())
                }),
                is_harness: own.name == "TestBody"
                    || code[side].is_fixture(&own.scope)
                    || function.body.words.iter().any(|word| is_assertion(&word.text)),
            }
        });
        let entities = read.chain(unread).collect();
        Self { diff, suites, entities, symbols, of_function }
    }

    pub fn code(&self, side: Side) -> &'a Code {
        self.diff.code[side]
    }

    pub fn entity_of(&self, side: Side, function: usize) -> usize {
        self.of_function[side][function]
    }

    pub fn path(&self, side: Side, instance: &'a Instance) -> Path<'a> {
        let entity = |symbol: usize| self.symbols[side][symbol].0;
        let mut path = Path::default();
        let mut early = Vec::new();
        for edge in &instance.trace.edges {
            let arrow = Arrow {
                caller: edge.caller.map(entity),
                site: edge.site,
                callee: entity(edge.callee),
            };
            if edge.at_start {
                early.push(arrow);
            } else {
                path.arrows.insert(arrow);
            }
        }
        path.ran = path.arrows.iter().map(|arrow| arrow.callee).collect();
        // A global object is built for every test, but matters only to those that use its class.
        let used: BTreeSet<_> =
            path.ran.iter().map(|&own| self.entities[own].scope.as_str()).collect();
        let mut building = BTreeSet::new();
        loop {
            let matters = |arrow: &Arrow| {
                let callee = &self.entities[arrow.callee];
                callee.is_special() && used.contains(callee.scope.as_str())
                    || arrow.caller.is_some_and(|caller| building.contains(&caller))
            };
            let (found, rest): (Vec<_>, Vec<_>) = early.into_iter().partition(matters);
            if found.is_empty() {
                break;
            }
            building.extend(found.iter().map(|arrow| arrow.callee));
            path.arrows.extend(found);
            early = rest;
        }
        path.ran.extend(building);
        for (&symbol, blocks) in &instance.trace.blocks {
            let (own, name) = &self.symbols[side][symbol];
            path.blocks.entry(*own).or_default().push((name.is_local(), blocks));
        }
        path
    }

    pub fn case(&self, instances: Sides<&'a Instance>) -> Case<'a> {
        let paths = Sides::of(|side| self.path(side, instances[side]));
        let counts = |&number: &usize| {
            let entity = &self.entities[number];
            // Building a member of a new class changes nothing until that member is used.
            let is_new_class = entity.status == Status::Added
                && !self.code(Side::Before).classes.contains_key(&entity.scope);
            entity.status != Status::Same && !(entity.is_special() && is_new_class)
        };
        let mut changed: Vec<_> =
            paths.before.ran.union(&paths.after.ran).copied().filter(counts).collect();
        changed.sort_by_key(|&number| {
            (self.entities[number].is_harness, self.entities[number].is_special())
        });
        Case { instances, paths, changed }
    }

    /// The `TestBody` that a path ran.
    pub fn body_of(&self, path: &Path) -> Option<&Entity<'a>> {
        path.ran
            .iter()
            .map(|&number| &self.entities[number])
            .find(|entity| entity.name == "TestBody")
    }

    /// Each instance of the new revision, with what it was in the old one.
    pub fn instances(&self) -> Vec<(Option<&'a Instance>, &'a Instance)> {
        // A renamed test is known by its body.
        let key = |side: Side, instance: &Instance| {
            let mut callees =
                instance.trace.edges.iter().map(|edge| &self.symbols[side][edge.callee]);
            let body = callees.find(|(_, name)| name.name == "TestBody")?.0;
            Some((
                body,
                instance
                    .name
                    .split('/')
                    .skip(1)
                    .filter(|part| !part.contains('.'))
                    .collect::<String>(),
            ))
        };
        let old = || self.suites.before.instances.iter();
        let exactly: HashMap<_, _> = old().map(|old| ((&old.program, &old.name), old)).collect();
        let by_name: HashMap<_, _> = old().map(|old| (&old.name, old)).collect();
        let by_body: HashMap<_, _> =
            old().filter_map(|old| Some((key(Side::Before, old)?, old))).collect();
        let find = |new: &Instance| {
            let named = exactly.get(&(&new.program, &new.name)).or(by_name.get(&new.name));
            named.or_else(|| by_body.get(&key(Side::After, new)?)).copied()
        };
        self.suites.after.instances.iter().map(|new| (find(new), new)).collect()
    }

    pub fn is_method(&self, entity: &Entity) -> bool {
        match entity.function() {
            Some(function) => matches!(function.declaration.kind, Kind::Method | Kind::Static),
            None => {
                !entity.is_special()
                    && Side::BOTH
                        .iter()
                        .any(|&side| self.code(side).classes.contains_key(&entity.scope))
            }
        }
    }
}

impl Case<'_> {
    /// The changed functions, and those that lead to one in the old revision.
    pub fn approaches(&self) -> BTreeSet<usize> {
        let mut found = BTreeSet::from_iter(self.changed.iter().copied());
        loop {
            let known = found.len();
            for arrow in &self.paths.before.arrows {
                found.extend(arrow.caller.filter(|_| found.contains(&arrow.callee)));
            }
            if found.len() == known {
                return found;
            }
        }
    }
}

impl Path<'_> {
    pub fn calls_from(&self, caller: usize) -> impl Iterator<Item = &Arrow> {
        let first = |caller| Arrow { caller: Some(caller), site: None, callee: 0 };
        self.arrows.range(first(caller)..first(caller + 1))
    }

    pub fn callees(&self, caller: usize) -> BTreeSet<usize> {
        self.calls_from(caller).map(|arrow| arrow.callee).collect()
    }

    /// How often each region of `function`, which is `entity`'s, ran.
    pub fn counts(&self, entity: usize, function: &Function) -> Vec<u64> {
        let regions = &function.body.regions;
        let mut counts = vec![0; regions.len()];
        for (is_lambda, blocks) in self.blocks.get(&entity).into_iter().flatten() {
            counts[0] += blocks.first().filter(|_| !is_lambda).map_or(0, |(_, count)| *count);
            for (region, count) in regions.iter().zip(&mut counts).skip(1) {
                *count += blocks
                    .iter()
                    .find(|(point, _)| region.span.contains(point))
                    .map_or(0, |(_, count)| *count);
            }
        }
        // A block can lack a place, and then only what it leads to shows that it ran.
        for (index, region) in regions.iter().enumerate().rev() {
            let calls = self
                .calls_from(entity)
                .any(|arrow| arrow.site.is_some_and(|site| region.span.contains(&site)));
            counts[index] = counts[index].max(u64::from(calls));
            if let Some(earlier) = region.after {
                counts[earlier] = counts[earlier].max(counts[index].min(1));
            }
        }
        counts
    }

    /// The places of the blocks that ran in `entity`.
    pub fn points(&self, entity: usize) -> impl Iterator<Item = Point> {
        let blocks = self.blocks.get(&entity).into_iter().flatten().flat_map(|(_, blocks)| *blocks);
        blocks.map(|(point, _)| *point)
    }
}
