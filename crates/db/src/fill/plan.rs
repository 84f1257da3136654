//! What is settled before any row is made: the order of tables, and where triggers call for care.

use rustc_hash::FxHashSet;
use sql::{ColumnId, ForeignKey, Schema, Table, TableId, script};

pub struct Plan {
    /// Parents first. A group of several tables is a cycle of references that cannot be NULL.
    pub groups: Vec<Vec<TableId>>,
    /// References, by table and index, that stay NULL because they would close a cycle.
    pub cut: FxHashSet<(TableId, usize)>,
    /// Tables whose row `n` refers to row `n` of each parent. Any two ways to an ancestor then
    /// meet in one row, and each parent has one child, which is what triggers most often demand.
    pub aligned: Vec<bool>,
    /// Tables that triggers insert into, so that a row of ours may be there already.
    pub fed: Vec<bool>,
    /// Columns that triggers maintain or test. They keep their default, or else stay NULL.
    pub quiet: FxHashSet<(TableId, ColumnId)>,
    /// Columns that triggers may copy into other tables, where NULL might not do.
    pub copied: FxHashSet<(TableId, ColumnId)>,
    /// For each table, the columns that references point at.
    pub referenced: Vec<Vec<ColumnId>>,
}

impl Plan {
    pub fn new(schema: &Schema) -> Self {
        let count = schema.tables.len();
        let mut plan = Self {
            groups: Vec::new(),
            cut: FxHashSet::default(),
            aligned: vec![false; count],
            fed: vec![false; count],
            quiet: FxHashSet::default(),
            copied: FxHashSet::default(),
            referenced: vec![Vec::new(); count],
        };
        let mut to_align = Vec::new();
        for (id, table) in schema.tables.iter().enumerate() {
            for trigger in &table.triggers {
                trigger.inserts_into.iter().for_each(|&target| plan.fed[target] = true);
                plan.quiet.extend(&trigger.writes);
                plan.copied
                    .extend(trigger.mentions.iter().filter(|_| !trigger.inserts_into.is_empty()));
                plan.quiet.extend(trigger.mentions.iter().filter(|_| trigger.may_refuse));
                if trigger.may_refuse || !trigger.inserts_into.is_empty() {
                    to_align.extend(trigger.inserts_into.iter().chain([&id]));
                }
            }
            for (index, key) in table.foreign_keys.iter().enumerate() {
                plan.referenced[key.parent].extend(&key.parent_columns);
                to_align.extend((!shared_columns(table, index).is_empty()).then_some(id));
            }
        }
        while let Some(id) = to_align.pop() {
            if !std::mem::replace(&mut plan.aligned[id], true) {
                to_align.extend(schema.tables[id].foreign_keys.iter().map(|key| key.parent));
            }
        }
        for columns in &mut plan.referenced {
            columns.sort_unstable();
            columns.dedup();
        }
        plan.order(schema);
        plan
    }

    fn order(&mut self, schema: &Schema) {
        let mut needs = vec![Vec::new(); schema.tables.len()];
        // Edges that may be given up, those that matter most first.
        let mut wishes = Vec::new();
        for (id, table) in schema.tables.iter().enumerate() {
            let checked = |column: &ColumnId| {
                let mut checks = table.checks.iter();
                checks.any(|check| table.columns_in(schema.dialect, &check.expr).contains(column))
            };
            for (index, key) in table.foreign_keys.iter().enumerate().filter(|k| k.1.parent != id) {
                if is_optional(table, key) {
                    let rank = if key.columns.iter().any(checked) { 0 } else { 2 };
                    wishes.push((rank, id, key.parent, Some(index)));
                } else {
                    needs[id].push(key.parent);
                }
            }
            let targets = table.triggers.iter().flat_map(|trigger| &trigger.inserts_into);
            wishes.extend(targets.map(|&target| (1, target, id, None)));
        }
        wishes.sort_unstable();
        for (_, later, earlier, reference) in wishes {
            if reaches(&needs, earlier, later) {
                self.cut.extend(reference.map(|index| (later, index)));
            } else {
                needs[later].push(earlier);
            }
        }
        self.groups = script::groups(&needs);
    }
}

fn reaches(needs: &[Vec<usize>], from: usize, to: usize) -> bool {
    let (mut seen, mut work) = (FxHashSet::from_iter([from]), vec![from]);
    while let Some(node) = work.pop() {
        work.extend(needs[node].iter().filter(|&&next| seen.insert(next)));
    }
    seen.contains(&to)
}

/// Whether a row may go without a parent.
pub fn is_optional(table: &Table, key: &ForeignKey) -> bool {
    let mut nullable = key.columns.iter().map(|&column| table.columns[column].nullable);
    if key.match_full { nullable.all(|is| is) } else { nullable.any(|is| is) }
}

/// The columns of one reference that another reference has too.
pub fn shared_columns(table: &Table, index: usize) -> Vec<ColumnId> {
    let shared = |column: &ColumnId| {
        let mut others = table.foreign_keys.iter().enumerate().filter(|other| other.0 != index);
        others.any(|(_, other)| other.columns.contains(column))
    };
    table.foreign_keys[index].columns.iter().copied().filter(shared).collect()
}
