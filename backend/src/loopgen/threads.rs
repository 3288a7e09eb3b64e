//! Running a loop's trips on threads, through the GNU OpenMP runtime.
//!
//! ```text
//! parent:  GOMP_parallel_loop_dynamic(worker, &frame, 0, 0, trips, 1, chunk, 0)
//! worker:  if (its floating-point mode is the parent's)
//!              while (GOMP_loop_dynamic_next(&first, &end))
//!                  for (trip = first; trip < end; trip++) BODY
//!          GOMP_loop_end_nowait()
//! ```
//!
//! The parent's thread is one of the workers, so it makes the trips that the others leave.

use xllc_ir::{
    Access, Block, Body, Builder, Cursor, GlobalId, GlobalKind, IntPredicate, Module, Op, Type, Value,
};

use super::counted::{CountedLoop, Guard, create_loop};
use super::environment::float_mode;
use super::frame::Frame;
use super::outline::{Dimension, Source};
use super::runtime::{add_internal, address, call, declare, function_like};
use super::sites::{at_site, editable_analyses};
use crate::analysis::Loops;
use crate::expr::Emitter;
use crate::transform::cse::remove_dead_code;

/// What the generated code calls.
pub const OPENMP_FUNCTIONS: [&[u8]; 4] = [
    b"GOMP_parallel_loop_dynamic",
    b"GOMP_loop_dynamic_next",
    b"GOMP_loop_end_nowait",
    b"omp_get_max_threads",
];

/// Threads take chunks as they become free, which evens out triangular loops and busy cores. More chunks even them
/// out better, and cost an atomic operation each.
const CHUNKS_PER_THREAD: i64 = 16;

/// Adds code to `site` that makes all the trips of `dimension`, a loop of `body`, and leaves that loop as it is. The
/// trips number less than half of what a C `long` holds. Returns the body of the new function that the threads run.
pub fn create_parallel_loop(
    module: &mut Module,
    body: &mut Body,
    loops: &Loops,
    site: Block,
    dimension: &Dimension,
) -> Body {
    let (long, int, ptr) = (body.ty(dimension.trips), Type::I32, Type::PTR);
    let [start, next, end, threads] = OPENMP_FUNCTIONS;
    let start = declare(module, start, Type::VOID, &[ptr, ptr, int, long, long, long, long, int]);
    let (next, end) = (declare(module, next, Type::I1, &[ptr, ptr]), declare(module, end, Type::VOID, &[]));
    let threads = declare(module, threads, int, &[]);
    let stem = [&*module.globals[body.function].name, b".parallel"].concat();
    let (ty, function) =
        (module.types.function(Type::VOID, &[ptr], false), function_like(module, body.function));
    let mut worker =
        Body::new(add_internal(module, &stem, ty, GlobalKind::Function(function.into())), &[ptr]);

    let mut frame = Frame::new(worker.params().next().expect("a parameter"));
    let is_extended = body.ops().any(|(value, _)| body.ty(value) == Type::F80);
    let mode = float_mode(&Emitter::new(&mut at_site(module, body, site)), is_extended).value;
    let mode = frame.import(body, &mut worker, mode);
    let entry = worker.entry();
    let mut builder = Builder::new(module, &mut worker, Cursor::End(entry));
    let emitter = Emitter::new(&mut builder);
    let takes_part = float_mode(&emitter, is_extended).equals(emitter.wrap(mode)).value;
    let (chunk, counted) = fetch_chunks(module, &mut worker, takes_part, long, [next, end]);
    let (mut dominators, mut loop_tree, mut regions) = editable_analyses(&worker);
    let trips =
        create_loop(module, &mut worker, &mut dominators, &mut loop_tree, &mut regions, chunk, &counted);
    let source = Source { module, body, loops, dimensions: std::slice::from_ref(dimension) };
    source.copy_trip(&mut worker, &mut frame, trips.header, &[trips.counter], trips.access_group);
    remove_dead_code(module, &mut worker);
    let layout = frame.lay_out(module, &mut worker, 0);

    let mut builder = at_site(module, body, site);
    let (frame, threads) = (layout.fill(&mut builder), call(&mut builder, int, threads, &[]));
    let emitter = Emitter::new(&mut builder);
    let chunks = emitter.wrap(threads).binary(Op::SMax, 1).to(long) * CHUNKS_PER_THREAD;
    let chunk = (emitter.wrap(dimension.trips) / chunks + 1).value;
    let function = address(&mut builder, worker.function);
    // Asking for no number of threads leaves it to `OMP_NUM_THREADS`.
    let (default, zero, one) = (builder.int(int, 0), builder.int(long, 0), builder.int(long, 1));
    call(
        &mut builder,
        Type::VOID,
        start,
        &[function, frame, default, zero, dimension.trips, one, chunk, default],
    );
    worker
}

/// Writes a worker's outer loop, and returns the site and the bounds for the trips of one chunk.
fn fetch_chunks(
    module: &Module,
    worker: &mut Body,
    takes_part: Value,
    long: Type,
    [next, end]: [GlobalId; 2],
) -> (Block, CountedLoop) {
    let [fetch, chunk, done] = [(); 3].map(|()| worker.add_block());
    let (entry, align) = (worker.entry(), module.align_of(long).into());
    let mut builder = Builder::new(module, worker, Cursor::End(entry));
    let slots = [(); 2].map(|()| builder.stack_object(long, align));
    builder.branch(takes_part, fetch, done);

    builder.seek(Cursor::End(fetch));
    let has_chunk = call(&mut builder, Type::I1, next, &slots);
    builder.branch(has_chunk, chunk, done);

    builder.seek(Cursor::End(done));
    call(&mut builder, Type::VOID, end, &[]);
    builder.ret(None);

    builder.seek(Cursor::End(chunk));
    let [lower, upper] = slots.map(|slot| builder.load(long, slot, Access::aligned(align)));
    builder.jump(fetch);
    let (stride, predicate) = (builder.int(long, 1), IntPredicate::Slt);
    (chunk, CountedLoop { lower, upper, stride, predicate, guard: Guard::None, is_parallel: true })
}
