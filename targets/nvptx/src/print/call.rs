//! Writes a call: a scope that declares the parameters, fills them, calls, and reads the result.

use xllc_backend::machine::{Inst, Operand};
use xllc_mc::Text;

use super::RESULT;
use super::instruction::Printer;
use crate::abi::{Field, Prototype};
use crate::instructions::PtxType;

fn write_name(out: &mut Text, parameter: u32) {
    match parameter {
        RESULT => out.str("$L__returned"),
        _ => out.str("$L__argument").uint(parameter),
    };
}

impl Printer<'_> {
    pub(super) fn call(&mut self, inst: &Inst) {
        let site = &self.calls[inst.modifiers as usize];
        let (results, rest) = inst.operands.split_at(inst.defs().count());
        let (&callee, arguments) = rest.split_first().expect("a callee");
        let (result_fields, argument_fields) = site.fields.split_at(results.len());
        let prototype = &site.prototype;
        self.out.str("\t{\n");
        for (parameter, shape) in
            (0..).zip(&prototype.parameters).chain(prototype.result.iter().map(|shape| (RESULT, shape)))
        {
            shape.declare(self.out.byte(b'\t'), |out| write_name(out, parameter));
            self.out.str(";\n");
        }
        for (&field, &argument) in argument_fields.iter().zip(arguments) {
            self.out.str("\tst.param").str(field.ty.spelling()).byte(b' ');
            self.field(field);
            self.out.str(", ");
            self.operand(argument, field.ty);
            self.out.str(";\n");
        }
        let is_direct = matches!(callee, Operand::Symbol { .. });
        if !is_direct {
            self.declare_prototype(prototype);
        }
        self.out.str(if is_direct { "\tcall.uni " } else { "\tcall " });
        self.out.str(if prototype.result.is_some() { "($L__returned), " } else { "" });
        self.operand(callee, PtxType::B64);
        self.out.str(", (");
        for parameter in 0..prototype.parameters.len() as u32 {
            write_name(self.out.str(if parameter == 0 { "" } else { ", " }), parameter);
        }
        self.out.byte(b')');
        if !is_direct {
            self.out.str(", $L__prototype").uint(self.sequence);
        }
        self.out.str(";\n");
        for (&field, &result) in result_fields.iter().zip(results) {
            self.out.str("\tld.param").str(field.ty.spelling()).byte(b' ');
            self.operand(result, field.ty);
            self.out.str(", ");
            self.field(field);
            self.out.str(";\n");
        }
        self.out.str("\t}\n");
    }

    fn field(&mut self, field: Field) {
        write_name(self.out.byte(b'['), field.parameter);
        self.offset(field.offset.into());
        self.out.byte(b']');
    }

    fn declare_prototype(&mut self, prototype: &Prototype) {
        self.sequence += 1;
        let (out, unnamed) = (&mut self.out, |out: &mut Text| _ = out.byte(b'_'));
        out.str("$L__prototype").uint(self.sequence).str(": .callprototype (");
        prototype.result.inspect(|shape| shape.declare(out, unnamed));
        out.str(") _ (");
        for (index, shape) in prototype.parameters.iter().enumerate() {
            shape.declare(out.str(if index == 0 { "" } else { ", " }), unnamed);
        }
        out.str(");\n");
    }
}
