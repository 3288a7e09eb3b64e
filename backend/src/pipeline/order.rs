//! The order that passes rely on, as data against which every pipeline is checked.

/// In each list, a pass first runs before the next one first does.
pub type PassOrder = &'static [&'static [&'static str]];

const SHARED: PassOrder = &[
    // Requests are judged before hints are dropped, and forbidden calls after dead code is.
    &["check-requests", "prepare", "simplify-cfg", "forbidden-calls"],
    // A block move becomes accesses, whose spaces and neighbours are then found.
    &["prepare", "expand-intrinsics", "infer-address-spaces", "merge-accesses"],
    // What an atomic becomes depends on its space.
    &["infer-address-spaces", "expand-atomics"],
    // These make IR of any type.
    &["expand-atomics", "legalize"],
    &["typepromotion", "lower-switch", "legalize"],
    &["merge-accesses", "legalize"],
    // These take legal IR. What `sink` copies into blocks, `cse` and `licm` would take back.
    &["legalize", "combine", "cse", "loop-reduce", "licm", "sink"],
    // These need machine SSA, and the last numbers the registers anew.
    &["release-ir", "machine-licm", "machine-cse", "machine-dce", "regalloc"],
    &["machine-scheduler", "regalloc", "machine-copy-propagation"],
    // Only the last leaves blocks that end in no jump.
    &["regalloc", "branch-folder", "tail-duplication", "block-placement", "fall-through"],
];

/// `running` are the passes in order, `omitted` the shared ones that were left out, and `asked` those that should be.
pub fn check(running: &[&str], omitted: &[&str], asked: &[&str], own: PassOrder) -> Result<(), String> {
    if let Some(name) = asked.iter().find(|name| !omitted.contains(name)) {
        return Err(format!("the target omits `{name}`, which is no shared pass"));
    }
    SHARED.iter().chain(own).try_for_each(|list| check_list(running, omitted, list))
}

fn check_list(running: &[&str], omitted: &[&str], list: &[&str]) -> Result<(), String> {
    let mut latest = 0;
    for name in list.iter().filter(|name| !omitted.contains(name)) {
        let position = running.iter().position(|each| each == name);
        let position = position.ok_or_else(|| format!("the order names `{name}`, which is no pass"))?;
        if position < latest {
            return Err(format!("`{}` must run before `{name}`", running[latest]));
        }
        latest = position;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{check, check_list};

    #[test]
    fn a_wrong_order_and_a_stray_name_are_found() {
        let outcome = |list: &[&str]| check_list(&["a", "c", "d", "a"], &["b"], list);
        assert_eq!(outcome(&["a", "b", "c", "d"]), Ok(()));
        assert_eq!(outcome(&["d", "b", "c"]).unwrap_err(), "`d` must run before `c`");
        assert_eq!(outcome(&["a", "e"]).unwrap_err(), "the order names `e`, which is no pass");
        assert_eq!(
            check(&["a"], &[], &["a"], &[]).unwrap_err(),
            "the target omits `a`, which is no shared pass"
        );
    }
}
