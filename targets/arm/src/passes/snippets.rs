//! What becomes inline assembly before legalisation. The text means the same in A32 and in Thumb.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Builder, Intrinsic, Op, Result, Type, Value};
use xllc_isel::inline_asm::{GotoSyntax, Snippet, lower_asm_gotos};

/// The front end has put the frame pointer in the buffer's first word and the stack pointer in its third. The second
/// is where to resume, which `bl` gives with the bit of its instruction set.
const SET_JUMP: Snippet = Snippet {
    text: "bl .Lsave${:uid}; mov r0, #1; b .Ldone${:uid}; .Lsave${:uid}: str lr, [r1, #4]; mov r0, #0; .Ldone${:uid}:",
    constraints: "={r0},{r1},~{r1},~{r2},~{r3},~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{r12},~{lr},\
        ~{q0},~{q1},~{q2},~{q3},~{q4},~{q5},~{q6},~{q7},~{q8},~{q9},~{q10},~{q11},~{q12},~{q13},~{q14},~{q15}",
};

const LONG_JUMP: Snippet = Snippet {
    text: "ldm r0, {r1, r2, r3}; mov r11, r1; mov sp, r3; bx r2",
    constraints: "{r0},~{r1},~{r2},~{r3}",
};

const SAVE_ALL: Snippet = Snippet {
    text: "",
    constraints: "~{r4},~{r5},~{r6},~{r7},~{r8},~{r9},~{r10},~{r11},~{q4},~{q5},~{q6},~{q7}",
};

const READ_STATUS: Snippet = Snippet { text: "vmrs $0, fpscr", constraints: "=r" };
const WRITE_STATUS: Snippet = Snippet { text: "vmsr fpscr, $0", constraints: "r" };

/// The rounding mode is in bits 22 and 23, and is one less than C's number for it.
const ROUNDING_AT: i64 = 22;

pub fn lower_gotos(context: &mut FunctionContext) -> Result<()> {
    let set = |_: &_, operand: usize, value: usize| format!("movw ${{{operand}}}, #{value}");
    lower_asm_gotos(context, &GotoSyntax { set, jump: "b" })
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let module = context.module;
    for call in find_instructions(&context.body, |op| op == Op::Call) {
        let Some(intrinsic) = context.body.intrinsic(module, call) else { continue };
        let mut builder = Builder::before(module, &mut context.body, call);
        let arguments = |builder: &Builder| builder.arguments(call).collect::<Vec<Value>>();
        let result = match intrinsic {
            Intrinsic::SetJump => {
                let buffer = arguments(&builder);
                SET_JUMP.call_returning_twice(&mut builder, Type::I32, &buffer)
            }
            Intrinsic::LongJump | Intrinsic::SaveAllRegisters => {
                let (snippet, buffer) = (
                    if intrinsic == Intrinsic::LongJump { LONG_JUMP } else { SAVE_ALL },
                    arguments(&builder),
                );
                snippet.call(&mut builder, Type::VOID, &buffer)
            }
            Intrinsic::GetRounding => (((status(&Emitter::new(&mut builder)) >> ROUNDING_AT) + 1) & 3).value,
            Intrinsic::SetRounding => {
                let emitter = Emitter::new(&mut builder);
                let mode = ((emitter.operand(call, 1) - 1) & 3) << ROUNDING_AT;
                let changed = ((status(&emitter) & !(3 << ROUNDING_AT)) | mode).value;
                WRITE_STATUS.call(&mut builder, Type::VOID, &[changed])
            }
            _ => continue,
        };
        context.body.replace(call, result);
    }
    Ok(())
}

fn status<'e>(emitter: &'e Emitter<'e>) -> Expr<'e> {
    emitter.with(|builder| READ_STATUS.call(builder, Type::I32, &[]))
}
