//! Calls that keep their name but land elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use super::Finding;
use super::calls::{ends, forwards};
use crate::code::{CallSite, Class, Function, Kind};
use crate::diff::Status;
use crate::names::is_word;
use crate::run::symbols::Point;
use crate::study::{Case, Entity, Study};
use crate::{Category, Location, Side, Sides, Verdict};

/// A call in `caller` that reached `old` and now reaches `new`, which has the same name.
pub struct Redirect {
    caller: usize,
    pub old: usize,
    pub new: usize,
    sites: Sides<Option<Point>>,
}

pub fn find(study: &Study, case: &Case) -> Vec<Redirect> {
    let mut found = Vec::new();
    for &caller in case.paths.before.ran.intersection(&case.paths.after.ran) {
        let entity = &study.entities[caller];
        let called =
            Sides::of(|side| case.paths[side].calls_from(caller).map(|arrow| arrow.callee));
        if called.before.eq(called.after) {
            continue;
        }
        // A call is known by its text, which stays the same when the lines around it move.
        let key = |side: Side, site: Option<Point>| match entity.functions[side].zip(site) {
            Some((function, site)) => function
                .unit_at(site)
                .map(|unit| study.diff.text(function, &unit.words))
                .unwrap_or_default(),
            None => format!("{site:?}"),
        };
        let sites = Sides::of(|side| {
            let mut sites: BTreeMap<String, BTreeMap<usize, Option<Point>>> = BTreeMap::new();
            for arrow in case.paths[side].calls_from(caller) {
                sites.entry(key(side, arrow.site)).or_default().insert(arrow.callee, arrow.site);
            }
            sites
        });
        let written: Sides<BTreeSet<_>> = Sides::of(|side| {
            let units = entity.functions[side]
                .into_iter()
                .flat_map(|f| f.body.units.iter().map(move |unit| (f, unit)));
            units
                .map(|(function, unit)| study.diff.text(function, &unit.words))
                .chain(sites[side].keys().cloned())
                .collect()
        });
        let rewritten = sites.after.iter().filter(|(text, _)| !written.before.contains(*text));
        let rewritten: BTreeMap<_, _> =
            rewritten.flat_map(|(_, callees)| callees.clone()).collect();
        for (text, olds) in &sites.before {
            let is_kept = written.after.contains(text) || entity.both().is_none();
            let Some(news) = (if is_kept { sites.after.get(text) } else { Some(&rewritten) })
            else {
                continue;
            };
            for (&old, &before) in olds.iter().filter(|(old, _)| !news.contains_key(old)) {
                let is_namesake = |new: usize| {
                    !olds.contains_key(&new) && study.entities[new].name == study.entities[old].name
                };
                let namesakes = news.iter().filter(|(new, _)| is_namesake(**new));
                found.extend(namesakes.map(|(&new, &after)| Redirect {
                    caller,
                    old,
                    new,
                    sites: Sides { before, after },
                }));
            }
        }
    }
    found
}

/// A redirect, with what the rules ask about it.
struct Facts<'s, 'a> {
    study: &'s Study<'a>,
    case: &'s Case<'a>,
    redirect: &'s Redirect,
    caller: &'s Entity<'a>,
    old: &'s Entity<'a>,
    new: &'s Entity<'a>,
}

impl<'s, 'a> Facts<'s, 'a> {
    fn of(study: &'s Study<'a>, case: &'s Case<'a>, redirect: &'s Redirect) -> Self {
        let entity = |number: usize| &study.entities[number];
        Self {
            study,
            case,
            redirect,
            caller: entity(redirect.caller),
            old: entity(redirect.old),
            new: entity(redirect.new),
        }
    }

    fn is_between_classes(&self) -> bool {
        self.old.scope != self.new.scope
            && self.study.is_method(self.old)
            && self.study.is_method(self.new)
    }

    fn are_related(&self) -> bool {
        Side::BOTH.iter().any(|&side| {
            let code = self.study.code(side);
            let mut family = code.ancestors(&self.old.scope);
            family.insert(&self.old.scope);
            family.iter().any(|base| code.is_a(&self.new.scope, base))
        })
    }

    /// The class whose new base list explains it.
    fn rebased_class(&self) -> Option<&'a str> {
        let Sides { before, after } = self.study.diff.code;
        let explains = |(name, class): &(&String, &Class)| {
            let modern = |bases: &[String]| self.study.diff.modern(&bases.join(","));
            let is_rebased = before
                .classes
                .get(*name)
                .is_some_and(|old| modern(&old.base_types) != modern(&class.base_types));
            // A base may be a template that calls the class it is given.
            let mut words =
                class.base_types.iter().flat_map(|ty| ty.split(|own| !is_word(own) && own != ':'));
            is_rebased
                && (words.any(|word| word == self.new.scope)
                    || before.ancestors(name).contains(self.old.scope.as_str())
                    || after.ancestors(name).contains(self.new.scope.as_str()))
        };
        after.classes.iter().find(explains).map(|(name, _)| name.as_str())
    }

    /// The class in which a method of this name gained or lost `virtual`, and which of the two.
    fn changed_virtual(&self) -> Option<(&'a str, bool)> {
        let Sides { before, after } = self.study.diff.code;
        let is_virtual = |class: &Class| {
            let mut namesakes =
                class.methods.iter().filter(|method| method.name == self.new.name).peekable();
            namesakes.peek().is_some().then(|| namesakes.any(|method| method.is_virtual))
        };
        let above =
            |name: &str| after.is_a(&self.old.scope, name) || after.is_a(&self.new.scope, name);
        let mut family: Vec<_> = after.classes.iter().filter(|(name, _)| above(name)).collect();
        family.sort_by_key(|(name, _)| after.ancestors(name).len());
        family.into_iter().find_map(|(name, class)| {
            let now = is_virtual(class)?;
            (is_virtual(before.classes.get(name)?)? != now).then_some((name.as_str(), now))
        })
    }

    fn call(&self, side: Side) -> Option<(&'a Function, &'a CallSite)> {
        let (function, site) = self.caller.functions[side].zip(self.redirect.sites[side])?;
        // Inside a macro, the site is the macro's start.
        let later = function
            .body
            .calls
            .iter()
            .filter(|call| call.name == self.new.name && call.point >= site);
        Some((function, later.min_by_key(|call| call.point)?))
    }

    fn finding(&self, category: Category, cause: &str) -> Finding {
        let name = |entity: &Entity| {
            if self.old.scope == self.new.scope {
                entity.signature.clone()
            } else {
                entity.qualified()
            }
        };
        let (old, new) = (self.old.location(Side::Before), self.new.location(Side::After));
        let evidence = format!(
            "{cause}{} now runs {} ({new}) instead of {} ({old}).",
            self.caller.title(),
            name(self.new),
            name(self.old)
        );
        let finding = Finding::new(category, evidence).at(Side::After, new, "the new callee").at(
            Side::Before,
            old,
            "the old callee",
        );
        match self.redirect.sites.after {
            Some((line, _)) => finding.at(
                Side::After,
                &Location { line, ..self.caller.location(Side::After).clone() },
                "the call",
            ),
            None => finding,
        }
    }

    fn resolution(&self) -> Option<Finding> {
        let (is_new, is_gone) =
            (self.new.status == Status::Added, self.old.status == Status::Removed);
        if self.old.scope == self.new.scope {
            // The compiler's own constructors and assignments come and go with a class's members.
            let is_implicit = |entity: &Entity| {
                entity.function().is_none() && (entity.is_special() || entity.name == "operator=")
            };
            let is_instantiation = self.old.function().is_none()
                && self.old.location(Side::Before) == self.new.location(Side::After);
            return match is_gone {
                _ if is_implicit(self.old) || is_implicit(self.new) || is_instantiation => None,
                true => {
                    Some(self.finding(Category::TypeMismatch, "The old signature is gone, so "))
                }
                false => Some(self.finding(Category::OverloadedCall, "")),
            };
        }
        if !self.is_between_classes() {
            return None;
        }
        if let Some(class) = self.rebased_class() {
            return Some(
                self.finding(
                    Category::HierarchyShift,
                    &format!("The bases of {class} changed, so "),
                ),
            );
        }
        if let Some((class, now)) = self.changed_virtual().filter(|_| !is_new) {
            let cause = format!(
                "{class}::{} is {} virtual, so ",
                self.new.name,
                if now { "now" } else { "no longer" }
            );
            return Some(self.finding(Category::BindingChange, &cause));
        }
        if is_new {
            let overrides =
                !is_gone && self.study.code(Side::After).is_a(&self.new.scope, &self.old.scope);
            let cause = format!("{} gained its own {}, so ", self.new.scope, self.new.name);
            return overrides.then(|| self.finding(Category::OverriddenCall, &cause));
        }
        let ((old_caller, old), (new_caller, new)) =
            self.call(Side::Before).zip(self.call(Side::After))?;
        let is_same_receiver = self.study.diff.text(old_caller, &old.receiver)
            == self.study.diff.text(new_caller, &new.receiver);
        let is_own_method = new.receiver.is_empty() && !is_same_receiver;
        let is_retyped =
            old.receiver_type != new.receiver_type && (self.are_related() || is_same_receiver);
        (is_retyped && !is_own_method && !self.has_mediator()).then(|| {
            self.finding(
                Category::BindingChange,
                &format!("The receiver is now a `{}`, so ", new.receiver_type),
            )
        })
    }

    /// Whether one of the two only passes the call on, to the other or to where the other does.
    fn has_mediator(&self) -> bool {
        let numbers = Sides { before: self.redirect.old, after: self.redirect.new };
        let passes_to = Sides::of(|side| {
            let function = self.study.entities[numbers[side]].function();
            function.is_some_and(forwards).then(|| ends(self.study, self.case, side, numbers[side]))
        });
        let wraps = Side::BOTH.iter().filter_map(|&side| passes_to[side].as_ref());
        let wraps = wraps.into_iter().any(|ends| ends.contains(&self.new.name));
        // A method that hides its base's is another version of it, however short both are.
        let code = self.study.code(Side::After);
        let is_lineal = code.is_a(&self.old.scope, &self.new.scope)
            || code.is_a(&self.new.scope, &self.old.scope);
        let both = passes_to.before.zip(passes_to.after);
        wraps || !is_lineal && both.is_some_and(|(old, new)| !old.is_disjoint(&new))
    }
}

/// The first four stale rules.
pub fn resolution(study: &Study, case: &Case) -> Option<Finding> {
    let redirects = find(study, case);
    redirects
        .iter()
        .filter_map(|redirect| Facts::of(study, case, redirect).resolution())
        .min_by_key(|finding| finding.category)
}

/// A call that lands in another method of the same family for some other reason, such as an
/// override that was removed or an object of another class.
pub fn dispatch(study: &Study, case: &Case) -> Option<Finding> {
    find(study, case).iter().find_map(|redirect| {
        let facts = Facts::of(study, case, redirect);
        let is_own_method =
            facts.new.scope == facts.caller.scope && facts.caller.status == Status::Edited;
        let fits = facts.is_between_classes()
            && facts.are_related()
            && !facts.has_mediator()
            && !is_own_method;
        // A method that only moved within its family is the same code.
        let texts = facts
            .old
            .function()
            .zip(facts.new.function())
            .map(|(old, new)| [old, new].map(|f| study.diff.text(f, &(0..f.body.words.len()))));
        let has_moved =
            facts.old.status == Status::Removed && texts.is_some_and(|[old, new]| old == new);
        let both_remain = facts.old.status != Status::Removed && facts.new.status != Status::Added;
        let category = if both_remain { Category::BindingChange } else { Category::Other };
        (fits && !has_moved).then(|| facts.finding(category, "").with_verdict(Verdict::Stale))
    })
}

/// A destructor that gained or lost `virtual`, so that a derived one runs in one revision only.
pub fn destruction(study: &Study, case: &Case) -> Option<Finding> {
    let Sides { before, after } = &case.paths;
    before.ran.symmetric_difference(&after.ran).find_map(|number| {
        let entity = Some(&study.entities[*number]).filter(|own| own.name.starts_with('~'))?;
        let is_virtual = |side: Side, class: &str| {
            let mut methods = study.code(side).class(class)?.methods.iter();
            Some(methods.any(|own| own.kind == Kind::Destructor && own.is_virtual))
        };
        let runs = after.ran.contains(number);
        let base = study.code(Side::After).ancestors(&entity.scope).into_iter().find(|base| {
            Sides::of(|side| is_virtual(side, base))
                == Sides { before: Some(!runs), after: Some(runs) }
        })?;
        let now = if runs { "now" } else { "no longer" };
        let cited = super::cite(entity, Side::After);
        let evidence = format!("The destructor of {base} is {now} virtual, so {cited} {now} runs.");
        Some(Finding::new(Category::BindingChange, evidence).about(entity))
    })
}
