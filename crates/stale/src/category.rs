//! Verdicts, and the sixteen categories of change.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Ordered by how much attention each needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Failing,
    Stale,
    /// It may reach changed code, and nothing was run. Only in [`crate::Mode::Read`].
    Undecided,
    Valid,
    Unaffected,
}

impl Verdict {
    pub fn id(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::Stale => "stale",
            Self::Undecided => "undecided",
            Self::Valid => "valid",
            Self::Unaffected => "unaffected",
        }
    }
}

macro_rules! categories {
    ($($name:ident $id:literal $rule:literal)*) => {
        /// In the order in which the rules are tried.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Category {
            $(#[serde(rename = $id)] $name,)*
        }

        impl Category {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn id(self) -> &'static str {
                match self { $(Self::$name => $id,)* }
            }

            /// What it means, in a sentence or two.
            pub fn rule(self) -> &'static str {
                match self { $(Self::$name => $rule,)* }
            }
        }
    };
}

categories! {
    HierarchyShift "hierarchy-shift"
    "The base list of a class changed, and a call now resolves to another class's method."
    BindingChange "binding-change"
    "`virtual` was added or removed, or the static type of a call's receiver changed, and the call \
     now dispatches to another method that already existed."
    OverriddenCall "overridden-call"
    "A derived class gained its own version of an inherited method, and the call now lands there."
    OverloadedCall "overloaded-call"
    "The call now resolves to another function of the same name and scope with other parameter \
     types. The old one still exists."
    TypeMismatch "type-mismatch"
    "A parameter's type changed, so the test's arguments are converted on the way in."
    ConditionChange "condition-change"
    "A condition was added or altered, so the test's inputs take another branch and skip a call or \
     a block that they used to run."
    CallReplacement "call-replacement"
    "A call in the tested code now names another function, which behaves differently for some \
     input."
    OutputChange "output-change"
    "The same functions run, but some input gives another result or leaves another state, and the \
     test's assertions miss it."
    RecursionReplacement "recursion-replacement"
    "A loop became recursion, or recursion a loop."
    MediatorAdjustment "mediator-adjustment"
    "An intermediate object that only passes a call along was swapped for another, removed, or \
     inserted into a chain of calls that already existed."
    DelegatedCall "delegated-call"
    "Work that the function did itself is now handed to a method of an object of another class."
    InstanceSwitch "instance-switch"
    "The same method now runs on another instance of the same class."
    HelperReplacement "helper-replacement"
    "A call to a helper, or a piece of inline code, was replaced by a call to an equivalent free \
     function or method of the same class."
    MethodRenaming "method-renaming"
    "A function or method has a new name and the same body; its callers follow."
    OrderChange "order-change"
    "Independent calls or statements run in another order."
    VariableRenaming "variable-renaming"
    "Only names of locals, parameters or fields changed."
    Other "other"
    "The change fits none of the sixteen categories."
    Unaffected "unaffected"
    "The test runs none of the changed code."
    Failing "failing"
    "The test does not pass."
}

impl Category {
    /// The eight stale categories, then the eight valid ones.
    pub fn sixteen() -> &'static [Self] {
        &Self::ALL[..Self::Other as usize]
    }

    /// `None` for [`Self::Other`], which goes with either verdict.
    pub fn verdict(self) -> Option<Verdict> {
        match self {
            Self::Other => None,
            Self::Unaffected => Some(Verdict::Unaffected),
            Self::Failing => Some(Verdict::Failing),
            _ if self <= Self::OutputChange => Some(Verdict::Stale),
            _ => Some(Verdict::Valid),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.id())
    }
}

impl fmt::Display for Category {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.id())
    }
}
