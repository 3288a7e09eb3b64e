//! Spells symbols. PTX takes only letters, digits, `_` and `$`, so internal names are changed to fit.

use std::hash::{Hash, Hasher};

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashSet, FxHasher};
use xllc_ir::Module;

use super::Step;

/// `ptxas` has these for itself.
const KEYWORDS: [&[u8]; 3] = [b"WARP_SZ", b"function_name", b"inlined_at"];
/// The printer's labels, parameters and frames start so.
const OWN_PREFIX: &[u8] = b"$L__";

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

fn is_allowed(name: &[u8]) -> bool {
    !matches!(name, [] | [b'_' | b'$'] | [b'0'..=b'9', ..])
        && name.iter().copied().all(is_plain)
        && !KEYWORDS.contains(&name)
        && !name.starts_with(OWN_PREFIX)
}

/// Differs between modules, as far as their contents tell.
fn fingerprint(module: &Module) -> u64 {
    let mut hasher = FxHasher::default();
    module.source_filename.hash(&mut hasher);
    module.globals.values().for_each(|global| (&global.name, global.offset).hash(&mut hasher));
    hasher.finish()
}

/// The name of each global; `None` for one that is forbidden and not ours to change.
pub fn assign(module: &Module, variables: &[Step]) -> Vec<Option<Box<[u8]>>> {
    // `ptxas` lets only a visible variable be declared ahead, so an internal one gets a name that is safe to export.
    let (mut exported, mut mark) = (vec![false; module.globals.len()], None);
    for step in variables {
        if let Step::Announce(id) = *step {
            exported[id.index()] = module.globals[id].linkage.is_local();
        }
    }
    let mut taken: FxHashSet<Box<[u8]>> = FxHashSet::default();
    let names = module.globals.iter().map(|(id, global)| {
        let given = global.name.strip_prefix(b"\x01").unwrap_or(&global.name);
        if is_allowed(given) && !exported[id.index()] {
            return Some(given.into());
        } else if !global.linkage.is_local() && !global.unnamed {
            return None;
        }
        let mut name = if global.unnamed { b"__unnamed_".to_vec() } else { Vec::new() };
        given.iter().for_each(|&byte| if is_plain(byte) { name.push(byte) } else { name.extend(b"_$_") });
        if !is_allowed(&name) {
            name.splice(0..0, *b"_$");
        }
        if exported[id.index()] {
            name.extend(format!("${:016x}", mark.get_or_insert_with(|| fingerprint(module))).bytes());
        }
        while module.global_named(&name).is_some() || taken.contains(&*name) {
            name.extend(format!("${}", id.as_u32()).bytes());
        }
        taken.insert(name.clone().into());
        Some(name.into())
    });
    names.collect()
}
