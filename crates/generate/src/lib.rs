//! The path of a C file, from source to suite and report.
