//! What becomes inline assembly, or another kind of it, before legalisation.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Builder, InlineAsm, Intrinsic, Op, Result, Type, Value};
use xllc_isel::inline_asm::{GotoSyntax, Snippet, keep_symbol, lower_asm_gotos};

use crate::intrinsics::{Action, Intrinsics};
use crate::machine::Subtarget;
use crate::registers::{NAMES, named};

/// The front end has put the frame pointer in the buffer's first word and the stack pointer in its third. The second
/// is where to resume, and the fourth the pointer of the shadow stack, whose instructions do nothing where it is off.
const SET_JUMP: Snippet = Snippet {
    text:
        "leaq .Lresume${:uid}(%rip), %rax; movq %rax, 8($1); xorl %eax, %eax; rdsspq %rax; movq %rax, 24($1)
        xorl %eax, %eax; jmp .Ldone${:uid}; .Lresume${:uid}: endbr64; movl $$1, %eax; .Ldone${:uid}:",
    constraints: "={ax},{di},~{bx},~{cx},~{dx},~{si},~{di},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15},\
        ~{xmm0},~{xmm1},~{xmm2},~{xmm3},~{xmm4},~{xmm5},~{xmm6},~{xmm7},~{xmm8},~{xmm9},~{xmm10},~{xmm11},~{xmm12},\
        ~{xmm13},~{xmm14},~{xmm15}",
};

const LONG_JUMP: Snippet = Snippet {
    text: "xorl %eax, %eax; rdsspq %rax; testq %rax, %rax; jz .Lgo${:uid}; movq 24($0), %rcx; subq %rax, %rcx
        jbe .Lgo${:uid}; movl $$1, %eax; .Lpop${:uid}: incsspq %rax; subq $$8, %rcx; ja .Lpop${:uid}
        .Lgo${:uid}: movq ($0), %rbp; movq 8($0), %rax; movq 16($0), %rsp; jmpq *%rax",
    constraints: "{di},~{ax},~{cx}",
};

const SAVE_ALL: Snippet = Snippet { text: "", constraints: "~{bx},~{bp},~{r12},~{r13},~{r14},~{r15}" };

/// The rounding bits of x87 and SSE for each of C's four modes, two bits apiece; and the reverse.
const BITS_BY_MODE: i64 = 0b01_10_00_11;
const MODE_BY_BITS: i64 = 0b00_10_11_01;

pub fn lower_gotos(context: &mut FunctionContext) -> Result<()> {
    let set = |asm: &InlineAsm, operand: usize, value: usize| match asm.intel_dialect {
        true => format!("mov ${{{operand}}}, {value}"),
        false => format!("movl $${value}, ${{{operand}}}"),
    };
    lower_asm_gotos(context, &GotoSyntax { set, jump: "jmp" })
}

pub fn rewrite_calls(context: &mut FunctionContext) -> Result<()> {
    let (module, has_sse) = (context.module, context.subtarget::<Subtarget>().has_vectors());
    for call in find_instructions(&context.body, Op::is_call) {
        let intrinsic = context.body.intrinsic(module, call);
        if intrinsic.is_none() && !context.body.has_inline_asm() {
            continue;
        }
        let intrinsics = context.shared.plan::<Intrinsics>();
        let snippet = match intrinsics.called(&context.body, call).map(|row| row.action) {
            Some(Action::Assembly(snippet)) => intrinsics.checked(context, call)?.map(|_| snippet),
            _ => None,
        };
        let mut builder = Builder::before(module, &mut context.body, call);
        let (ty, arguments) =
            (builder.ty(call), |builder: &Builder| builder.arguments(call).collect::<Vec<Value>>());
        let result = match (snippet, intrinsic) {
            (_, None) => {
                choose_low_registers(&mut builder, call);
                continue;
            }
            _ if builder.op(call) != Op::Call => continue,
            (Some(snippet), _) => emit(snippet, &mut builder, call),
            (_, Some(Intrinsic::KeepSymbol)) => keep_symbol(&mut builder, call)?,
            (_, Some(Intrinsic::LongJump)) => emit(LONG_JUMP, &mut builder, call),
            (_, Some(Intrinsic::SaveAllRegisters)) => emit(SAVE_ALL, &mut builder, call),
            (_, Some(Intrinsic::SetJump)) => {
                let buffer = arguments(&builder);
                SET_JUMP.call_returning_twice(&mut builder, ty, &buffer)
            }
            (
                _,
                Some(other @ (Intrinsic::GetRounding | Intrinsic::SetRounding | Intrinsic::InitTrampoline)),
            ) => expand(&Emitter::new(&mut builder), call, other, has_sse),
            _ => continue,
        };
        context.body.replace(call, result);
    }
    Ok(())
}

fn emit(snippet: Snippet, builder: &mut Builder, call: Value) -> Value {
    let (ty, arguments): (Type, Vec<Value>) = (builder.ty(call), builder.arguments(call).collect());
    snippet.call(builder, ty, &arguments)
}

fn on_memory(text: &'static str, address: Expr) {
    Snippet { text, constraints: "r" }.call(&mut address.emitter.builder(), Type::VOID, &[address.value]);
}

fn expand<'e>(emitter: &'e Emitter<'e>, call: Value, intrinsic: Intrinsic, has_sse: bool) -> Value {
    let access = Access::aligned(1);
    if intrinsic == Intrinsic::InitTrampoline {
        // `movabs $function, %r11; movabs $chain, %r10; jmp *%r11`
        let [code, function, chain] = [1, 2, 3].map(|index| emitter.operand(call, index));
        let half = |bits: i64| emitter.int(Type::I16, bits);
        for (offset, part) in
            [(0, half(0xbb49)), (2, function), (10, half(0xba49)), (12, chain), (20, half(0xff49))]
        {
            emitter.store(code.offset(offset), part, access);
        }
        emitter.store(code.offset(22), emitter.int(Type::I8, 0xe3), access);
        return emitter.builder().undef(Type::VOID);
    }
    let word = emitter.with(|builder| builder.stack_object(Type::I32, 4));
    let look_up = |table: i64, index: Expr<'e>| (index.number(table) >> ((index & 3) << 1)) & 3;
    if intrinsic == Intrinsic::GetRounding {
        on_memory("fnstcw ($0)", word);
        return look_up(MODE_BY_BITS, emitter.load(Type::I16, word, access).to(Type::I32) >> 10).value;
    }
    let bits = look_up(BITS_BY_MODE, emitter.operand(call, 1));
    let units = [("fnstcw ($0)", "fldcw ($0)", 10), ("stmxcsr ($0)", "ldmxcsr ($0)", 13)];
    for &(save, load, shift) in &units[..1 + usize::from(has_sse)] {
        on_memory(save, word);
        let others = emitter.load(Type::I16, word, access) & !(3 << shift);
        emitter.store(word, others | (bits << shift).to(Type::I16), access);
        on_memory(load, word);
    }
    emitter.builder().undef(Type::VOID)
}

/// Gives each operand that must be among the oldest registers one of those that the others leave, since the allocator
/// has no such class.
fn choose_low_registers(builder: &mut Builder, call: Value) {
    const MARKS: [char; 3] = ['=', '&', '%'];
    let choices = |entry: &str| match entry.trim_start_matches(MARKS) {
        "Q" | "Qm" | "mQ" if !entry.contains('*') => &[0, 1, 2, 3][..],
        "R" => &[0, 1, 2, 6, 7, 3],
        "A" => &[0, 2],
        _ => &[],
    };
    let is_affected = |asm: &&InlineAsm| asm.constraints.split(',').any(|entry| !choices(entry).is_empty());
    let Some(asm) = builder.as_inline_asm(builder.operand(call, 0)).filter(is_affected).cloned() else {
        return;
    };
    let names = asm.constraints.split(['{', '}']).filter_map(named);
    let mut taken: Vec<usize> = names.map(|reg| reg.start().into()).collect();
    let settle = |entry: &str| match choices(entry).iter().find(|unit| !taken.contains(unit)) {
        Some(&unit) => {
            taken.push(unit);
            format!("{}{{{}}}", &entry[..entry.len() - entry.trim_start_matches(MARKS).len()], NAMES[3][unit])
        }
        None => entry.to_owned(),
    };
    let constraints = asm.constraints.split(',').map(settle).collect::<Vec<_>>().join(",").into();
    let callee = builder.inline_asm(InlineAsm { constraints, ..asm });
    builder.set_operand(call, 0, callee);
}
