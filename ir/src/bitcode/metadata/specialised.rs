//! The nodes of debug information, with their fields named and spelled as the text would have them.

use super::LOCATION;
use crate::bitcode::encodings::decimal;
use crate::bitcode::stream::signed;
use crate::metadata::{Node, NodeKind, Operand};
use crate::{ConstantKind, Type};

const ENUMERATOR: u32 = 14;
const COMPOSITE_TYPE: u32 = 18;
const EXPRESSION: u32 = 29;

/// A record starts with a word of flags, whose lowest bit is `distinct`. The fields after it are listed here,
/// each after a letter for its form:
///
/// | | |
/// |---|---|
/// | `r` | A node, a string or a constant, by its number plus one |
/// | `c` | The same, where the text has a bare number for a constant |
/// | `n`, `i` | An unsigned or a signed number |
/// | `z` | A size: like `n`, and from LLVM 21 like `c` |
/// | `p` | A number plus one |
/// | `b`, `k` | `true` or `false`; one of the field's [`keywords`] |
/// | `f` | Bit 1 of the flags, which takes no operand |
/// | `-` | Left out |
///
/// A field that is zero is left out too, unless its letter is a capital.
#[rustfmt::skip]
const KINDS: &[(u32, &str, &str)] = &[
    (LOCATION, "DILocation", "Nline ncolumn Rscope rinlinedAt bisImplicitCode"),
    (12, "GenericDINode", "Ntag - rheader"),
    (13, "DISubrange", "ccount clowerBound cupperBound cstride"),
    (15, "DIBasicType", "ntag rname zsize nalign nencoding nflags"),
    (16, "DIFile", "Rfilename Rdirectory kchecksumkind rchecksum rsource"),
    (17, "DIDerivedType", "Ntag rname rfile nline rscope RbaseType zsize nalign zoffset nflags rextraData \
        pdwarfAddressSpace rannotations"),
    (COMPOSITE_TYPE, "DICompositeType", "Ntag rname rfile nline rscope rbaseType zsize nalign zoffset nflags \
        relements nruntimeLang rvtableHolder rtemplateParams ridentifier rdiscriminator rdataLocation \
        rassociated rallocated crank rannotations"),
    (19, "DISubroutineType", "nflags Rtypes ncc"),
    (20, "DICompileUnit", "Klanguage Rfile rproducer BisOptimized rflags NruntimeVersion rsplitDebugFilename \
        KemissionKind renums rretainedTypes - rglobals rimports ndwoId rmacros BsplitDebugInlining \
        bdebugInfoForProfiling knameTableKind brangesBaseAddress rsysroot rsdk"),
    (21, "DISubprogram", "rscope rname rlinkageName rfile nline rtype nscopeLine rcontainingType NspFlags \
        nvirtualIndex nflags runit rtemplateParams rdeclaration rretainedNodes ithisAdjustment rthrownTypes \
        rannotations rtargetFuncName"),
    (22, "DILexicalBlock", "Rscope rfile nline ncolumn"),
    (23, "DILexicalBlockFile", "Rscope rfile Ndiscriminator"),
    (24, "DINamespace", "Rscope rname fexportSymbols"),
    (25, "DITemplateTypeParameter", "rname Rtype bdefaulted"),
    (26, "DITemplateValueParameter", "Ntag rname rtype bdefaulted Rvalue"),
    (27, "DIGlobalVariable", "rscope rname rlinkageName rfile nline rtype BisLocal BisDefinition rdeclaration \
        rtemplateParams nalign rannotations"),
    (28, "DILocalVariable", "Rscope rname rfile nline rtype narg nflags nalign rannotations"),
    (30, "DIObjCProperty", "rname rfile nline rgetter rsetter nattributes rtype"),
    (31, "DIImportedEntity", "Ntag Rscope rentity nline rname rfile relements"),
    (32, "DIModule", "rfile Rscope Rname rconfigMacros rincludePath rapinotes nline bisDecl"),
    (33, "DIMacro", "Ntype nline Rname rvalue"),
    (34, "DIMacroFile", "- nline Rfile rnodes"),
    (37, "DIGlobalVariableExpression", "Rvar Rexpr"),
    (40, "DILabel", "Rscope Rname Rfile Nline ncolumn"),
    (41, "DIStringType", "ntag rname rstringLength rstringLengthExpression rstringLocationExpression zsize nalign \
        nencoding"),
    (44, "DICommonBlock", "Rscope rdeclaration rname rfile nline"),
    (45, "DIGenericSubrange", "rcount rlowerBound rupperBound rstride"),
    (47, "DIAssignID", ""),
    (48, "DISubrangeType", "rname rfile nline rscope zsize nalign nflags rbaseType clowerBound cupperBound cstride \
        cbias"),
];

/// By their numbers, from 0. Any other value is spelled as a number, which LLVM accepts too.
fn keywords(field: &str) -> &'static [&'static str] {
    match field {
        "checksumkind" => &["", "CSK_MD5", "CSK_SHA1", "CSK_SHA256"],
        "emissionKind" => &["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"],
        "nameTableKind" => &["Default", "GNU", "None", "Apple"],
        _ => &[],
    }
}

fn text(value: impl ToString) -> Operand {
    Operand::Text(value.to_string().into())
}

/// `None` for a kind that is not known, or a record that is too short to have flags.
pub fn decode(code: u32, operands: &[u64], link: impl Fn(u64) -> Operand) -> Option<Node> {
    let (&flags, operands) = operands.split_first()?;
    let (kind, fields) = match code {
        EXPRESSION => ("DIExpression", operands.iter().map(|element| ("", text(element))).collect()),
        ENUMERATOR => ("DIEnumerator", enumerator(flags, operands, &link)?),
        _ => {
            let &(_, kind, forms) = KINDS.iter().find(|each| each.0 == code)?;
            (kind, listed_fields(code, flags, forms, operands, &link))
        }
    };
    let (names, operands): (Vec<_>, Vec<Operand>) =
        fields.into_iter().map(|(name, operand)| (name.into(), operand)).unzip();
    let node = Node::new(NodeKind::Specialised(kind.into()), operands);
    Some(Node { distinct: flags & 1 == 1, field_names: names.into(), ..node })
}

type NamedFields = Vec<(&'static str, Operand)>;

fn listed_fields(
    code: u32,
    flags: u64,
    forms: &'static str,
    operands: &[u64],
    link: &impl Fn(u64) -> Operand,
) -> NamedFields {
    let sizes_are_links = flags & if code == COMPOSITE_TYPE { 4 } else { 2 } != 0;
    let (mut operands, mut fields) = (operands.iter().copied(), Vec::with_capacity(operands.len()));
    for (letter, name) in forms.split_whitespace().map(|each| (each.as_bytes()[0], &each[1..])) {
        let Some(mut value) = (if letter == b'f' { Some(flags >> 1 & 1) } else { operands.next() }) else {
            break;
        };
        if code == LOCATION && name == "scope" {
            // It cannot be null, so its number is not shifted.
            value = value.wrapping_add(1);
        }
        let operand = match letter.to_ascii_lowercase() {
            _ if letter == b'-' || value == 0 && letter.is_ascii_lowercase() => continue,
            b'r' => match link(value) {
                // The empty string is written as null.
                Operand::Null if matches!(name, "filename" | "directory" | "name") => {
                    Operand::String([].into())
                }
                operand => operand,
            },
            b'c' => bare(link(value), true),
            b'z' if sizes_are_links => bare(link(value), false),
            b'i' => text(value as i32),
            b'p' => text(value - 1),
            b'b' | b'f' => text(value != 0),
            b'k' => keywords(name).get(value as usize).map_or_else(|| text(value as u16), text),
            _ => text(value),
        };
        fields.push((name, operand));
    }
    fields
}

fn bare(operand: Operand, is_signed: bool) -> Operand {
    match operand.as_constant().map(|constant| (constant.as_signed(), &constant.kind)) {
        Some((Some(number), _)) if is_signed => text(number),
        Some((_, ConstantKind::Bits(bits))) => text(bits),
        _ => operand,
    }
}

fn enumerator(flags: u64, operands: &[u64], link: &impl Fn(u64) -> Operand) -> Option<NamedFields> {
    let (&[bits, name], words) = operands.split_first_chunk()?;
    let bits = u32::try_from(bits).ok().filter(|bits| (1..=Type::MAX_BITS).contains(bits))?;
    let words: Vec<u64> = words.iter().map(|&word| signed(word) as u64).collect();
    let is_unsigned = flags & 2 != 0;
    let value = text(decimal(&words, bits, !is_unsigned));
    Some(vec![("name", link(name)), ("value", value), ("isUnsigned", text(is_unsigned))])
}
