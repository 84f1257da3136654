//! Reasoning about all inputs of a function at once.
