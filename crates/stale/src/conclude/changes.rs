//! The report's list of changes.

use std::collections::BTreeMap;

use crate::code::Class;
use crate::diff::Status;
use crate::study::{Entity, Study};
use crate::{Change, Excerpt, Sides, names};

/// All changes, and for each entity the indices of those that bear on it.
pub fn list(study: &Study) -> (Vec<Change>, BTreeMap<usize, Vec<usize>>) {
    let Study { diff, entities, .. } = study;
    let (mut changes, mut numbers) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    let mut add = |name: String, excerpts: Sides<Option<&Excerpt>>, bears_on: Vec<usize>| {
        for entity in bears_on {
            numbers.entry(entity).or_default().push(changes.len());
        }
        let (before, after) = (excerpts.before.cloned(), excerpts.after.cloned());
        changes.push(Change { name, before, after });
    };
    let those = |fits: &dyn Fn(&Entity) -> bool| {
        (0..entities.len()).filter(|&number| fits(&entities[number])).collect::<Vec<_>>()
    };
    for number in those(&|own| own.status != Status::Same && !own.is_glue()) {
        let entity = &entities[number];
        let excerpts = Sides::of(|side| Some(&entity.functions[side]?.excerpt));
        add(entity.signature.clone(), excerpts, vec![number]);
    }
    for (both, own) in diff.redefined.iter().zip(diff.redefined_names()) {
        let uses = Status::Uses(own.name.clone());
        let excerpts = Sides::of(|side| Some(&both[side]?.excerpt));
        add(names::qualified(&own.scope, &own.name), excerpts, those(&|own| own.status == uses));
    }
    for (name, new) in &diff.code.after.classes {
        let old = diff.code.before.classes.get(name);
        if let Some(old) = old.filter(|old| outline(old) != outline(new)) {
            let excerpts = Sides { before: Some(&old.excerpt), after: Some(&new.excerpt) };
            add(name.clone(), excerpts, those(&|own| own.scope == *name));
        }
    }
    (changes, numbers)
}

/// A change of bases or of `virtual` is in no function's text.
fn outline(class: &Class) -> (&[String], Vec<(&String, bool)>) {
    (&class.base_types, class.methods.iter().map(|own| (&own.name, own.is_virtual)).collect())
}
