//! Compiles a kernel for a GCN processor, prints its assembly, and runs its object on the simulator.

use xllc::{FileType, Options, compile};
use xllc_runner::{Argument, Launch, simulate};

/// Each thread counts the steps that take its number to 1, so the lanes leave the loop at different times.
const COLLATZ: &str = r#"
define amdgpu_kernel void @collatz(ptr addrspace(1) %counts) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %start = add i32 %id, 2
  br label %loop
loop:
  %number = phi i32 [ %start, %entry ], [ %next, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %odd = trunc i32 %number to i1
  %half = lshr i32 %number, 1
  %triple = mul i32 %number, 3
  %grown = add i32 %triple, 1
  %next = select i1 %odd, i32 %grown, i32 %half
  %more = add i32 %count, 1
  %done = icmp eq i32 %next, 1
  br i1 %done, label %end, label %loop
end:
  %mine = getelementptr i32, ptr addrspace(1) %counts, i32 %id
  store i32 %more, ptr addrspace(1) %mine
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = || Options::new().triple("amdgcn-mesa-mesa3d").cpu("tahiti");
    println!("{}", String::from_utf8_lossy(compile(COLLATZ.as_bytes(), &options())?.bytes()));

    let object = compile(COLLATZ.as_bytes(), &options().file_type(FileType::Object))?;
    let arguments = vec![Argument::Buffer { bytes: vec![0; 4 * 8], out: None }];
    let mut launch = Launch {
        kernel: "collatz".to_owned(),
        grid: [1; 3],
        block: [8, 1, 1],
        shared: 0,
        limit: 10_000,
        arguments,
    };
    let report = simulate(object.bytes(), &mut launch)?;
    if let Argument::Buffer { bytes, .. } = &launch.arguments[0] {
        let counts: Vec<u8> = bytes.iter().copied().step_by(4).collect();
        println!("steps from 2 to 9: {counts:?}, in {} instructions", report.instructions);
    }
    Ok(())
}
