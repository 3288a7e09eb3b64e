//! The tree of a function's lexical blocks and inlined calls, with the code that belongs to each.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_ir::metadata::{self, Metadata, MetadataId};
use xllc_mc::Location;

use super::records::LONGEST_CHAIN;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopeId(u32);
entity_impl!(ScopeId, "scope");

impl ScopeId {
    pub const ROOT: Self = Self(0);
}

#[derive(Clone, Debug)]
pub struct Scope {
    /// A lexical block or a subprogram.
    pub node: MetadataId,
    pub parent: Option<ScopeId>,
    /// The nearest that is the function or an inlined call.
    pub frame: ScopeId,
    /// For an inlined call, where it was made.
    pub call: Option<Location>,
    /// In order, with those of the scopes within it.
    pub ranges: SmallVec<[Range<u32>; 2]>,
    depth: u32,
}

/// A scope's node, and the `DILocation` of the call through which it was inlined.
pub type ScopeKey = (MetadataId, Option<MetadataId>);

/// A scope comes after its parent.
#[derive(Clone, Debug, Default)]
pub struct Scopes {
    scopes: PrimaryMap<ScopeId, Scope>,
    /// With the file that the node names.
    by_key: FxHashMap<ScopeKey, (ScopeId, Option<MetadataId>)>,
}

impl std::ops::Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id]
    }
}

impl Scopes {
    pub fn new(subprogram: MetadataId) -> Self {
        let (ranges, frame) = (smallvec::smallvec![0..0], ScopeId::ROOT);
        let root = Scope { node: subprogram, parent: None, frame, call: None, ranges, depth: 0 };
        Self { scopes: [root].into_iter().collect(), by_key: FxHashMap::default() }
    }

    pub fn all(&self) -> impl Iterator<Item = (ScopeId, &Scope)> {
        self.scopes.iter()
    }

    pub fn count(&self) -> usize {
        self.scopes.len()
    }

    pub fn locate(&mut self, metadata: &Metadata, place: metadata::Location) -> (ScopeId, Option<Location>) {
        let (scope, file) = self.find(metadata, (place.scope, place.inlined_at));
        (
            scope,
            file.map(|file| Location {
                file: file.0,
                line: place.line,
                column: place.column,
                ends_prologue: false,
            }),
        )
    }

    /// Adds the scope, and those around it, if they are new. Also gives its file.
    pub fn find(&mut self, metadata: &Metadata, mut key: ScopeKey) -> (ScopeId, Option<MetadataId>) {
        let mut unknown = SmallVec::<[(ScopeKey, Option<metadata::Location>); 8]>::new();
        let (mut outer, mut file) = loop {
            if let Some(&known) = self.by_key.get(&key) {
                break known;
            }
            let node = metadata.node(key.0);
            let (call, next) = match node.specialised() {
                Some("DILexicalBlock" | "DILexicalBlockFile") => {
                    (None, node.field("scope").and_then(|scope| Some((scope.as_node()?, key.1))))
                }
                _ => {
                    let call = key.1.and_then(|id| metadata.location(id));
                    (call, call.map(|call| (call.scope, call.inlined_at)))
                }
            };
            unknown.push((key, call));
            match next.filter(|_| unknown.len() < LONGEST_CHAIN) {
                Some(next) => key = next,
                None => break (ScopeId::ROOT, None),
            }
        };
        for (key, call) in unknown.into_iter().rev() {
            let (node, depth) = (metadata.node(key.0), self[outer].depth + 1);
            let call = call.zip(file).map(|(call, file)| Location {
                file: file.0,
                line: call.line,
                column: call.column,
                ends_prologue: false,
            });
            let is_own = match node.specialised() {
                Some("DISubprogram") => call.is_some(),
                kind => kind == Some("DILexicalBlock"),
            };
            if is_own && (depth as usize) < LONGEST_CHAIN {
                let frame = if call.is_some() { self.scopes.next_key() } else { self[outer].frame };
                let ranges = SmallVec::new();
                outer =
                    self.scopes.push(Scope { node: key.0, parent: Some(outer), frame, call, ranges, depth });
            }
            file = node.field("file").and_then(|file| file.as_node());
            self.by_key.insert(key, (outer, file));
        }
        (outer, file)
    }

    /// Says that the code passes from one scope into another at `place`.
    pub fn enter(&mut self, mut old: ScopeId, mut new: ScopeId, place: u32) {
        while old != new {
            let leaves = self[old].depth >= self[new].depth;
            let moving = if leaves { &mut old } else { &mut new };
            let scope = &mut self.scopes[*moving];
            match scope.ranges.last_mut().filter(|_| leaves) {
                Some(open) => open.end = place,
                None => scope.ranges.push(place..place),
            }
            *moving = scope.parent.expect("the root is common to both");
        }
    }

    pub fn finish(&mut self, last: ScopeId, end: u32) {
        self.enter(last, ScopeId::ROOT, end);
        self.scopes[ScopeId::ROOT].ranges[0].end = end;
    }
}
