//! What each operation of the IR means as a solver term.
