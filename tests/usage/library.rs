//! The crate's public API.

#[path = "../../examples/build_kernel.rs"]
mod example;

use std::process::Command;

use xllc::build::{Binary, Cast, Compare, Module, Type, Value};
use xllc::{FileType, Options, RelocationModel};

use crate::support::{run, scratch};
use crate::{TARGETS, assembled};

#[test]
fn errors_are_values() {
    let options = Options::new().triple("hexagon").file_name("in.ll");
    let input = "define void @f() {\n  call void @llvm.nvvm.barrier0()\n  ret void\n}\ndeclare void @llvm.nvvm.barrier0()\n";
    let error = xllc::compile(input.as_bytes(), &options).unwrap_err();
    assert_eq!((error.line(), error.column(), error.function()), (Some(2), Some(3), Some("f")));
    assert!(
        error.message().contains("llvm.nvvm.barrier0") && error.to_string().starts_with("in.ll:2:3: error")
    );
    let error = xllc::compile(&assembled(input), &options).unwrap_err();
    assert_eq!((error.line(), error.function()), (None, Some("f")));
}

#[test]
fn threads_compile_side_by_side() {
    let compile = |index: usize| {
        let target = &TARGETS[index % TARGETS.len()];
        xllc::compile(target.sample().as_bytes(), &target.options()).unwrap().into_bytes()
    };
    let alone: Vec<Vec<u8>> = (0..TARGETS.len()).map(compile).collect();
    std::thread::scope(|scope| {
        for first in 0..8 {
            let alone = &alone;
            scope.spawn(move || {
                (first..first + 10).for_each(|index| assert!(compile(index) == alone[index % alone.len()]))
            });
        }
    });
}

const KERNELS: &str = "
    @tile = internal addrspace(3) global [100 x i32] undef, align 4
    @flag = internal addrspace(3) global i32 undef, align 4
    define internal void @touch(i32 %x) noinline {
      store volatile i32 %x, ptr addrspace(3) @tile
      ret void
    }
    define KERNEL void @first(i8 %a, PTR %p, i32 %x) {
      call void @touch(i32 %x)
      ret void
    }
    define KERNEL void @second(i32 %x) {
      store volatile i32 %x, ptr addrspace(3) @flag
      ret void
    }";

#[test]
fn ptx_kernels_have_arguments_and_shared_memory() {
    let target = TARGETS.iter().find(|target| target.cpu == "sm_80").unwrap();
    let output = xllc::compile(target.spell(KERNELS).as_bytes(), &target.options()).unwrap();
    let needs = output
        .kernels()
        .iter()
        .map(|each| (each.name(), each.argument_bytes(), each.shared_bytes(), each.stack_bytes()));
    assert_eq!(needs.collect::<Vec<_>>(), [("first", 20, 400, None), ("second", 4, 4, None)]);
}

#[test]
fn gcn_kernels_need_what_their_metadata_says() {
    let target = TARGETS.iter().find(|target| target.cpu == "gfx900").unwrap();
    let stack =
        "%s = alloca [50 x i32], addrspace(5)  store volatile i32 %x, ptr addrspace(5) %s  call void @touch";
    let source = target.spell(&KERNELS.replace("call void @touch", stack));
    let output = xllc::compile(source.as_bytes(), &target.options()).unwrap();
    let assembly = String::from_utf8_lossy(output.bytes());
    let stated = |key: &str| -> Vec<u64> {
        assembly.lines().filter_map(|line| line.split_once(key)?.1.trim().parse().ok()).collect()
    };
    let ours = |figure: fn(&xllc::Kernel) -> u64| output.kernels().iter().map(figure).collect::<Vec<_>>();
    assert_eq!(ours(|each| each.vector_registers().unwrap().into()), stated(".vgpr_count:"));
    assert_eq!(ours(|each| each.scalar_registers().unwrap().into()), stated(".sgpr_count:"));
    assert_eq!(ours(|each| each.stack_bytes().unwrap()), stated(".private_segment_fixed_size:"));
    assert_eq!(ours(|each| each.shared_bytes()), stated(".group_segment_fixed_size:"));
    assert_eq!(ours(|each| each.argument_bytes()), stated(".kernarg_segment_size:"));
    let first = &output.kernels()[0];
    assert!(
        first.shared_bytes() >= 400
            && first.stack_bytes() >= Some(200)
            && first.has_dynamic_stack() == Some(false)
    );
}

#[test]
fn the_example_builds_a_kernel_that_llvm_accepts() {
    example::main().unwrap();
    let module = example::doubling_kernel();
    let output = xllc::compile(
        &assembled(&module.to_string()),
        &Options::new().triple("amdgcn--amdhsa").cpu("gfx900"),
    )
    .unwrap();
    assert_eq!(output.kernels()[0].name(), "double");
    assert!(String::from_utf8_lossy(output.bytes()).contains("global_store_dword"));
}

/// `main` adds up the bytes of a string in a loop, passes the sum through every other instruction, and prints it.
fn program() -> Module {
    let mut module = Module::new();
    let puts = module.function("puts", Type::I32, &[Type::PTR]);
    let (digits, buffer) =
        (module.constant("odd \"name\"", 0, b"\x01\"\\\xff", 1), module.variable("buffer", 0, 2, 2));
    let halve = module.function("halve", Type::F32, &[Type::F32]);
    module.set_internal(halve);
    let (x, only) = (module.parameters(halve)[0], module.block(halve));
    let mut code = module.at(only);
    let pair = code.insert_lane(Value::poison(Type::F32.vector(2)), Value::int(Type::I32, 1), x);
    let pair = code.binary(Binary::FMul, pair, Value::float(pair.ty(), 0.5));
    let half = code.extract_lane(pair, Value::int(Type::I32, 1));
    code.ret(Some(half));

    let main = module.function("main", Type::I32, &[]);
    let [entry, again, after, right, wrong] = [(); 5].map(|()| module.block(main));
    let int = |value| Value::int(Type::I32, value);
    let slot = module.at(entry).alloca(Type::PTR, 4, 4);
    module.at(entry).jump(again);
    let [index, sum] = [(); 2].map(|()| module.phi(again, Type::I32));
    let mut code = module.at(again);
    let address = code.offset(Type::I8, digits, index);
    let byte = code.load(Type::I8, address, 1);
    let byte = code.cast(Cast::ZExt, byte, Type::I32);
    let next = [code.binary(Binary::Add, index, int(1)), code.binary(Binary::Add, sum, byte)];
    let is_more = code.compare(Compare::Slt, next[0], int(4));
    code.branch(is_more, again, after);
    for (phi, value) in [index, sum].into_iter().zip(next) {
        module.add_incoming(phi, value, again);
        module.add_incoming(phi, Value::zero(Type::I32), entry);
    }
    let mut code = module.at(after);
    let real = code.cast(Cast::SiToFp, next[1], Type::F32);
    let real = code.call_indirect(Type::F32, halve.address(), &[real]);
    code.store(real, slot, 4);
    let is_exact =
        code.compare(Compare::FOeq, real, Value::float(Type::F32, (1 + 34 + 92 + 255) as f64 / 2.0));
    let choice = code.select(is_exact, int(-7), int(0));
    code.switch(choice, &[(-7, right)], wrong);
    let mut code = module.at(right);
    code.store(Value::int(Type::I16, b'y'.into()), buffer, 2);
    code.call(puts, &[buffer]);
    code.ret(Some(int(0)));
    module.at(wrong).unreachable();
    module
}

#[test]
fn a_built_program_runs() {
    let (module, folder) = (program(), scratch("built-program"));
    assembled(&module.to_string());
    let options = Options::new().file_type(FileType::Object).relocation_model(RelocationModel::Pic);
    let options = options.function_sections(true).data_sections(true).frame_pointers(true);
    std::fs::write(folder.join("main.o"), module.compile(&options).unwrap().bytes()).unwrap();
    run(Command::new("cc").args(["main.o", "-o", "main"]).current_dir(&folder));
    assert_eq!(run(&mut Command::new(folder.join("main"))), "y\n");
    let listing = run(Command::new("objdump").args(["-dh", "main.o"]).current_dir(&folder));
    assert!(
        [".text.halve", ".bss.buffer", "%rsp,%rbp"].iter().all(|each| listing.contains(each)),
        "{listing}"
    );
}

#[test]
fn a_misbuilt_module_is_an_error() {
    type Fault = fn(&mut Module, xllc::build::Block, Value);
    let faults: [(Fault, &str); 5] = [
        (|_, _, _| {}, "a block must end with a terminator"),
        (|module, block, _| module.at(block).ret(None), "the function returns another type"),
        (|module, block, foreign| module.at(block).ret(Some(foreign)), "use of undefined value"),
        (
            |module, block, _| {
                let sum =
                    module.at(block).binary(Binary::Add, Value::int(Type::I32, 1), Value::int(Type::I8, 1));
                module.at(block).ret(Some(sum));
            },
            "add i32 1, i8 1",
        ),
        (
            |module, block, _| {
                let callee = module.function("callee", Type::I32, &[Type::I8]);
                let result = module.at(block).call(callee, &[]);
                module.at(block).ret(Some(result));
            },
            "the arguments do not match",
        ),
    ];
    for (fault, message) in faults {
        let mut module = Module::new();
        let [other, function] = ["other", "f"].map(|name| module.function(name, Type::I32, &[Type::I32]));
        let (foreign, block) = (module.parameters(other)[0], module.block(function));
        fault(&mut module, block, foreign);
        let error = module.compile(&TARGETS[0].options()).unwrap_err();
        assert!(error.to_string().contains(message) && error.function() == Some("f"), "{error}");
    }
}
