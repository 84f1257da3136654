//! Casewright as its users meet it: through the command line, with real compilers and solvers.
//! One module a topic.

mod chat_server;
mod harness;
mod servers;

mod configuration;
mod cover;
mod criteria;
mod db_cover;
mod db_fill;
mod db_inputs;
mod db_proofs;
mod db_properties;
mod db_queries;
mod db_run;
mod db_solve;
mod doubts;
mod durability;
mod explain;
mod exports;
mod findings;
mod firmware;
mod generate;
mod html;
mod inputs;
mod manual;
mod package;
mod peers;
mod projects;
mod proofs;
mod reruns;
mod stale;
mod stale_outputs;
mod strategies;
mod suites;
mod usage;
