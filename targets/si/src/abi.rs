//! Where things lie when a kernel or a function starts.

use xllc_backend::machine::{Reg, Unit};
use xllc_ir::{AttributeFlags, CallingConvention, GlobalId, Module, Type};
use xllc_isel::call::{Assigner, Location, Piece};

use crate::registers::{V0, class};
use crate::subtarget::{Runtime, Subtarget};

/// What the hardware or a caller provides, in the order of a kernel's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    DispatchPointer,
    QueuePointer,
    Arguments,
    DispatchId,
    FlatScratch,
    GroupX,
    GroupY,
    GroupZ,
    ItemX,
    ItemY,
    ItemZ,
    /// In a kernel, these follow its arguments.
    ImplicitArguments,
}

impl Input {
    pub const ALL: [Input; 12] = {
        use Input::*;
        [
            DispatchPointer,
            QueuePointer,
            Arguments,
            DispatchId,
            FlatScratch,
            GroupX,
            GroupY,
            GroupZ,
            ItemX,
            ItemY,
            ItemZ,
            ImplicitArguments,
        ]
    };

    /// Of the operation that reads it.
    pub const fn name(self) -> &'static str {
        [
            "llvm.amdgcn.dispatch.ptr",
            "llvm.amdgcn.queue.ptr",
            "llvm.amdgcn.kernarg.segment.ptr",
            "llvm.amdgcn.dispatch.id",
            "xllc.si.flat.scratch.init",
            "llvm.amdgcn.workgroup.id.x",
            "llvm.amdgcn.workgroup.id.y",
            "llvm.amdgcn.workgroup.id.z",
            "llvm.amdgcn.workitem.id.x",
            "llvm.amdgcn.workitem.id.y",
            "llvm.amdgcn.workitem.id.z",
            "llvm.amdgcn.implicitarg.ptr",
        ][self as usize]
    }

    /// The attribute by which a function says that neither it nor its callees need this.
    pub fn denial(self) -> &'static str {
        [
            "amdgpu-no-dispatch-ptr",
            "amdgpu-no-queue-ptr",
            "",
            "amdgpu-no-dispatch-id",
            "amdgpu-no-flat-scratch-init",
            "amdgpu-no-workgroup-id-x",
            "amdgpu-no-workgroup-id-y",
            "amdgpu-no-workgroup-id-z",
            "amdgpu-no-workitem-id-x",
            "amdgpu-no-workitem-id-y",
            "amdgpu-no-workitem-id-z",
            "amdgpu-no-implicitarg-ptr",
        ][self as usize]
    }

    /// The dimension of a work-item's id.
    pub fn item_dimension(self) -> Option<usize> {
        (self as usize).checked_sub(Input::ItemX as usize).filter(|&dimension| dimension < 3)
    }

    pub fn width(self) -> u8 {
        if (Input::GroupX..=Input::ItemZ).contains(&self) { 1 } else { 2 }
    }

    /// Its register in a call. The three work-item ids share one, with ten bits each.
    pub fn in_call(self) -> Option<Reg> {
        let unit = match self {
            Input::Arguments | Input::FlatScratch => return None,
            Input::DispatchPointer => 4,
            Input::QueuePointer => 6,
            Input::ImplicitArguments => 8,
            Input::DispatchId => 10,
            Input::GroupX | Input::GroupY | Input::GroupZ => 12 + (self as Unit - Input::GroupX as Unit),
            Input::ItemX | Input::ItemY | Input::ItemZ => V0 + 31,
        };
        Some(Reg::physical(unit, self.width()))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs(u16);

impl Inputs {
    pub fn contains(self, input: Input) -> bool {
        self.0 >> input as u16 & 1 != 0
    }

    pub fn insert(&mut self, input: Input) {
        self.0 |= 1 << input as u16;
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Input> {
        Input::ALL.into_iter().filter(move |&input| self.contains(input))
    }

    /// The first SGPR after those that a kernel's inputs before `end` fill, the scratch descriptor included.
    pub fn sgprs_before(self, end: Input) -> Unit {
        4 + self.iter().take_while(|&input| input < end).map(|input| Unit::from(input.width())).sum::<Unit>()
    }

    pub fn in_kernel(self, input: Input) -> Reg {
        let unit =
            input.item_dimension().map_or(self.sgprs_before(input), |dimension| V0 + dimension as Unit);
        Reg::physical(unit, input.width())
    }

    /// The SGPR that holds the wave's offset into scratch memory, if the kernel asks for it.
    pub fn wave_offset(self) -> Reg {
        Reg::physical(self.sgprs_before(Input::ItemX), 1)
    }
}

impl FromIterator<Input> for Inputs {
    fn from_iter<T: IntoIterator<Item = Input>>(inputs: T) -> Self {
        Self(inputs.into_iter().fold(0, |all, input| all | 1 << input as u16))
    }
}

pub fn is_kernel(module: &Module, function: GlobalId) -> bool {
    matches!(
        module.function(function).convention,
        CallingConvention::AMDGPU_KERNEL | CallingConvention::SPIR_KERNEL
    )
}

#[derive(Clone, Copy, Debug)]
pub struct KernelArgument {
    pub ty: Type,
    /// The parameter is the address of these bytes.
    pub is_by_reference: bool,
    pub offset: u64,
    pub size: u64,
}

/// The layout of a kernel's argument segment.
#[derive(Clone, Debug, Default)]
pub struct KernelArguments {
    pub list: Vec<KernelArgument>,
    pub end: u64,
    pub align: u64,
    /// Where the implicit arguments start.
    pub implicit: u64,
}

impl KernelArguments {
    pub fn new(chip: &Subtarget, module: &Module, kernel: GlobalId) -> Self {
        // Without a runtime, the sizes of the grid come first.
        let start = if chip.runtime == Runtime::Bare { 36 } else { 0 };
        let mut this = Self { align: 4, ..Self::default() };
        for (index, &ty) in module.signature(kernel).params.iter().enumerate() {
            let attributes = module.attributes(module.function(kernel).attributes.param(index));
            let pointee = attributes.ty("byref");
            let stated = attributes.int("align").filter(|_| pointee.is_some());
            let ty = pointee.unwrap_or(ty);
            let (size, align) =
                (module.size_of(ty).min(1 << 32), stated.unwrap_or(module.align_of(ty).into()));
            let offset = this.end.next_multiple_of(align);
            this.list.push(KernelArgument {
                ty,
                is_by_reference: pointee.is_some(),
                offset: start + offset,
                size,
            });
            (this.end, this.align) = (offset + size, this.align.max(align));
        }
        this.implicit = start + this.end.next_multiple_of(if chip.runtime == Runtime::Hsa { 8 } else { 4 });
        this.end += start;
        this
    }
}

/// LLVM's convention for functions: VGPRs in order, SGPRs from `s16` for `inreg`, and then the stack.
pub struct CallAssigner {
    vgprs: std::ops::Range<Unit>,
    sgprs: std::ops::Range<Unit>,
    stack: u64,
}

impl CallAssigner {
    pub fn for_arguments() -> Self {
        Self { vgprs: V0..V0 + 31, sgprs: 16..30, stack: 0 }
    }

    pub fn for_results() -> Self {
        Self { vgprs: V0..V0 + 32, sgprs: 0..0, stack: 0 }
    }
}

impl Assigner for CallAssigner {
    fn assign(&mut self, piece: &Piece) -> Location {
        let width =
            piece.part.bits.div_ceil(32).max(if piece.part.ty == Type::I64 { 2 } else { 1 }).min(8) as u8;
        if piece.by_value.is_none() {
            let first = self.sgprs.start.next_multiple_of(Unit::from(width).next_power_of_two().min(4));
            let is_scalar = piece.attributes.contains(AttributeFlags::INREG) && piece.part.ty != Type::I1;
            if is_scalar && first + Unit::from(width) <= self.sgprs.end {
                self.sgprs.start = first + Unit::from(width);
                return Location::Register(class(false, width), first);
            }
            self.vgprs.start = self.vgprs.start.saturating_add(width.into());
            if self.vgprs.start <= self.vgprs.end {
                return Location::Register(class(true, width), self.vgprs.start - Unit::from(width));
            }
        }
        let (size, align) = piece.by_value.unwrap_or((4 * u64::from(width), 4));
        let offset = self.stack.next_multiple_of(align.max(4));
        self.stack = offset + size.next_multiple_of(4);
        Location::Stack(class(true, width), offset)
    }

    fn stack_bytes(&self) -> u64 {
        self.stack
    }
}
