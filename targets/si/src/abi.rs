//! Where things lie when a kernel or a function starts.

use xllc_backend::machine::{Reg, Unit};
use xllc_ir::{AttributeFlags, CallingConvention, GlobalId, Module, Type};
use xllc_isel::call::{Assigner, Location, Piece};

use crate::processors::{ARCHITECTED_SCRATCH, FEW_SGPRS_BUG, IDS_IN_TRAP_REGISTERS, PACKED_IDS, PRELOAD};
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

    pub fn is_group_id(self) -> bool {
        (Input::GroupX..=Input::GroupZ).contains(&self)
    }

    pub fn width(self) -> u8 {
        if (Input::GroupX..=Input::ItemZ).contains(&self) { 1 } else { 2 }
    }

    /// Its register in a call. The three work-item ids share one, with ten bits each.
    pub fn in_call(self, chip: &Subtarget) -> Option<Reg> {
        let unit = match self {
            _ if self.is_group_id() && chip.has(IDS_IN_TRAP_REGISTERS) => return None,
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
}

/// Which registers hold what when a kernel starts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    /// Those that arrive in SGPRs.
    scalar_inputs: Inputs,
    /// The descriptor of scratch memory comes first.
    first_input: Unit,
    /// The leading parameters that are in SGPRs too, after the inputs, and how many words they take.
    pub preloaded_parameters: usize,
    pub preloaded_words: Unit,
    /// The work-group's ids follow these.
    pub user_sgprs: Unit,
    has_packed_ids: bool,
}

impl Entry {
    const MOST_USER_SGPRS: Unit = 16;

    pub fn new(chip: &Subtarget, inputs: Inputs, arguments: &KernelArguments) -> Self {
        let is_in_sgprs = |input: &Input| {
            *input < Input::ItemX && !(input.is_group_id() && chip.has(IDS_IN_TRAP_REGISTERS))
        };
        let mut this = Self {
            scalar_inputs: inputs.iter().filter(is_in_sgprs).collect(),
            first_input: if chip.has(ARCHITECTED_SCRATCH) { 0 } else { 4 },
            has_packed_ids: chip.has(PACKED_IDS),
            ..Self::default()
        };
        let start = this.first_preloaded();
        for argument in arguments
            .list
            .iter()
            .take_while(|each| each.is_in_register && chip.has(PRELOAD) && chip.runtime == Runtime::Hsa)
        {
            let end = (argument.offset + argument.size).div_ceil(4);
            if end > u64::from(Self::MOST_USER_SGPRS - start) {
                break;
            }
            (this.preloaded_parameters, this.preloaded_words) = (this.preloaded_parameters + 1, end as Unit);
        }
        let fewest = if chip.has(FEW_SGPRS_BUG) {
            Self::MOST_USER_SGPRS - this.words_of(Input::GroupX..Input::ItemX)
        } else {
            0
        };
        Self { user_sgprs: (start + this.preloaded_words).max(fewest), ..this }
    }

    fn words_of(&self, range: std::ops::Range<Input>) -> Unit {
        self.scalar_inputs
            .iter()
            .filter(|input| range.contains(input))
            .map(|input| Unit::from(input.width()))
            .sum()
    }

    pub fn first_preloaded(&self) -> Unit {
        self.first_input + self.words_of(Input::DispatchPointer..Input::GroupX)
    }

    pub fn register(&self, input: Input) -> Reg {
        let unit = match input.item_dimension() {
            Some(dimension) => V0 + if self.has_packed_ids { 0 } else { dimension as Unit },
            None if input.is_group_id() => self.user_sgprs + self.words_of(Input::GroupX..input),
            None => self.first_input + self.words_of(Input::DispatchPointer..input),
        };
        Reg::physical(unit, input.width())
    }

    /// The SGPR that holds the wave's offset into scratch memory, if the kernel asks for it.
    pub fn wave_offset(&self) -> Reg {
        Reg::physical(self.user_sgprs + self.words_of(Input::GroupX..Input::ItemX), 1)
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
    /// It asks to be preloaded.
    pub is_in_register: bool,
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
                is_in_register: pointee.is_none()
                    && !ty.is_compound()
                    && attributes.has(AttributeFlags::INREG),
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
