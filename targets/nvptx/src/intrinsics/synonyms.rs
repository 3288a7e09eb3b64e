//! The intrinsics that ordinary IR expresses.

use xllc_ir::SyncScope::{Block, Device, System};
use xllc_ir::intrinsic::Meaning::*;
use xllc_ir::intrinsic::{Synonym, synonym};
use xllc_ir::{Op, RmwOp};

use crate::instructions::Space;

pub static SYNONYMS: &[Synonym] = &[
    synonym("nvvm.max.{s,i,ll}", "i:=,=", Operation(Op::SMax)),
    synonym("nvvm.min.{s,i,ll}", "i:=,=", Operation(Op::SMin)),
    synonym("nvvm.max.{us,ui,ull}", "i:=,=", Operation(Op::UMax)),
    synonym("nvvm.min.{us,ui,ull}", "i:=,=", Operation(Op::UMin)),
    synonym("nvvm.mulhi.{s,i,ll}", "i:=,=", Operation(Op::MulHiS)),
    synonym("nvvm.mulhi.{us,ui,ull}", "i:=,=", Operation(Op::MulHiU)),
    synonym("nvvm.brev{32,64}", "i:=", Operation(Op::BitReverse)),
    synonym("nvvm.sqrt.f", "f:=", Operation(Op::Sqrt)),
    synonym("nvvm.abs.{i,ll}", "i:=", Total(Op::Abs)),
    synonym("nvvm.clz.{i,ll}", "i:i", Total(Op::Ctlz)),
    synonym("nvvm.popc.{i,ll}", "i:i", Total(Op::Ctpop)),
    synonym("nvvm.rotate.b{32,64}", "i:=,i", Rotate(Op::Fshl)),
    synonym("nvvm.rotate.right.b64", "i:=,i", Rotate(Op::Fshr)),
    synonym("nvvm.swap.lo.hi.b64", "i64:=", Rotate(Op::Fshl)),
    synonym("nvvm.h2f", "f32:i16", FromHalf),
    synonym("nvvm.bitcast.{f2i,i2f}", "b32:b32", Operation(Op::Bitcast)),
    synonym("nvvm.bitcast.{ll2d,d2ll}", "b64:b64", Operation(Op::Bitcast)),
    synonym("nvvm.ptr.gen.to.{global,shared,local,constant,param}", "p:p", Operation(Op::AddrSpaceCast)),
    synonym("nvvm.ptr.{global,shared,local,constant,param}.to.gen", "p:p", Operation(Op::AddrSpaceCast)),
    synonym("nvvm.ldg.global.{i,f,p}", "any:p,i", InvariantLoad(Space::GLOBAL)),
    synonym("nvvm.atomic.load.add", "f:p,=", Atomic(RmwOp::FAdd, Device)),
    synonym("nvvm.atomic.load.inc.32", "i:p,=", Atomic(RmwOp::UIncWrap, Device)),
    synonym("nvvm.atomic.load.dec.32", "i:p,=", Atomic(RmwOp::UDecWrap, Device)),
    synonym("nvvm.atomic.add.gen.i.cta", "i:p,=", Atomic(RmwOp::Add, Block)),
    synonym("nvvm.atomic.add.gen.i.sys", "i:p,=", Atomic(RmwOp::Add, System)),
    synonym("nvvm.atomic.add.gen.f.cta", "f:p,=", Atomic(RmwOp::FAdd, Block)),
    synonym("nvvm.atomic.add.gen.f.sys", "f:p,=", Atomic(RmwOp::FAdd, System)),
    synonym("nvvm.atomic.exch.gen.i.cta", "i:p,=", Atomic(RmwOp::Xchg, Block)),
    synonym("nvvm.atomic.exch.gen.i.sys", "i:p,=", Atomic(RmwOp::Xchg, System)),
    synonym("nvvm.atomic.max.gen.i.cta", "i:p,=", Atomic(RmwOp::Max, Block)),
    synonym("nvvm.atomic.max.gen.i.sys", "i:p,=", Atomic(RmwOp::Max, System)),
    synonym("nvvm.atomic.min.gen.i.cta", "i:p,=", Atomic(RmwOp::Min, Block)),
    synonym("nvvm.atomic.min.gen.i.sys", "i:p,=", Atomic(RmwOp::Min, System)),
    synonym("nvvm.atomic.inc.gen.i.cta", "i:p,=", Atomic(RmwOp::UIncWrap, Block)),
    synonym("nvvm.atomic.inc.gen.i.sys", "i:p,=", Atomic(RmwOp::UIncWrap, System)),
    synonym("nvvm.atomic.dec.gen.i.cta", "i:p,=", Atomic(RmwOp::UDecWrap, Block)),
    synonym("nvvm.atomic.dec.gen.i.sys", "i:p,=", Atomic(RmwOp::UDecWrap, System)),
    synonym("nvvm.atomic.and.gen.i.cta", "i:p,=", Atomic(RmwOp::And, Block)),
    synonym("nvvm.atomic.and.gen.i.sys", "i:p,=", Atomic(RmwOp::And, System)),
    synonym("nvvm.atomic.or.gen.i.cta", "i:p,=", Atomic(RmwOp::Or, Block)),
    synonym("nvvm.atomic.or.gen.i.sys", "i:p,=", Atomic(RmwOp::Or, System)),
    synonym("nvvm.atomic.xor.gen.i.cta", "i:p,=", Atomic(RmwOp::Xor, Block)),
    synonym("nvvm.atomic.xor.gen.i.sys", "i:p,=", Atomic(RmwOp::Xor, System)),
    synonym("nvvm.atomic.cas.gen.i.cta", "i:p,=,=", CompareExchange(Block)),
    synonym("nvvm.atomic.cas.gen.i.sys", "i:p,=,=", CompareExchange(System)),
];
