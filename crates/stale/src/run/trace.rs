//! What one test executed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::symbols::{Address, Modules, Place, Point, Symbol};

/// Functions are indices into a table of symbols.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    pub edges: Vec<Edge>,
    /// The first calls, in order.
    pub events: Vec<Event>,
    /// For each function, its blocks that ran and how often, in the order of their addresses.
    pub blocks: BTreeMap<usize, Vec<(Point, u64)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edge {
    pub caller: Option<usize>,
    /// In the caller; `None` if library code stands between the two.
    pub site: Option<Point>,
    pub callee: usize,
    /// It happens as the program starts, whichever test is to run.
    pub at_start: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub depth: usize,
    pub function: usize,
    /// Six integer registers, then four floating ones; empty if nothing ran.
    pub registers: Vec<u64>,
}

/// A trace as the runtime wrote it.
#[derive(Default)]
pub struct Raw {
    /// Root, caller, site and callee.
    edges: BTreeSet<[Option<Address>; 4]>,
    events: Vec<(usize, Address, Vec<u64>)>,
    blocks: BTreeMap<(Address, Address), u64>,
}

/// Symbols, each with a number.
#[derive(Default)]
pub struct Table {
    pub symbols: Vec<Symbol>,
    numbers: HashMap<Symbol, usize>,
}

impl Table {
    pub fn number(&mut self, symbol: &Symbol) -> usize {
        if let Some(&number) = self.numbers.get(symbol) {
            return number;
        }
        self.numbers.insert(symbol.clone(), self.symbols.len());
        self.symbols.push(symbol.clone());
        self.symbols.len() - 1
    }
}

impl Raw {
    /// A line that is cut short, as by a crash, is passed over.
    pub fn parse(text: &str, modules: &mut Modules) -> Self {
        let mut raw = Self::default();
        for line in text.lines() {
            modules.note(line);
            raw.add(&line.split(' ').collect::<Vec<_>>(), modules);
        }
        raw
    }

    fn add(&mut self, words: &[&str], modules: &Modules) -> Option<()> {
        let address = |word| modules.address(word);
        match *words {
            ["e", root, caller, site, callee] => {
                self.edges.insert([root, caller, site, callee].map(address));
            }
            ["c", depth, callee, ref registers @ ..] => {
                let registers = registers.iter().map(|word| u64::from_str_radix(word, 16).ok());
                self.events.push((
                    depth.parse().ok()?,
                    address(callee)?,
                    registers.collect::<Option<_>>()?,
                ));
            }
            ["b", function, place, count] => {
                self.blocks.insert((address(function)?, address(place)?), count.parse().ok()?);
            }
            _ => {}
        }
        Some(())
    }

    /// Adds what another run of the same test executed. Returns whether that was something else.
    pub fn merge(&mut self, other: Self) -> bool {
        let varies = self.blocks != other.blocks;
        self.edges.extend(other.edges);
        self.blocks.extend(other.blocks);
        varies
    }

    pub fn addresses(&self) -> impl Iterator<Item = Address> {
        let blocks = self.blocks.keys().flat_map(|&(function, place)| [function, place]);
        self.edges.iter().flatten().flatten().copied().chain(blocks)
    }

    pub fn resolve(self, places: &HashMap<Address, Place>, table: &mut Table) -> Trace {
        let place = |address: Option<Address>| places.get(&address?);
        let mut function = |address| Some(table.number(&place(address)?.function));
        // GoogleTest evaluates the parameters of all tests, whichever it is asked to run.
        let is_preparation = |root: &Place| {
            let name = &root.function.name;
            name.contains("_EvalGenerat") || name.contains("::AddToRegistry(")
        };
        let mut edges = BTreeSet::new();
        for [root, caller, site, callee] in self.edges {
            let Some(callee) = function(callee) else { continue };
            let is_direct = |site: &&Place| {
                place(caller).is_some_and(|c| c.function.name == site.function.name)
            };
            let site = place(site).filter(is_direct).map(|site| site.point);
            let at_start = root.is_none() || place(root).is_some_and(is_preparation);
            edges.insert(Edge { caller: function(caller), site, callee, at_start });
        }
        let mut trace = Trace { edges: edges.into_iter().collect(), ..Trace::default() };
        let mut preparing = false;
        for (depth, callee, registers) in self.events {
            if depth == 0 {
                preparing = place(Some(callee)).is_some_and(is_preparation);
            }
            if let Some(function) = function(Some(callee)).filter(|_| !preparing) {
                trace.events.push(Event { depth, function, registers });
            }
        }
        for ((owner, block), count) in self.blocks {
            if let Some((owner, block)) = function(Some(owner)).zip(place(Some(block))) {
                trace.blocks.entry(owner).or_default().push((block.point, count));
            }
        }
        trace
    }
}
