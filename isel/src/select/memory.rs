//! Describes the memory that a selected instruction touches.

use xllc_backend::machine::{Memory, Object};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{AttributeFlags, Op, Value};

use super::Selection;

/// How many steps are followed back from a pointer.
const REACH: usize = 12;

impl Selection<'_> {
    /// Says that the instruction just emitted does the work of a load, a store or an atomic operation.
    pub fn touches(&mut self, access: Value) {
        let memory = self.describe(access);
        self.touches_memory(memory);
    }

    /// Says that the instruction just emitted loads from a table that never changes.
    pub fn touches_constant(&mut self, size: u32) {
        let access = xllc_ir::Access::aligned(size.into());
        self.touches_memory(Memory {
            object: Object::Constant,
            base: None,
            offset: 0,
            size,
            address_space: 0,
            access,
            tbaa: None,
        });
    }

    pub fn touches_memory(&mut self, memory: Memory) {
        self.last().memory = self.machine.memory.push(memory).into();
    }

    pub fn describe(&self, access: Value) -> Memory {
        let body = self.body;
        let pointer = body.operand(access, 0);
        let (base, mut offset) = self.split_offset(pointer);
        let mut base = Some(base);
        let object = match self.object_of(pointer) {
            _ if body.op(access) == Op::Load
                && body.attachment(access, MetadataKind::INVARIANT_LOAD).is_some() =>
            {
                Object::Constant
            }
            object => object,
        };
        if let (Some((_, start)), Object::Global(_)) = (base.and_then(|base| body.as_global(base)), object) {
            (base, offset) = (None, offset.wrapping_add(start));
        }
        Memory {
            object,
            base,
            offset,
            size: self.module.store_size(body.accessed_type(access)) as u32,
            address_space: body.ty(pointer).address_space(),
            access: body.access(access),
            tbaa: body.attachment(access, MetadataKind::TBAA),
        }
    }

    /// A pointer as another plus a constant.
    pub fn split_offset(&self, mut pointer: Value) -> (Value, i64) {
        let mut total = 0i64;
        for _ in 0..REACH {
            let Some([base, offset]) = self.body.matches(pointer, Op::PtrAdd) else { break };
            let Some(offset) = self.body.as_signed(offset) else { break };
            (pointer, total) = (base, total.wrapping_add(offset));
        }
        (pointer, total)
    }

    fn object_of(&self, mut pointer: Value) -> Object {
        let (body, module) = (self.body, self.module);
        for _ in 0..REACH {
            match body.op(pointer) {
                Op::PtrAdd | Op::AddrSpaceCast => pointer = body.operand(pointer, 0),
                // A pointer that steps through a loop stays in the object where it started.
                Op::Phi if body.operand_count(pointer) == 2 => {
                    let steps = |each: Value| body.matches(each, Op::PtrAdd) == Some([pointer]);
                    match body.args(pointer) {
                        [start, next] | [next, start] if steps(next) => pointer = start,
                        _ => break,
                    }
                }
                Op::Alloca => return self.slot_of(pointer).map_or(Object::Unknown, Object::Local),
                Op::Param => {
                    let attributes =
                        module.function(body.function).attributes.param(pointer.as_u32() as usize);
                    let noalias = module.attributes(attributes).has(AttributeFlags::NOALIAS);
                    return if noalias { Object::NoAlias(pointer) } else { Object::Argument };
                }
                _ => {
                    let Some((id, _)) = body.as_global(pointer) else { break };
                    return match module.globals[id].as_variable() {
                        Some(variable) if variable.constant => Object::Constant,
                        // Undefined shared arrays all start at one address.
                        Some(_) if module.size_of(module.globals[id].value_type) > 0 => Object::Global(id),
                        _ => Object::Unknown,
                    };
                }
            }
        }
        Object::Unknown
    }
}
