//! Builds a GPU kernel that doubles an array, compiles it for gfx900, and says what it needs.

use xllc::build::{Binary, Compare, Convention, Module, Type, Value};
use xllc::{Error, FileType, Options};

pub fn doubling_kernel() -> Module {
    let mut module = Module::new();
    let thread_id = module.function("llvm.amdgcn.workitem.id.x", Type::I32, &[]);
    let kernel = module.function("double", Type::VOID, &[Type::pointer(1), Type::I32]);
    module.set_convention(kernel, Convention::AmdgpuKernel);
    let [array, length] = [0, 1].map(|index| module.parameters(kernel)[index]);
    let [entry, work, done] = [(); 3].map(|()| module.block(kernel));

    let mut code = module.at(entry);
    let index = code.call(thread_id, &[]);
    let is_inside = code.compare(Compare::Ult, index, length);
    code.branch(is_inside, work, done);

    let mut code = module.at(work);
    let address = code.offset(Type::F32, array, index);
    let element = code.load(Type::F32, address, 4);
    let doubled = code.binary(Binary::FMul, element, Value::float(Type::F32, 2.0));
    code.store(doubled, address, 4);
    code.jump(done);

    module.at(done).ret(None);
    module
}

pub fn main() -> Result<(), Error> {
    let module = doubling_kernel();
    let options = Options::new().triple("amdgcn-amd-amdhsa").cpu("gfx900").file_type(FileType::Object);
    let output = module.compile(&options)?;
    println!("{module}\ncompiles to an object of {} bytes", output.bytes().len());
    for kernel in output.kernels() {
        let (name, registers) = (kernel.name(), kernel.vector_registers().unwrap_or(0));
        println!("{name}: {registers} vector registers, {} bytes of arguments", kernel.argument_bytes());
    }
    Ok(())
}
