//! Describes the memory that a selected instruction touches.

use xllc_backend::analysis::alias::{self, Location, Scopes};
use xllc_backend::machine::{Memory, Object};
use xllc_ir::{Access, Value};

use super::Selection;

impl Selection<'_> {
    /// Says that the instruction just emitted does the work of a load, a store or an atomic operation.
    pub fn touches(&mut self, access: Value) {
        let memory = self.describe(access);
        self.touches_memory(memory);
    }

    /// Says that the instruction just emitted loads from a table that never changes.
    pub fn touches_constant(&mut self, size: u32) {
        self.touches_memory(Memory {
            object: Object::Constant,
            base: None,
            offset: 0,
            size,
            address_space: 0,
            access: Access::aligned(size.into()),
            tbaa: None,
            scopes: Scopes::default(),
            trip: 0,
        });
    }

    pub fn touches_memory(&mut self, memory: Memory) {
        self.last().memory = self.machine.memory.push(memory).into();
    }

    /// Says that the instruction just emitted touches at most `size` bytes from the first operand of a target's operation.
    pub fn touches_bytes(&mut self, operation: Value, size: u64) {
        let location = Location::of_bytes(self.module, self.body, operation, size);
        self.touches_memory(self.memory_at(location, Access::aligned(1)));
    }

    pub fn describe(&self, access: Value) -> Memory {
        self.memory_at(Location::of(self.module, self.body, access), self.body.access(access))
    }

    fn memory_at(&self, location: Location, access: Access) -> Memory {
        let Location { object, base, offset, size, space, tbaa, scopes, is_constant } = location;
        let object = match object {
            _ if is_constant => Object::Constant,
            alias::Object::Stack(alloca) => self.slot_of(alloca).map_or(Object::Unknown, Object::Local),
            alias::Object::Global(id) => Object::Global(id),
            alias::Object::Exclusive(parameter) => Object::NoAlias(parameter),
            alias::Object::Parameter => Object::Argument,
            alias::Object::Unknown => Object::Unknown,
        };
        Memory {
            object,
            base,
            offset,
            size: size as u32,
            address_space: space,
            access,
            tbaa,
            scopes,
            trip: 0,
        }
    }

    /// A pointer as another plus a constant.
    pub fn split_offset(&self, pointer: Value) -> (Value, i64) {
        alias::split_constant_offset(self.body, pointer)
    }
}
