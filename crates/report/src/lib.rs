//! The report format and its views.
