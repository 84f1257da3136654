//! One module a command. An error that a command returns is bad input.

pub mod cover;
pub mod db;
pub mod doctor;
pub mod explain;
pub mod generate;
pub mod manual;
pub mod merge;
pub mod stale;

#[derive(Clone, Copy)]
pub enum Exit {
    Done = 0,
    CheckFailed = 1,
    BadInput = 2,
    Interrupted = 130,
}
