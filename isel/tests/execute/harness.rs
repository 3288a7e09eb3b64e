//! A case is a function `(ptr %in, ptr %out)` and the inputs to try it on.

use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use xllc_backend::options::CodeOptions;
use xllc_backend::pipeline::{FunctionContext, ModuleContext};
use xllc_backend::target::TargetMachine;
use xllc_ir::reader::ReadOptions;
use xllc_ir::{Body, Module, Unit};

use crate::interpreter;
use crate::machines::{KINDS, Kind, Machine};

pub const INPUT_BYTES: usize = 192;
pub const OUTPUT_BYTES: usize = 384;

pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 7 ^ mixed << 57
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (self.next() % u64::from(limit)) as u32
    }

    pub fn pick<T: Clone>(&mut self, all: &[T]) -> T {
        all[self.below(all.len() as u32) as usize].clone()
    }
}

#[derive(Default)]
pub struct Suite {
    /// Each holds the same number of trials, of `INPUT_BYTES` each.
    pub inputs: Vec<Vec<u8>>,
    /// A body, and the index of its inputs.
    pub cases: Vec<(String, usize)>,
}

impl Suite {
    fn functions(&self) -> String {
        let define = |(index, (body, _)): (usize, &(String, usize))| {
            format!("define void @f{index}(ptr %in, ptr %out) {{\n{body}\nret void\n}}\n")
        };
        self.cases.iter().enumerate().map(define).collect()
    }

    fn expected(&self) -> Vec<u8> {
        let mut text = format!(
            "target datalayout = \"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128\"\n{}",
            self.functions()
        );
        for (index, bytes) in self.inputs.iter().enumerate() {
            let escaped: String = bytes.iter().map(|byte| format!("\\{byte:02x}")).collect();
            writeln!(text, "@in{index} = constant [{} x i8] c\"{escaped}\", align 64", bytes.len()).unwrap();
        }
        write!(
            text,
            "declare i64 @write(i32, ptr, i64)
            define void @try(ptr %f, ptr %inputs) noinline {{
              entry: %out = alloca [{OUTPUT_BYTES} x i8], align 64
                br label %trial
              trial: %at = phi i64 [0, %entry], [%next, %trial]
                store [{OUTPUT_BYTES} x i8] zeroinitializer, ptr %out
                %in = getelementptr i8, ptr %inputs, i64 %at
                call void %f(ptr %in, ptr %out)
                call i64 @write(i32 1, ptr %out, i64 {OUTPUT_BYTES})
                %next = add i64 %at, {INPUT_BYTES}
                %more = icmp ult i64 %next, {}
                br i1 %more, label %trial, label %done
              done: ret void
            }}
            define i32 @main() {{\n",
            self.inputs[0].len()
        )
        .unwrap();
        for (index, (_, inputs)) in self.cases.iter().enumerate() {
            writeln!(text, "call void @try(ptr @f{index}, ptr @in{inputs})").unwrap();
        }
        text.push_str("ret i32 0\n}\n");
        let mut lli = Command::new("lli-22");
        let lli = lli.args(["-O0", "-mcpu=x86-64", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut lli = lli.spawn().expect("these tests need lli-22, from LLVM 22");
        lli.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        let output = lli.wait_with_output().unwrap();
        assert!(output.status.success(), "lli failed");
        output.stdout
    }

    /// Checks every case on every machine, with and without the optional passes.
    pub fn check(&self) {
        let (expected, source, mut failures) = (self.expected(), self.functions(), Vec::new());
        assert_eq!(expected.len(), self.cases.len() * self.inputs[0].len() / INPUT_BYTES * OUTPUT_BYTES);
        for (kind, optimize) in KINDS.into_iter().flat_map(|kind| [(kind, false), (kind, true)]) {
            let (Unit { module, bodies }, machine) = (read(kind, &source), Machine::new(kind));
            let each =
                bodies.into_iter().zip(&self.cases).zip(expected.chunks(expected.len() / self.cases.len()));
            for ((body, (text, inputs)), expected) in each {
                let outcome = transform(&machine, &module, body, optimize).and_then(|body| {
                    for (input, expected) in
                        self.inputs[*inputs].chunks(INPUT_BYTES).zip(expected.chunks(OUTPUT_BYTES))
                    {
                        let found = interpreter::run(&module, &body, kind, input);
                        if found.as_deref() != Ok(expected) {
                            let slots: Vec<String> = input.chunks(64).map(hex).collect();
                            let (found, expected) = (found.map(|bytes| hex(&bytes)), hex(expected));
                            let code =
                                if failures.is_empty() { print(&module, &body) } else { String::new() };
                            return Err(format!(
                                "on {slots:#?}\nfound {found:?}\nexpected  {expected}\n{code}"
                            ));
                        }
                    }
                    Ok(())
                });
                failures.extend(
                    outcome.err().map(|error| format!("{kind:?}, optimising: {optimize}\n{text}\n{error}")),
                );
            }
        }
        assert!(
            failures.is_empty(),
            "{} failures, first:\n{}",
            failures.len(),
            failures[..failures.len().min(3)].join("\n\n")
        );
    }
}

fn hex(bytes: &[u8]) -> String {
    let used = bytes.iter().rposition(|&byte| byte != 0).map_or(1, |last| last + 1);
    bytes[..used].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn read(kind: Kind, source: &str) -> Unit {
    let layout = |_: &str, _: &xllc_ir::DataLayout| Some(Machine::new(kind).data_layout());
    let unit =
        xllc_ir::reader::read(source.as_bytes(), &ReadOptions { keep_names: false, layout: Some(&layout) });
    unit.unwrap_or_else(|error| {
        panic!("{error} at {:?}", source[error.offset.unwrap_or(0) as usize..].lines().next())
    })
}

pub fn print(module: &Module, body: &Body) -> String {
    let text = String::from_utf8(xllc_ir::print::print_module(module, [body])).unwrap();
    let start = text.find("define").unwrap();
    text[start..start + text[start..].find("\n}").unwrap() + 2].to_owned()
}

/// Runs the shared passes, verifying after each.
pub fn transform(machine: &Machine, module: &Module, body: Body, optimize: bool) -> Result<Body, String> {
    let options = CodeOptions { optimize, ..CodeOptions::default() };
    let shared = ModuleContext::new(module, machine, &options, Box::new(())).unwrap();
    let mut function = FunctionContext::new(&shared, body);
    for pass in xllc_isel::passes::shared_ir_passes().filter(|pass| pass.required || optimize) {
        let run = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| (pass.run)(&mut function)));
        run.map_err(|_| format!("{} panicked", pass.name))?
            .map_err(|error| format!("in {}: {error}", pass.name))?;
        xllc_ir::verify::verify_body(module, &function.body)
            .and_then(|()| function.invariant.map_or(Ok(()), |holds| holds(&function)))
            .map_err(|error| format!("after {}: {error}\n{}", pass.name, print(module, &function.body)))?;
    }
    Ok(function.body)
}
