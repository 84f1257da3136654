//! A safe view of libclang.
