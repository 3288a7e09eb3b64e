//! Turns the older `!nvvm.annotations` into the calling convention and attributes that say the same.

use xllc_ir::metadata::Operand;
use xllc_ir::{Attribute, AttributeSetId, CallingConvention, GlobalId, GlobalKind, Module};

/// The attribute of a variable in unified memory.
pub const MANAGED: &str = "nvvm.managed";

pub fn apply(module: &mut Module) {
    let mut notes: Vec<(GlobalId, String, Vec<u64>)> = Vec::new();
    for node in module.metadata.named("nvvm.annotations").iter().map(|&id| module.metadata.node(id)) {
        let Some(id) = node.operand(0).as_global() else { continue };
        for pair in node.operands[1..].chunks_exact(2) {
            let values = match pair[1].as_node() {
                Some(list) => {
                    module.metadata.node(list).operands.iter().filter_map(Operand::as_int).collect()
                }
                None => Vec::from_iter(pair[1].as_int()),
            };
            notes.extend(pair[0].as_str().map(|key| (id, key.to_owned(), values)));
        }
    }
    for (id, key, values) in notes {
        values.into_iter().for_each(|value| apply_note(module, id, &key, value));
    }
}

fn string(key: &str, value: &str) -> Attribute {
    Attribute::String(key.into(), value.into())
}

/// The set with `attribute` added, in place of a string of the same key.
fn with(module: &Module, set: AttributeSetId, attribute: Attribute) -> AttributeSetId {
    let is_replaced = |each: &Attribute| matches!((each, &attribute), (Attribute::String(one, _), Attribute::String(other, _)) if one == other);
    let mut list: Vec<Attribute> =
        module.attributes(set).list().iter().filter(|each| !is_replaced(each)).cloned().collect();
    list.push(attribute);
    module.intern_attributes(&list)
}

fn apply_note(module: &mut Module, id: GlobalId, key: &str, value: u64) {
    let Some(mut function) = module.globals[id].as_function().cloned() else {
        let set = module.globals[id]
            .as_variable()
            .map(|variable| with(module, variable.attributes, string(MANAGED, "")));
        if let (GlobalKind::Variable(variable), Some(set), "managed", 1) =
            (&mut module.globals[id].kind, set, key, value)
        {
            variable.attributes = set;
        }
        return;
    };
    let (attributes, count) = (&mut function.attributes, module.signature(id).params.len());
    attributes.params.resize(attributes.params.len().max(count), AttributeSetId::default());
    // Positions count the result as 0.
    let mut add_at = |position: u64, attribute: Attribute| {
        let set = match position.checked_sub(1) {
            Some(index) => attributes.params.get_mut(index as usize),
            None => Some(&mut attributes.result),
        };
        set.into_iter().for_each(|set| *set = with(module, *set, attribute.clone()));
    };
    let dimension =
        |family: &str| ["x", "y", "z"].iter().position(|&axis| key.strip_prefix(family) == Some(axis));
    let families =
        [("maxntid", "nvvm.maxntid"), ("reqntid", "nvvm.reqntid"), ("cluster_dim_", "nvvm.cluster_dim")];
    let set = match key {
        "kernel" if value != 0 => {
            function.convention = CallingConvention::PTX_KERNEL;
            None
        }
        "align" if (value & 0xffff).is_power_of_two() => {
            add_at(value >> 16, Attribute::Int("alignstack", value & 0xffff));
            None
        }
        "grid_constant" => {
            add_at(value, string("nvvm.grid_constant", ""));
            None
        }
        "minctasm" | "maxnreg" | "maxclusterrank" => Some(string(&format!("nvvm.{key}"), &value.to_string())),
        "cluster_max_blocks" => Some(string("nvvm.maxclusterrank", &value.to_string())),
        _ => families.iter().find_map(|&(family, name)| {
            let (axis, known) = (dimension(family)?, module.function_attributes(id).string(name));
            let mut sizes: Vec<String> =
                known.into_iter().flat_map(|list| list.split(',')).map(str::to_owned).collect();
            sizes.resize(sizes.len().max(axis + 1), "1".to_owned());
            sizes[axis] = value.to_string();
            Some(string(name, &sizes.join(",")))
        }),
    };
    if let Some(attribute) = set {
        function.attributes.function = with(module, function.attributes.function, attribute);
    }
    module.globals[id].kind = GlobalKind::Function(Box::new(function));
}
