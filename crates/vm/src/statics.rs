//! Globals: which of them are inputs, what they start as, and the static locals that one call
//! leaves for the next.

use std::collections::BTreeMap;

use ir::*;

use crate::memory::{Handle, Kind, Memory, Object, byte, pointer};

/// The contents of the static locals that calls so far have touched.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Statics(BTreeMap<GlobalId, Contents>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Contents {
    data: Vec<u8>,
    state: Vec<u8>,
    notes: Vec<u32>,
}

fn is_stream(global: &Global) -> bool {
    global.storage == Storage::Library
        && ["stdin", "stdout", "stderr"].contains(&global.name.as_str())
}

impl Memory<'_> {
    /// Whether a test can refer to the global.
    pub fn is_nameable(&self, id: GlobalId) -> bool {
        let global = &self.program.globals[id];
        global.storage != Storage::Hidden || global.is_errno()
    }

    pub fn is_input(&self, id: GlobalId) -> bool {
        let global = &self.program.globals[id];
        global.storage == Storage::Undefined
            || !global.read_only
                && self.is_nameable(id)
                && !is_stream(global)
                && self.program.whole.is_none()
    }

    /// Whether it holds the same in every run.
    pub fn is_constant(&self, id: GlobalId) -> bool {
        let global = &self.program.globals[id];
        global.read_only && global.elsewhere.is_none() && !self.is_input(id)
    }

    fn persists(&self, id: GlobalId) -> bool {
        !self.program.globals[id].read_only && !self.is_nameable(id)
    }

    pub fn touched_statics(&self) -> bool {
        self.touched_globals.iter().any(|&id| self.persists(id))
    }

    pub fn touched_build_facts(&self) -> bool {
        self.touched_globals.iter().any(|&id| self.program.globals[id].elsewhere.is_some())
    }

    /// Copies a global's contents into a fresh window. Pointers in lazy bytes wait until read.
    pub fn initialise_global(&mut self, handle: Handle, id: GlobalId) {
        let Object { window, base, region, .. } = self.objects[handle as usize].clone();
        let global = &self.program.globals[id];
        let (start, from) = ((base + window.start) as usize, window.start as usize);
        let overlap = |length: usize| from.min(length)..(window.end as usize).min(length);
        if let Some(left) = self.statics.0.get(&id) {
            let part = overlap(left.data.len());
            self.data[start..][..part.len()].copy_from_slice(&left.data[part.clone()]);
            self.state[start..][..part.len()].copy_from_slice(&left.state[part.clone()]);
            self.notes[start..][..part.len()].copy_from_slice(&left.notes[part]);
            return;
        }
        let bytes = global.elsewhere.as_ref().filter(|_| self.perturbed).unwrap_or(&global.bytes);
        let part = &bytes[overlap(bytes.len())];
        self.data[start..][..part.len()].copy_from_slice(part);
        if region.is_some() {
            return;
        }
        let size = self.program.target.pointer_bytes;
        let access = Access { scalar: Scalar::Pointer, size, ..self.byte_access };
        if is_stream(global) {
            self.encode(start, &access, pointer(Self::STREAM, 0));
        }
        for &(offset, target) in &global.pointers {
            if offset as i64 >= window.start && offset as i64 + i64::from(size) <= window.end {
                self.encode((base + offset as i64) as usize, &access, self.constant(target));
            }
        }
    }

    /// The static locals as the last run left them. A pointer to something that does not outlive
    /// the test becomes unreadable, and so does all that came from an input without being read.
    pub fn statics_left(&mut self) -> Statics {
        let mut statics = self.statics.clone();
        for id in self.touched_globals.clone() {
            let handle = Self::global_handle(id);
            let size = self.objects[handle as usize].bounds.end;
            if !self.persists(id) {
                continue;
            }
            let Ok(start) = self.locate(handle, 0, size, false) else { continue };
            let bytes = start..start + size as usize;
            let mut left = Contents {
                data: self.data[bytes.clone()].to_vec(),
                state: self.state[bytes.clone()].to_vec(),
                notes: self.notes[bytes.clone()].to_vec(),
            };
            for (index, at) in bytes.enumerate() {
                let lasting = |note: u32| {
                    matches!(
                        self.objects[note as usize].kind,
                        Kind::Global(_) | Kind::Function(_) | Kind::Nothing
                    )
                };
                left.state[index] &= !byte::CLOBBERED;
                match left.state[index] {
                    byte::PARTIAL => {}
                    byte::POINTER if lasting(self.notes[at]) => {}
                    byte::READY | byte::POINTER_REST => left.notes[index] = 0,
                    _ => (left.state[index], left.notes[index]) = (byte::UNINITIALISED, 0),
                }
            }
            statics.0.insert(id, left);
        }
        statics
    }
}
