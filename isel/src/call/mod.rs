//! Calls, parameters and returns, for targets that pass values in registers and on a stack.
//!
//! A target says where each legal part goes and how to reach its stack. Registers become fixed operands,
//! which the allocator turns into one parallel copy. A result that does not fit in registers is returned
//! through a hidden first parameter.

mod incoming;
mod outgoing;
mod pieces;
mod tail;

use smallvec::SmallVec;
use xllc_backend::lowering::Part;
use xllc_backend::machine::{Class, Operand, Reg, Slot, Unit};
use xllc_ir::{AttributeFlags, Result, Type, Value};

use crate::select::{Regs, Selector};

pub(crate) use outgoing::note_argument_alignments;
pub use pieces::result_locations;

/// What each register of a [`Location::Straddling`] holds.
const WORD_BYTES: u64 = 4;

/// One legal part of an argument or a result.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub part: Part,
    /// The type of the whole argument.
    pub whole: Type,
    /// Its position among the argument's parts, and their number.
    pub index: usize,
    pub count: usize,
    pub attributes: AttributeFlags,
    /// The size and alignment of what a `byval` pointer points at; such a piece goes on the stack.
    pub by_value: Option<(u64, u64)>,
    /// What an `alignstack` attribute asks of its place on the stack.
    pub stack_align: Option<u64>,
    /// Passed to the `...`.
    pub is_variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// The class, and the first unit.
    Register(Class, Unit),
    /// The class to load it into, and the offset from the first stack argument.
    Stack(Class, u64),
    /// A `byval` argument whose first words go in these one-unit registers, and any others first on the stack.
    /// The callee stores the registers at `home`, a negative offset that joins the two parts.
    Straddling { class: Class, first: Unit, count: u8, home: i64 },
    /// A register of the class `whole`, as two of the class `half`. The lower goes in this register, and the higher
    /// first on the stack.
    Divided { class: Class, unit: Unit, whole: Class, half: Class },
}

/// Hands out the locations for one list of pieces, in order.
pub trait Assigner {
    fn assign(&mut self, piece: &Piece) -> Location;
    /// Whether the caller passes the address of a copy in the piece's stead.
    fn passes_by_address(&self, _piece: &Piece) -> bool {
        false
    }

    /// The bytes of stack handed out so far.
    fn stack_bytes(&self) -> u64;
}

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Slot(Slot, i64),
    /// From the first stack argument of a call that is about to be made.
    Outgoing(i64),
    Pointer(Reg, i64),
}

impl Place {
    pub fn plus(self, bytes: u64) -> Self {
        match self {
            Self::Slot(slot, offset) => Self::Slot(slot, offset + bytes as i64),
            Self::Outgoing(offset) => Self::Outgoing(offset + bytes as i64),
            Self::Pointer(reg, offset) => Self::Pointer(reg, offset + bytes as i64),
        }
    }
}

/// A call that is ready to be emitted.
pub struct Call {
    pub instruction: Value,
    /// The fixed defs and uses. The target adds the callee and the clobbers.
    pub operands: SmallVec<[Operand; 8]>,
    /// It replaces the return that follows it.
    pub is_tail: bool,
}

/// What a function's calls and returns leave for its parameters, which are selected last.
#[derive(Default)]
pub(crate) struct CallState {
    /// Stands for the outgoing arguments in alias queries.
    outgoing: Option<Slot>,
    /// Holds the hidden parameter.
    pub result_address: Option<Reg>,
    /// The unnamed register arguments that a thunk passes on.
    forwarded: Vec<(Reg, Unit)>,
    /// A tail call puts its stack arguments in the place of the function's own.
    overwrites_parameters: bool,
}

pub trait CallLowering<'a>: Selector<'a> {
    type Assigner: Assigner;

    fn argument_assigner(&self) -> Self::Assigner;

    /// If it puts any piece on the stack, the result is returned through memory.
    fn result_assigner(&self) -> Self::Assigner;

    /// Where a function also returns the address of a result that went through memory.
    fn returned_address_register(&self) -> Option<Unit> {
        None
    }

    /// Loads `bytes` bytes, naturally aligned, and zero-extends them to a register of `class`.
    fn load(&mut self, place: Place, bytes: u64, class: Class) -> Reg;

    /// Stores the low `bytes` bytes of a register, naturally aligned.
    fn store(&mut self, place: Place, bytes: u64, reg: Reg);

    fn address_of(&mut self, place: Place) -> Reg;

    /// The class through which this many bytes are copied.
    fn class_for_bytes(&self, bytes: u64) -> Class;

    fn emit_call(&mut self, call: Call) -> Result<()>;

    /// `operands` are the fixed uses.
    fn emit_return(&mut self, operands: &[Operand]);

    /// The most bytes that one `load` or `store` of a copy moves.
    fn widest_copy(&self) -> u64 {
        4
    }

    /// Copies a `byval` argument. A target with a library may call `memcpy` for a long one.
    fn copy_bytes(&mut self, to: Place, from: Reg, size: u64, align: u64) {
        copy_inline(self, to, from, size, align);
    }

    /// Whether the target can jump to this call's callee, once the shared conditions hold. If not, `musttail` is refused.
    fn allows_tail_call(&self, _call: Value) -> bool {
        false
    }

    /// The registers that may hold something for the `...` of a function whose named parameters left `named` so.
    fn unnamed_registers(&self, _named: &Self::Assigner) -> Vec<(Class, Unit)> {
        Vec::new()
    }

    /// A `signext i1` as it is passed: a word of zeros or of ones.
    fn spread_truth(&mut self, truth: Value) -> Reg;

    /// Any other `i1`, for a target whose truths are not yet numbers in registers of `class`.
    fn truth_as_number(&mut self, truth: Value, _class: Class) -> Reg {
        self.reg(truth)
    }

    /// The assigner as the function's named parameters leave it.
    fn assign_parameters(&self) -> Self::Assigner {
        pieces::locate_parameters(self).1
    }

    /// Defines the parameters. `extra` are more registers that hold something on entry. Returns those, and the
    /// assigner as the named parameters left it.
    fn lower_parameters(&mut self, extra: &[(Class, Unit)]) -> (Regs, Self::Assigner) {
        incoming::lower_parameters(self, extra)
    }

    /// Emits a call and defines its result.
    fn lower_call(&mut self, call: Value) -> Result<()> {
        tail::refuse_if_forced(self, call, "it is not followed by a return")?;
        outgoing::emit_call(self, call)
    }

    /// Emits a return, or a jump to the callee of the call before it.
    fn lower_return(&mut self, ret: Value) -> Result<()> {
        match tail::call_before(self, ret)? {
            Some(call) => tail::emit_jump(self, call),
            None => {
                incoming::lower_return(self, ret);
                Ok(())
            }
        }
    }
}

pub fn copy_inline<'a>(target: &mut impl CallLowering<'a>, to: Place, from: Reg, size: u64, align: u64) {
    let mut done = 0;
    while done < size {
        let bytes = target.widest_copy().min(align).min(1 << (size - done).ilog2());
        let reg = target.load(Place::Pointer(from, done as i64), bytes, target.class_for_bytes(bytes));
        target.store(to.plus(done), bytes, reg);
        done += bytes;
    }
}
