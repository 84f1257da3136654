//! Rows to insert.

use std::collections::BTreeMap;

use crate::{TableId, Value};

/// One value for each column of the table. Those of generated columns are not written.
pub type Row = Vec<Value>;

/// Rows in any order. Those in `Table::existing` are not among them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataSet {
    pub tables: BTreeMap<TableId, Vec<Row>>,
}

impl DataSet {
    pub fn push(&mut self, table: TableId, row: Row) {
        self.tables.entry(table).or_default().push(row);
    }

    pub fn rows(&self, table: TableId) -> &[Row] {
        self.tables.get(&table).map_or(&[], Vec::as_slice)
    }

    pub fn row_count(&self) -> usize {
        self.tables.values().map(Vec::len).sum()
    }
}
