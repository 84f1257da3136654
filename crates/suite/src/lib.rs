//! Tests as readable C, built and run natively.
