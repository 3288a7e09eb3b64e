//! The intrinsics that are one piece of PTX each.

use xllc_backend::intrinsics::Effect::{self, Convergent, Ordered, Pure, Reads};
use xllc_ir::intrinsic::pattern::{fill, matches};

use super::Form;
use crate::processors::*;

/// The pattern of the name, the signature, the syntax, the effect, and what it needs.
type Row = (&'static str, &'static str, &'static str, Effect, Needs);

/// Names count from `llvm.`.
const GENERIC: &[Row] = &[
    ("trap", ":", "trap", Ordered, ALWAYS),
    ("ubsantrap", ":b8", "{ trap; /* check $0 */ }", Ordered, ALWAYS),
    ("debugtrap", ":", "brkpt", Ordered, ALWAYS),
    ("readcyclecounter", "u64:", "mov.u64 $0, %clock64", Ordered, ALWAYS),
    ("readsteadycounter", "u64:", "mov.u64 $0, %globaltimer", Ordered, ALWAYS),
    ("stacksave", "p:", "stacksave.u64 $0", Ordered, DYNAMIC_STACK),
    ("stackrestore", ":p", "stackrestore.u64 $0", Ordered, DYNAMIC_STACK),
];

/// Names count from `llvm.nvvm.`. The first row that matches is taken.
#[rustfmt::skip]
pub(super) const NVVM: &[Row] = &[
    // Special registers
    ("read.ptx.sreg.{tid,ntid,ctaid,nctaid}.{x,y,z,w}", "u32:", "mov.u32 $0, %<0>.<1>", Pure, ALWAYS),
    ("read.ptx.sreg.{laneid,nwarpid,nsmid,gridid}", "u32:", "mov.u32 $0, %<0>", Pure, ALWAYS),
    ("read.ptx.sreg.{dynamic,total}_smem_size", "u32:", "mov.u32 $0, %<0>_smem_size", Pure, needs(ANY_GPU, 41)),
    ("read.ptx.sreg.warpsize", "u32:", "mov.u32 $0, WARP_SZ", Pure, ALWAYS),
    ("read.ptx.sreg.lanemask.{eq,le,lt,ge,gt}", "u32:", "mov.u32 $0, %lanemask_<0>", Pure, ALWAYS),
    ("read.ptx.sreg.envreg{,1,2}{0,1,2,3,4,5,6,7,8,9}", "u32:", "mov.b32 $0, %envreg<0><1>", Pure, ALWAYS),
    ("read.ptx.sreg.envreg{30,31}", "u32:", "mov.b32 $0, %envreg<0>", Pure, ALWAYS),
    ("read.ptx.sreg.{warpid,smid,clock,pm0,pm1,pm2,pm3,globaltimer.lo=globaltimer_lo}", "u32:", "mov.u32 $0, %<0>", Ordered, ALWAYS),
    ("read.ptx.sreg.{clock64,globaltimer}", "u64:", "mov.u64 $0, %<0>", Ordered, ALWAYS),
    ("read.ptx.sreg.{clusterid,nclusterid}.{x,y,z,w}", "u32:", "mov.u32 $0, %<0>.<1>", Pure, CLUSTERS),
    ("read.ptx.sreg.cluster.{ctaid,nctaid}.{x,y,z,w}", "u32:", "mov.u32 $0, %cluster_<0>.<1>", Pure, CLUSTERS),
    ("read.ptx.sreg.cluster.{ctarank,nctarank}", "u32:", "mov.u32 $0, %cluster_<0>", Pure, CLUSTERS),
    ("is_explicit_cluster", "pred:", "mov.pred $0, %is_explicit_cluster", Pure, CLUSTERS),

    // Arithmetic
    ("{add,mul,div}.{rn,rz,rm,rp}{,.ftz}{,.sat}.{f=f32,d=f64}", "<4>:<4>*2", "<0>.<1><2><3>.<4>", Pure, ALWAYS),
    ("fma.{rn,rz,rm,rp}{,.ftz}{,.sat}.{f=f32,d=f64}", "<3>:<3>*3", "fma.<0><1><2>.<3>", Pure, ALWAYS),
    ("{rcp,sqrt}.{rn,rz,rm,rp,approx}{,.ftz}.{f=f32,d=f64}", "<3>:<3>", "<0>.<1><2>.<3>", Pure, ALWAYS),
    ("div.{approx,full}{,.ftz}{.f,}", "f32:f32*2", "div.<0><1>.f32", Pure, ALWAYS),
    ("rsqrt.approx{,.ftz}.{f=f32,d=f64}", "<1>:<1>", "rsqrt.approx<0>.<1>", Pure, ALWAYS),
    ("{sin,cos,ex2,lg2}.approx{,.ftz}.{f,f32}", "f32:f32", "<0>.approx<1>.f32", Pure, ALWAYS),
    ("ex2.approx.{f16,f16x2,v2f16=f16x2}", "<0>:<0>", "ex2.approx.<0>", Pure, needs(SM_75, 70)),
    ("ex2.approx.ftz.{bf16,v2bf16=bf16x2}", "<0>:<0>", "ex2.approx.ftz.<0>", Pure, needs(SM_90, 78)),
    ("{floor=rmi,ceil=rpi,trunc=rzi,round=rni}{,.ftz}.{f=f32,d=f64}", "<2>:<2>", "cvt.<0><1>.<2>.<2>", Pure, ALWAYS),
    ("saturate{,.ftz}.{f=f32,d=f64}", "<1>:<1>", "cvt<0>.sat.<1>.<1>", Pure, ALWAYS),
    ("fabs{,.ftz}.{f=f32,f32,d=f64,f64}", "<1>:<1>", "abs<0>.<1>", Pure, ALWAYS),
    ("fabs{,.ftz}.{f16,v2f16=f16x2}", "<1>:<1>", "abs<0>.<1>", Pure, needs(SM_53, 65)),
    ("{abs,fabs=abs,neg}.{bf16,bf16x2,v2bf16=bf16x2}", "<1>:<1>", "<0>.<1>", Pure, needs(SM_80, 70)),
    ("f{min,max}{,.ftz}.{f=f32,d=f64}", "<2>:<2>*2", "<0><1>.<2>", Pure, ALWAYS),
    ("f{min,max}{,.ftz}{,.nan=.NaN}.{f=f32,f16,f16x2,bf16,bf16x2}", "<3>:<3>*2", "<0><1><2>.<3>", Pure, needs(SM_80, 70)),
    ("f{min,max}{,.ftz}{,.nan=.NaN}.xorsign.abs.{f=f32,f16,f16x2,bf16,bf16x2}", "<3>:<3>*2", "<0><1><2>.xorsign.abs.<3>", Pure, needs(SM_86, 72)),
    ("fma.rn{,.ftz}{,.sat}.{f16,f16x2}", "<2>:<2>*3", "fma.rn<0><1>.<2>", Pure, needs(SM_53, 42)),
    ("fma.rn{,.ftz}.relu.{f16,f16x2}", "<1>:<1>*3", "fma.rn<0>.relu.<1>", Pure, needs(SM_80, 70)),
    ("fma.rn{,.relu}.{bf16,bf16x2}", "<1>:<1>*3", "fma.rn<0>.<1>", Pure, needs(SM_80, 70)),
    ("mul24.{i=s32,ui=u32}", "<0>:<0>*2", "mul24.lo.<0>", Pure, ALWAYS),
    ("sad.{s=s16,us=u16,i=s32,ui=u32,ll=s64,ull=u64}", "<0>:<0>*3", "sad.<0>", Pure, ALWAYS),
    ("idp4a.{s,u}.{s,u}", "b32:b32*3", "dp4a.<0>32.<1>32", Pure, needs(SM_61, 50)),
    ("prmt{,.f4e,.b4e}", "b32:b32*3", "prmt.b32<0>", Pure, ALWAYS),
    ("prmt{.rc8,.ecl,.ecr,.rc16}", "b32:b32*2", "prmt.b32<0> $0, $1, 0, $2", Pure, ALWAYS),
    ("fsh{l,r}.clamp", "b32:b32*3", "shf.<0>.clamp.b32 $0, $2, $1, $3", Pure, ALWAYS),
    ("fns", "b32:b32*3", "fns.b32", Pure, needs(ANY_GPU, 60)),
    ("bmsk.{clamp,wrap}", "b32:b32*2", "bmsk.<0>.b32", Pure, needs(SM_70, 76)),
    ("{sext=s32,zext=u32}.{clamp,wrap}", "b32:b32*2", "szext.<1>.<0>", Pure, needs(SM_70, 76)),

    // Conversions
    ("d2f.{rn,rz,rm,rp}{,.ftz}", "f32:f64", "cvt.<0><1>.f32.f64", Pure, ALWAYS),
    ("{f=f32,d=f64}2{i=s32,ui=u32,ll=s64,ull=u64}.{rn,rz,rm,rp}{,.ftz}", "<1>:<0>", "cvt.<2>i<3>.<1>.<0>", Pure, ALWAYS),
    ("{i=s32,ui=u32,ll=s64,ull=u64}2{f=f32,d=f64}.{rn,rz,rm,rp}", "<1>:<0>", "cvt.<2>.<1>.<0>", Pure, ALWAYS),
    ("d2i.lo", "b32:f64", "{ .reg .b32 %other; mov.b64 {$0, %other}, $1; }", Pure, ALWAYS),
    ("d2i.hi", "b32:f64", "{ .reg .b32 %other; mov.b64 {%other, $0}, $1; }", Pure, ALWAYS),
    ("lohi.i2d", "f64:b32*2", "mov.b64 $0, {$1, $2}", Pure, ALWAYS),
    ("f2h.rn{,.ftz}", "f16:f32", "cvt.rn<0>.f16.f32", Pure, ALWAYS),
    ("f2{f16,bf16}.{rn,rz}{,.relu}", "<0>:f32", "cvt.<1><2>.<0>.f32", Pure, needs(SM_80, 70)),
    ("ff2{f16x2,bf16x2}.{rn,rz}{,.relu}", "<0>:f32*2", "cvt.<1><2>.<0>.f32", Pure, needs(SM_80, 70)),
    ("f2tf32.rna", "b32:f32", "cvt.rna.tf32.f32", Pure, needs(SM_80, 70)),
    ("f2tf32.{rn,rz}{,.relu}", "b32:f32", "cvt.<0><1>.tf32.f32", Pure, needs(SM_90, 78)),
    ("ff.to.{e4m3x2,e5m2x2}.rn{,.relu}", "b16:f32*2", "cvt.rn.satfinite<1>.<0>.f32", Pure, needs(SM_89, 81)),
    ("f16x2.to.{e4m3x2,e5m2x2}.rn{,.relu}", "b16:f16x2", "cvt.rn.satfinite<1>.<0>.f16x2", Pure, needs(SM_89, 81)),
    ("{e4m3x2,e5m2x2}.to.f16x2.rn{,.relu}", "f16x2:b16", "cvt.rn<1>.f16x2.<0>", Pure, needs(SM_89, 81)),

    // Barriers and fences
    ("barrier0", ":", "bar.sync 0", Convergent, ALWAYS),
    ("{barrier.n,bar.sync,barrier.cta.sync.aligned.all}", ":b32", "bar.sync", Convergent, ALWAYS),
    ("{barrier,barrier.cta.sync.aligned.count}", ":b32*2", "bar.sync", Convergent, ALWAYS),
    ("barrier.cta.arrive.aligned.count", ":b32*2", "bar.arrive", Convergent, ALWAYS),
    ("{barrier.sync,barrier.cta.sync.all}", ":b32", "barrier.sync", Convergent, needs(ANY_GPU, 60)),
    ("barrier.{sync.cnt=sync,cta.sync.count=sync,cta.arrive.count=arrive}", ":b32*2", "barrier.<0>", Convergent, needs(ANY_GPU, 60)),
    ("barrier0.popc", "b32:b32", "{ .reg .pred %vote; setp.ne.u32 %vote, $1, 0; bar.red.popc.u32 $0, 0, %vote; }", Convergent, ALWAYS),
    ("barrier0.{and,or}", "b32:b32", "{ .reg .pred %vote; setp.ne.u32 %vote, $1, 0; bar.red.<0>.pred %vote, 0, %vote; selp.u32 $0, 1, 0, %vote; }", Convergent, ALWAYS),
    ("barrier.cta.red.popc.aligned.{all=1,count=2}", "b32:b32*<0>,pred", "bar.red.popc.u32", Convergent, ALWAYS),
    ("barrier.cta.red.{and,or}.aligned.{all=1,count=2}", "pred:b32*<1>,pred", "bar.red.<0>.pred", Convergent, ALWAYS),
    ("barrier.cta.red.popc.{all=1,count=2}", "b32:b32*<0>,pred", "barrier.red.popc.u32", Convergent, needs(ANY_GPU, 60)),
    ("barrier.cta.red.{and,or}.{all=1,count=2}", "pred:b32*<1>,pred", "barrier.red.<0>.pred", Convergent, needs(ANY_GPU, 60)),
    ("bar.warp.sync", ":b32", "bar.warp.sync", Convergent, needs(ANY_GPU, 60)),
    ("barrier.cluster.{arrive,wait}{,.aligned}", ":", "barrier.cluster.<0><1>", Convergent, CLUSTERS),
    ("barrier.cluster.arrive.relaxed{,.aligned}", ":", "barrier.cluster.arrive.relaxed<0>", Convergent, needs(SM_90, 80)),
    ("membar.{cta,gl,sys}", ":", "membar.<0>", Ordered, ALWAYS),
    ("fence.sc.cluster", ":", "fence.sc.cluster", Ordered, CLUSTERS),
    ("fence.proxy.alias", ":", "fence.proxy.alias", Ordered, needs(SM_70, 75)),
    ("fence.proxy.async{,.global,.shared_cta=.shared::cta,.shared_cluster=.shared::cluster}", ":", "fence.proxy.async<0>", Ordered, needs(SM_90, 80)),

    // Warps
    ("shfl.sync.{up,down,bfly,idx}.{i32,f32}", "b32:b32*4", "shfl.sync.<0>.b32 $0, $2, $3, $4, $1", Convergent, needs(ANY_GPU, 60)),
    ("shfl.sync.{up,down,bfly,idx}.{i32,f32}p", "b32,pred:b32*4", "shfl.sync.<0>.b32 $0|$1, $3, $4, $5, $2", Convergent, needs(ANY_GPU, 60)),
    ("shfl.{up,down,bfly,idx}.{i32,f32}", "b32:b32*3", "shfl.<0>.b32", Convergent, ALWAYS),
    ("shfl.{up,down,bfly,idx}.{i32,f32}p", "b32,pred:b32*3", "shfl.<0>.b32 $0|$1, $2, $3, $4", Convergent, ALWAYS),
    ("vote.{all,any,uni}.sync", "pred:b32,pred", "vote.sync.<0>.pred $0, $2, $1", Convergent, needs(ANY_GPU, 60)),
    ("vote.ballot.sync", "b32:b32,pred", "vote.sync.ballot.b32 $0, $2, $1", Convergent, needs(ANY_GPU, 60)),
    ("vote.{all,any,uni}", "pred:pred", "vote.<0>.pred", Convergent, ALWAYS),
    ("vote.ballot", "b32:pred", "vote.ballot.b32", Convergent, ALWAYS),
    ("activemask", "b32:", "activemask.b32", Convergent, needs(ANY_GPU, 62)),
    ("match.any.sync.i{32,64}", "b32:b32,b<0>", "match.any.sync.b<0> $0, $2, $1", Convergent, needs(SM_70, 60)),
    ("match.all.sync.i{32,64}p", "b32,pred:b32,b<0>", "match.all.sync.b<0> $0|$1, $3, $2", Convergent, needs(SM_70, 60)),
    ("redux.sync.{add=add.s32,min=min.s32,max=max.s32,umin=min.u32,umax=max.u32}", "b32:b32*2", "redux.sync.<0>", Convergent, needs(SM_80, 70)),
    ("redux.sync.{and,or,xor}", "b32:b32*2", "redux.sync.<0>.b32", Convergent, needs(SM_80, 70)),
    ("elect.sync", "b32,pred:b32", "elect.sync $0|$1, $2", Convergent, needs(SM_90, 80)),

    // Memory
    ("ldu.global.{i,f}.{i16=b16,f16=b16,i32=b32,f32=b32,v2f16=b32,i64=b64,f64=b64}", "<1>:p,imm", "ldu.global.<1> $0, [$1]", Reads, ALWAYS),
    ("ldu.global.i.i8", "b8:p,imm", "ldu.global.u8 $0, [$1]", Reads, ALWAYS),
    ("ldu.global.p", "p:p,imm", "ldu.global.b64 $0, [$1]", Reads, ALWAYS),
    ("isspacep.{const,global,local,shared}", "pred:p0", "isspacep.<0> $0, $1", Pure, ALWAYS),
    ("isspacep.shared.cluster", "pred:p0", "isspacep.shared::cluster $0, $1", Pure, CLUSTERS),
    ("mapa", "p0:p0,b32", "mapa.u64 $0, $1, $2", Pure, CLUSTERS),
    ("mapa.shared.cluster", "p:p3,b32", "mapa.shared::cluster.u64 $0, $1, $2", Pure, CLUSTERS),
    ("getctarank{,.shared.cluster=.shared::cluster}", "b32:p", "getctarank<0>.u64 $0, $1", Pure, CLUSTERS),
    ("prefetch{,.global,.local}.{L1,L2}", ":p", "prefetch<0>.<1>", Ordered, ALWAYS),
    ("prefetchu.L1", ":p0", "prefetchu.L1", Ordered, ALWAYS),
    ("cp.async.{ca,cg}.shared.global.{4,8,16}", ":p3,p1", "cp.async.<0>.shared.global [$0], [$1], <1>", Ordered, needs(SM_80, 70)),
    ("cp.async.{ca,cg}.shared.global.{4,8,16}.s", ":p3,p1,b32", "cp.async.<0>.shared.global [$0], [$1], <1>, $2", Ordered, needs(SM_80, 70)),
    ("cp.async.{commit.group=commit_group,wait.all=wait_all}", ":", "cp.async.<0>", Ordered, needs(SM_80, 70)),
    ("cp.async.wait.group", ":imm", "cp.async.wait_group", Ordered, needs(SM_80, 70)),
    ("cp.async.mbarrier.arrive{,.noinc}{,.shared}", ":p", "cp.async.mbarrier.arrive<0><1>.b64", Convergent, needs(SM_80, 70)),
    ("cp.async.bulk.commit.group", ":", "cp.async.bulk.commit_group", Ordered, needs(SM_90, 80)),
    ("cp.async.bulk.wait.group{,.read}", ":imm", "cp.async.bulk.wait_group<0>", Ordered, needs(SM_90, 80)),
    ("mbarrier.init{,.shared}", ":p,b32", "mbarrier.init<0>.b64", Convergent, needs(SM_80, 70)),
    ("mbarrier.inval{,.shared}", ":p", "mbarrier.inval<0>.b64", Convergent, needs(SM_80, 70)),
    ("mbarrier.{arrive,arrive.drop=arrive_drop}{,.shared}", "b64:p", "mbarrier.<0><1>.b64", Convergent, needs(SM_80, 70)),
    ("mbarrier.{arrive,arrive.drop=arrive_drop}.noComplete{,.shared}", "b64:p,b32", "mbarrier.<0>.noComplete<1>.b64", Convergent, needs(SM_80, 70)),
    ("mbarrier.test.wait{,.shared}", "pred:p,b64", "mbarrier.test_wait<0>.b64", Convergent, needs(SM_80, 70)),
    ("mbarrier.pending.count", "b32:b64", "mbarrier.pending_count.b64", Pure, needs(SM_80, 70)),

    // Control
    ("exit", ":", "exit", Convergent, ALWAYS),
    ("nanosleep", ":b32", "nanosleep.u32", Convergent, needs(SM_70, 63)),
    ("griddepcontrol.{launch.dependents=launch_dependents,wait}", ":", "griddepcontrol.<0>", Ordered, needs(SM_90, 78)),
    ("setmaxnreg.{inc,dec}.sync.aligned.u32", ":imm", "setmaxnreg.<0>.sync.aligned.u32", Convergent, needs(SM_90A, 80)),
    ("wgmma.{fence,commit_group}.sync.aligned", ":", "wgmma.<0>.sync.aligned", Convergent, needs(SM_90A, 80)),
    ("wgmma.wait_group.sync.aligned", ":imm", "wgmma.wait_group.sync.aligned", Convergent, needs(SM_90A, 80)),
];

pub(super) fn form(name: &str) -> Option<Form> {
    let (rows, name) = name.strip_prefix("nvvm.").map_or((GENERIC, name), |name| (NVVM, name));
    rows.iter().find_map(|&(pattern, signature, syntax, effect, needs)| {
        let captures = matches(pattern, name)?;
        Some(Form { signature: fill(signature, &captures), syntax: fill(syntax, &captures), effect, needs })
    })
}
