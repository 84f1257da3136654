//! The keys of rows that were made, for later rows to refer to.

use sql::{ColumnId, Value};

/// Of one table, only the columns that references point at.
#[derive(Clone, Default, PartialEq)]
pub struct Parents {
    columns: Vec<ColumnId>,
    values: Vec<Value>,
}

impl Parents {
    pub fn new(columns: &[ColumnId]) -> Self {
        Self { columns: columns.to_vec(), values: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.values.len().checked_div(self.columns.len()).unwrap_or(0)
    }

    pub fn push(&mut self, row: &[Value]) {
        if self.columns.iter().any(|&column| !row[column].is_null()) {
            self.values.extend(self.columns.iter().map(|&column| row[column].clone()));
        }
    }

    pub fn value(&self, row: usize, column: ColumnId) -> &Value {
        &self.values[row * self.columns.len() + self.columns.partition_point(|&own| own < column)]
    }
}
