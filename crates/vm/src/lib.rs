//! Checked execution of the IR.
