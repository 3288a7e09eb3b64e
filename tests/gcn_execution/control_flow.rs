//! Control flow so large that it takes other paths through the compiler.

use std::fmt::Write;

use crate::{GFX9, SI, check, check_on, kernel};

/// So many masks and values live through so many blocks that the allocator parks them.
#[test]
fn lanes_return_through_hundreds_of_nested_branches() {
    const DEPTH: u64 = 400;
    let mut body = "br label %top\ntop:\n%again = phi i1 [true, %entry], [false, %out0]\n".to_owned();
    body += "%v0 = phi i64 [%a, %entry], [%w0, %out0]\n%limit = urem i64 %b, 499\nbr label %in0\n";
    for (level, next) in (0..DEPTH).zip(1..) {
        writeln!(body, "in{level}:\n%v{next} = add i64 %v{level}, {level}").unwrap();
        writeln!(body, "%c{level} = icmp ugt i64 %limit, {level}").unwrap();
        writeln!(body, "br i1 %c{level}, label %in{next}, label %out{level}").unwrap();
    }
    writeln!(body, "in{DEPTH}:\nbr label %out{DEPTH}\nout{DEPTH}:\n%w{DEPTH} = add i64 %b, 1").unwrap();
    for (level, next) in (0..DEPTH).map(|level| (level, level + 1)).rev() {
        writeln!(body, "br label %out{level}\nout{level}:").unwrap();
        writeln!(body, "%p{level} = phi i64 [%w{next}, %out{next}], [0, %in{level}]").unwrap();
        writeln!(body, "%w{level} = xor i64 %p{level}, %v{next}").unwrap();
    }
    body += "br i1 %again, label %top, label %end\nend:\n%r = add i64 %w0, 0";
    let once = |mut value: u64, b: u64| {
        let innermost = if b % 499 >= DEPTH { b.wrapping_add(1) } else { 0 };
        (0..DEPTH.min(b % 499 + 1)).fold(innermost, |result, level| {
            value = value.wrapping_add(level);
            result ^ value
        })
    };
    check("parked", &body, "", |_, a, b| once(once(a, b), b));
}

#[test]
fn a_branch_crosses_more_than_128_kib() {
    const STEPS: u32 = 9000;
    let mut body =
        "%x = trunc i64 %a to i32\n%some = icmp ult i32 %id, 9\nbr i1 %some, label %far, label %end
        far:\n%v0 = phi i32 [%x, %entry], [%last, %far]\n%trip = phi i32 [0, %entry], [%next, %far]\n"
            .to_owned();
    for step in 0..STEPS {
        writeln!(
            body,
            "%w{step} = add i32 %v{step}, {}\n%v{} = xor i32 %w{step}, 99999",
            1000 + step,
            step + 1
        )
        .unwrap();
    }
    write!(
        body,
        "%last = add i32 %v{STEPS}, 1\n%next = add i32 %trip, 4\n%again = icmp ult i32 %next, %seed
        br i1 %again, label %far, label %end
        end:\n%z = phi i32 [%x, %entry], [%last, %far]\n%r = zext i32 %z to i64
        store i64 %r, ptr addrspace(1) %result\nret void"
    )
    .unwrap();
    let trip = |x: u32| (0..STEPS).fold(x, |x, step| x.wrapping_add(1000 + step) ^ 99999).wrapping_add(1);
    let runs: [([&str; 2], &[&str]); 2] = [(SI, &[]), (GFX9, &["-filetype=obj"])];
    check_on("far", &kernel(&body, ""), &runs, |id, a, _| {
        if id < 9 { trip(trip(a as u32)) } else { a as u32 }.into()
    });
}

/// An interpreter that takes three steps. Case `n` is for the value `2n - 40`, and is of the kind `n % 8`.
fn check_switch(name: &str, count: u64, runs: &[([&str; 2], &[&str])]) {
    let (mut cases, mut arms, mut values, mut flags) =
        (String::new(), String::new(), String::new(), String::new());
    for n in 0..count {
        let (target, arm) = match n % 8 {
            0 => ("shared", ""),
            1 => ("join", ""),
            2 => (
                "arm#",
                "%c# = trunc i64 %v to i1\nbr i1 %c#, label %odd#, label %end#
                odd#:\n%w# = mul i64 %v, #\nbr label %end#\nend#:\n%v# = phi i64 [%w#, %odd#], [%b, %arm#]",
            ),
            3 => (
                "arm#",
                "br label %end#\nend#:\n%w# = phi i64 [%v, %arm#], [%v#, %end#]\n%v# = lshr i64 %w#, 7
                %c# = icmp ugt i64 %v#, #\nbr i1 %c#, label %end#, label %join",
            ),
            4 => ("end#", "%u# = add i32 %seed, #\n%v# = zext i32 %u# to i64"),
            5 if n % 16 == 5 => ("arm#", "store i64 #, ptr addrspace(1) %result\nret void"),
            _ => ("end#", "%w# = xor i64 %v, %b\n%v# = add i64 %w#, 1000#"),
        };
        let number = |text: &str| text.replace('#', &n.to_string());
        writeln!(cases, "i16 {}, label %{}", 2 * n as i64 - 40, number(target)).unwrap();
        if !arm.is_empty() {
            let jump = if arm.ends_with("join") || arm.ends_with("void") { "" } else { "br label %join" };
            writeln!(arms, "{}:\n{}\n{jump}", number(target), number(arm)).unwrap();
        }
        if target == "join" {
            values += ", [%b, %step]";
            flags += ", [true, %step]";
        } else if !arm.is_empty() && !arm.ends_with("void") {
            values += &number(", [%v#, %end#]");
            flags += &number(if n % 3 == 0 { ", [true, %end#]" } else { ", [false, %end#]" });
        }
    }
    let body = format!(
        "br label %step
        step:\n%v = phi i64 [%a, %entry], [%next, %join]\n%left = phi i32 [3, %entry], [%fewer, %join]
        %wide = urem i64 %v, {}\n%narrow = trunc i64 %wide to i16\n%even = and i16 %narrow, -2
        %is_few = icmp ult i32 %id, 8\n%any = select i1 %is_few, i16 %narrow, i16 %even\n%key = sub i16 %any, 60
        switch i16 %key, label %other [{cases}]\n{arms}
        shared:\n%tripled = mul i64 %v, 3\nbr label %join\nother:\n%flipped = xor i64 %v, -1\nbr label %join
        join:\n%got = phi i64 [%tripled, %shared], [%flipped, %other]{values}
        %flag = phi i1 [false, %shared], [true, %other]{flags}
        %extra = select i1 %flag, i64 %a, i64 5\n%next = add i64 %got, %extra
        %fewer = sub i32 %left, 1\n%more = icmp ne i32 %fewer, 0\nbr i1 %more, label %step, label %done
        done:\nstore i64 %next, ptr addrspace(1) %result\nret void",
        2 * count + 40
    );
    check_on(name, &kernel(&body, ""), runs, |id, a, b| {
        let mut v = a;
        for _ in 0..3 {
            let key = ((v % (2 * count + 40)) & if id < 8 { !0 } else { !1 }).wrapping_sub(20);
            let n = key / 2;
            let (got, flag) = match n % 8 {
                _ if key % 2 == 1 || n >= count => (!v, true),
                0 => (v.wrapping_mul(3), false),
                1 => (b, true),
                2 => (if v % 2 == 1 { v.wrapping_mul(n) } else { b }, n.is_multiple_of(3)),
                3 => (
                    (1..).map(|k| v.unbounded_shr(7 * k)).find(|&each| each <= n).unwrap(),
                    n.is_multiple_of(3),
                ),
                4 => (7 + n, n.is_multiple_of(3)),
                5 if n % 16 == 5 => return n,
                _ => ((v ^ b).wrapping_add(format!("1000{n}").parse().unwrap()), n.is_multiple_of(3)),
            };
            v = got.wrapping_add(if flag { a } else { 5 });
        }
        v
    });
}

#[test]
fn each_lane_takes_its_own_case_of_a_large_switch() {
    let runs: [([&str; 2], &[&str]); 4] = [
        (SI, &[]),
        (GFX9, &["-filetype=obj"]),
        (GFX9, &["-register-limit=16"]),
        (SI, &["-opt-disable=si-uniform-switch"]),
    ];
    check_switch("switch", 240, &runs);
}

#[test]
fn the_cases_of_a_switch_reach_a_join_beyond_128_kib() {
    check_switch("relays", 6000, &[(SI, &[]), (GFX9, &["-filetype=obj"])]);
}

#[test]
fn a_result_of_several_registers_survives_several_exits() {
    let body = "%lanes = call <3 x i16> @choose(i32 %id, i64 %a)
        %bits = bitcast <3 x i16> %lanes to i48
        %r = zext i48 %bits to i64";
    let rest = "define <3 x i16> @choose(i32 %id, i64 %a) noinline {
        %never = icmp ugt i32 %id, 500
        br i1 %never, label %fail, label %next
      fail:
        call void @llvm.trap()
        unreachable
      next:
        %odd = trunc i32 %id to i1
        br i1 %odd, label %own, label %fixed
      own:
        %low = trunc i64 %a to i48
        %lanes = bitcast i48 %low to <3 x i16>
        ret <3 x i16> %lanes
      fixed:
        ret <3 x i16> <i16 1, i16 2, i16 3>
    }";
    check("exits", body, rest, |id, a, _| if id % 2 == 1 { a << 16 >> 16 } else { 0x3_0002_0001 });
}

#[test]
fn endpgm_ends_only_the_wave_that_reaches_it() {
    let body = "%late = icmp eq i32 %id, 70
        br i1 %late, label %end, label %rest
      end:
        call void @llvm.amdgcn.endpgm()
        unreachable
      rest:
        call void @llvm.amdgcn.wave.barrier()
        %first = icmp ult i32 %id, 64
        %r = select i1 %first, i64 %b, i64 %a";
    check("endpgm", body, "", |id, a, b| if id < 64 { b } else { a });
}
