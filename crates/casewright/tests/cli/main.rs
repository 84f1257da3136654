//! Casewright as its users meet it: through the command line, with real compilers and solvers.
//! One module a topic.

mod harness;

mod usage;
