//! Outlining a nest into a GPU kernel, and the host code that launches it.
//!
//! Each dimension of the nest becomes one of the grid, the innermost being `x` so that neighbouring threads touch
//! neighbouring memory. A thread strides over the grid, which may therefore be smaller than the nest.
//!
//! The kernel's one parameter points to one buffer, which starts with the frame:
//!
//! | Offset | Holds |
//! |---|---|
//! | 0 | A word that the kernel sets to have its results thrown away |
//! | 8 + 24 k | For array k: its address on the host, its size, and what to add to a host address to get an offset in the buffer |
//! | Then | The values that the nest uses, and after the frame the arrays, written ones first |
//!
//! Pointers keep their host values in the kernel, so comparing or storing them means what it did. Only an access
//! translates its address.

mod exact;

use rustc_hash::FxHashMap;
use xllc_ir::{
    Access, Block, Body, Builder, CallingConvention, Constant, ConstantKind, Cursor, Function, Global,
    GlobalId, GlobalKind, IntPredicate, Module, Op, Type, Unit, Value,
};

pub use self::exact::kernel_refusal;
use super::counted::{CountedLoop, Guard, create_loop};
use super::frame::{Frame, Layout};
use super::outline::{Dimension, Source};
use super::runtime::{add_variable, address, call, declare};
use super::sites::{at_site, editable_analyses};
use crate::analysis::Loops;
use crate::expr::Emitter;
use crate::transform::cse::remove_dead_code;

pub const MOST_DIMENSIONS: usize = 3;
/// The threads of a block along x, y and z, by the number of dimensions.
const BLOCK_SHAPES: [[i64; 3]; MOST_DIMENSIONS] = [[128, 1, 1], [32, 8, 1], [32, 4, 2]];
/// Along each axis.
const MOST_BLOCKS: i64 = 65535;
const WORD: Access = Access::aligned(8);

/// What a GPU target tells the generator.
pub struct Device {
    pub triple: &'static str,
    pub kernel_convention: CallingConvention,
    /// The name by which the launcher finds the kernel in its module.
    pub kernel_name: &'static str,
    /// For x, y and z, the `i32 ()` intrinsics that give the thread's place in its block, the block's place in the
    /// grid, and the number of blocks.
    pub positions: [[&'static str; 3]; 3],
    /// The [`Runtime`](super::Runtime) that loads the driver, moves the buffer and starts the kernel. Its entry is
    /// `i1 (ptr state, ptr code, ptr frame, i64 frame size, i64 arrays, i64 written arrays, 3 x i32 blocks, 3 x i32
    /// threads)`, and says whether the results are there. If not, it has changed nothing.
    pub launcher: &'static str,
}

/// An array that is copied to the device.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub start: Value,
    /// In bytes, as an `i64`.
    pub size: Value,
    pub is_written: bool,
    /// Each instruction that accesses it, with the number of the pointer's operand.
    pub uses: Vec<(Value, usize)>,
}

/// A nest as a module of its own.
pub struct Kernel {
    pub unit: Unit,
    pub launch: Launch,
}

/// What the host must pass to a kernel.
pub struct Launch {
    layout: Layout,
    /// Written ones first.
    transfers: Vec<Transfer>,
    /// Along x, y and z.
    trips: Vec<Value>,
}

/// Where the frame describes an array: its start, its size and its shift.
fn table_entry(array: usize) -> [i64; 3] {
    [8, 16, 24].map(|field| 24 * array as i64 + field)
}

impl Kernel {
    /// The nest, which [`kernel_refusal`] has passed, stays as it is. Its host has 64-bit pointers, and fuses
    /// `llvm.fmuladd` for the types that `fuses` says.
    pub fn new(
        host: &Module,
        body: &Body,
        loops: &Loops,
        dimensions: &[Dimension],
        mut transfers: Vec<Transfer>,
        device: &Device,
        fuses: &dyn Fn(Type) -> bool,
    ) -> Self {
        transfers.sort_by_key(|transfer| !transfer.is_written);
        let mut module = Module::default();
        module.triple = device.triple.to_owned();
        let function =
            Function { defined: true, convention: device.kernel_convention, ..Function::default() };
        let ty = module.types.function(Type::VOID, &[Type::PTR], false);
        let id = module.add_global(Global::new(
            device.kernel_name.as_bytes(),
            ty,
            GlobalKind::Function(function.into()),
        ));
        let mut kernel = Body::new(id.expect("the first name"), &[Type::PTR]);
        let mut frame = Frame::new(kernel.params().next().expect("a parameter"));

        let source = Source { module: host, body, loops, dimensions };
        let (site, numbers) = stride_over_grid(&mut module, &mut kernel, &mut frame, &source, device);
        let copies = source.copy_trip(&mut kernel, &mut frame, site, &numbers, None);
        translate_addresses(&module, &mut kernel, frame.pointer, &transfers, &copies);
        exact::adapt(&source, &mut module, &mut kernel, frame.pointer, &copies, fuses);
        remove_dead_code(&module, &mut kernel);

        let layout = frame.lay_out(host, &mut kernel, table_entry(transfers.len())[0] as u64);
        let trips = dimensions.iter().rev().map(|dimension| dimension.trips).collect();
        Self { unit: Unit { module, bodies: vec![kernel] }, launch: Launch { layout, transfers, trips } }
    }
}

/// Writes the loops in which a thread visits its trips. Returns the innermost site and the number of each trip.
fn stride_over_grid(
    module: &mut Module,
    kernel: &mut Body,
    frame: &mut Frame,
    source: &Source,
    device: &Device,
) -> (Block, Vec<Value>) {
    let (mut site, done) = (kernel.entry(), kernel.add_block());
    Builder::new(module, kernel, Cursor::End(site)).jump(done);
    Builder::new(module, kernel, Cursor::End(done)).ret(None);
    let (mut dominators, mut loops, mut regions) = editable_analyses(kernel);
    let (count, mut numbers) = (source.dimensions.len(), Vec::new());
    for (dimension, axis) in source.dimensions.iter().zip((0..count).rev()) {
        let intrinsics = device.positions[axis].map(|name| declare(module, name.as_bytes(), Type::I32, &[]));
        let upper = frame.import(source.body, kernel, dimension.trips);
        let mut builder = at_site(module, kernel, site);
        let emitter = Emitter::new(&mut builder);
        let [thread, block, blocks] =
            intrinsics.map(|id| emitter.with(|builder| call(builder, Type::I32, id, &[])));
        let width = BLOCK_SHAPES[count - 1][axis];
        let [lower, stride] = [block * width + thread, blocks * width].map(|each| each.to(Type::I64).value);
        let (predicate, guard) = (IntPredicate::Slt, Guard::UnlessProven);
        let counted = CountedLoop { lower, upper, stride, predicate, guard, is_parallel: false };
        let new = create_loop(module, kernel, &mut dominators, &mut loops, &mut regions, site, &counted);
        site = new.header;
        numbers.push(new.counter);
    }
    (site, numbers)
}

fn translate_addresses(
    module: &Module,
    kernel: &mut Body,
    buffer: Value,
    transfers: &[Transfer],
    copies: &[(Value, Value)],
) {
    let copies: FxHashMap<Value, Value> = copies.iter().copied().collect();
    for (array, transfer) in transfers.iter().enumerate() {
        let start = kernel.after_phis(kernel.entry());
        let mut builder = Builder::new(module, kernel, start);
        let field = builder.ptr_offset(buffer, table_entry(array)[2]);
        let shift = builder.load(Type::I64, field, WORD);
        let origin = builder.ptr_add(buffer, shift);
        for &(original, operand) in &transfer.uses {
            let (access, pointer) = (copies[&original], builder.operand(copies[&original], operand));
            builder.seek(Cursor::Before(access));
            let on_host = builder.cast(Op::PtrToInt, pointer, Type::I64);
            let on_device = builder.ptr_add(origin, on_host);
            builder.set_operand(access, operand, on_device);
        }
    }
}

impl Launch {
    /// Embeds the kernel's `code`, and adds a call of `launcher` to `site`. Returns whether it ran the nest.
    pub fn emit(
        &self,
        module: &mut Module,
        body: &mut Body,
        site: Block,
        code: &[u8],
        launcher: GlobalId,
    ) -> Value {
        let name = module.globals[body.function].name.clone();
        let text = Constant::new(
            module.types.array(Type::I8, code.len() as u64 + 1),
            ConstantKind::Bytes([code, b"\0"].concat().into()),
        );
        let code = add_variable(module, &[&*name, b".code"].concat(), text, true);
        let state = add_variable(module, &[&*name, b".kernel"].concat(), Constant::zero(Type::PTR), false);

        let mut builder = at_site(module, body, site);
        let mut arguments =
            vec![address(&mut builder, state), address(&mut builder, code), self.layout.fill(&mut builder)];
        let emitter = Emitter::new(&mut builder);
        let frame = emitter.wrap(arguments[2]);
        emitter.store(frame, emitter.int(Type::I64, 0), WORD);
        for (array, transfer) in self.transfers.iter().enumerate() {
            for (offset, value) in table_entry(array).into_iter().zip([transfer.start, transfer.size]) {
                emitter.store(frame.offset(offset), emitter.wrap(value), WORD);
            }
        }
        let written = self.transfers.iter().filter(|transfer| transfer.is_written).count();
        let sizes = [module.size_of(self.layout.ty) as i64, self.transfers.len() as i64, written as i64];
        arguments.extend(sizes.map(|size| emitter.int(Type::I64, size).value));
        let shape = BLOCK_SHAPES[self.trips.len() - 1];
        for (axis, width) in shape.into_iter().enumerate() {
            let trips = self.trips.get(axis).map_or(emitter.int(Type::I64, 1), |&trips| emitter.wrap(trips));
            arguments.push(((trips - 1) / width + 1).binary(Op::UMin, MOST_BLOCKS).to(Type::I32).value);
        }
        arguments.extend(shape.map(|width| emitter.int(Type::I32, width).value));
        call(&mut builder, Type::I1, launcher, &arguments)
    }
}
