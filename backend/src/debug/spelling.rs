//! The numbers behind the words of debug nodes. Text has `DW_TAG_member` and `DIFlagA | DIFlagB`; bitcode has numbers.

use std::sync::LazyLock;

use bitflags::bitflags;
use gimli::{DwAte, DwCc, DwLang, DwOp, DwTag, DwVirtuality};
use rustc_hash::FxHashMap;
use xllc_ir::ConstantKind;
use xllc_ir::metadata::Operand;

bitflags! {
    /// Named as the text has them after `DIFlag`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u64 {
        const Private = 1;
        const Protected = 2;
        const Public = 3;
        const FwdDecl = 1 << 2;
        const Virtual = 1 << 5;
        const Artificial = 1 << 6;
        const Explicit = 1 << 7;
        const Prototyped = 1 << 8;
        const ObjectPointer = 1 << 10;
        const Vector = 1 << 11;
        const StaticMember = 1 << 12;
        const LValueReference = 1 << 13;
        const RValueReference = 1 << 14;
        const ExportSymbols = 1 << 15;
        const BitField = 1 << 19;
        const NoReturn = 1 << 20;
        const TypePassByValue = 1 << 22;
        const TypePassByReference = 1 << 23;
        const EnumClass = 1 << 24;
        const BigEndian = 1 << 27;
        const LittleEndian = 1 << 28;
    }

    /// Named as the text has them after `DISPFlag`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u64 {
        const Virtual = 1;
        const PureVirtual = 2;
        const LocalToUnit = 1 << 2;
        const Definition = 1 << 3;
        const MainSubprogram = 1 << 8;
        const Deleted = 1 << 9;
    }
}

pub const FRAGMENT: u64 = 0x1000;
pub const CONVERT: u64 = 0x1001;
pub const TAG_OFFSET: u64 = 0x1002;
pub const ARGUMENT: u64 = 0x1005;
pub const SIGNED_BITS: u64 = 0x1006;
pub const UNSIGNED_BITS: u64 = 0x1007;

const OWN_WORDS: [(&str, u64); 11] = [
    ("DW_OP_LLVM_fragment", FRAGMENT),
    ("DW_OP_LLVM_convert", CONVERT),
    ("DW_OP_LLVM_tag_offset", TAG_OFFSET),
    ("DW_OP_LLVM_arg", ARGUMENT),
    ("DW_OP_LLVM_extract_bits_sext", SIGNED_BITS),
    ("DW_OP_LLVM_extract_bits_zext", UNSIGNED_BITS),
    ("true", 1),
    ("NoDebug", 0),
    ("FullDebug", 1),
    ("LineTablesOnly", 2),
    ("DebugDirectivesOnly", 3),
];

static DWARF_WORDS: LazyLock<FxHashMap<&str, u64>> = LazyLock::new(|| {
    let bytes = (0..=u8::MAX).flat_map(|n| {
        let names = [DwOp(n).static_string(), DwAte(n).static_string(), DwCc(n).static_string()];
        names.into_iter().chain([DwVirtuality(n).static_string()]).map(move |name| (name, n.into()))
    });
    let tags = (0..0x50).chain(0x4100..0x4110).map(|n| (DwTag(n).static_string(), n.into()));
    let languages = (0..0x80).chain([0x8001]).map(|n| (DwLang(n).static_string(), n.into()));
    bytes.chain(tags).chain(languages).filter_map(|(name, number)| Some((name?, number))).collect()
});

/// A number, a word that stands for one, or an integer constant, whose bits come extended by their sign.
pub fn number(operand: &Operand) -> Option<i128> {
    let text = match operand {
        Operand::Text(text) => &**text,
        Operand::Constant(constant) => {
            return match &constant.kind {
                &ConstantKind::Bits(bits) if constant.ty.bits() == 1 || constant.ty.bits() > 64 => {
                    Some(bits.into())
                }
                ConstantKind::Wide(words) if let [low, high] = **words => {
                    Some(i128::from(high) << 64 | i128::from(low))
                }
                _ => constant.as_signed().map(i128::from),
            };
        }
        _ => return None,
    };
    // A constant in a field has its type before it.
    let word = text.strip_prefix('i').and_then(|rest| Some(rest.split_once(' ')?.1)).unwrap_or(text);
    if word.starts_with(|first: char| first.is_ascii_digit() || first == '-') {
        return word.parse().ok().or_else(|| word.parse::<u128>().ok().map(|bits| bits as i128));
    }
    let own = OWN_WORDS.iter().find(|each| each.0 == word).map(|each| each.1);
    let known = own.or_else(|| if word == "false" { Some(0) } else { DWARF_WORDS.get(word).copied() });
    known.map(i128::from)
}

pub fn flags<T: bitflags::Flags<Bits = u64>>(operand: &Operand, prefix: &str) -> T {
    let bits = |word: &str| match word.strip_prefix(prefix) {
        Some(name) => T::from_name(name).map_or(0, |flag| flag.bits()),
        None => word.parse().unwrap_or(0),
    };
    let words = operand.as_str().unwrap_or_default().split('|');
    T::from_bits_truncate(words.fold(0, |all, word| all | bits(word.trim())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_and_numbers_mean_the_same() {
        let text = |word: &str| Operand::Text(word.into());
        let words = [
            "DW_TAG_member",
            "13",
            "DW_LANG_Rust",
            "DW_ATE_UTF",
            "i32 -7",
            "i1 true",
            "ptr @g",
            "DW_OP_what",
        ];
        let expected = [Some(13), Some(13), Some(0x1c), Some(0x10), Some(-7), Some(1), None, None];
        assert_eq!(words.map(|word| number(&text(word))), expected);
        for spelling in ["DIFlagPublic | DIFlagNonTrivial | DIFlagBitField", "67633155"] {
            assert_eq!(flags::<Flags>(&text(spelling), "DIFlag"), Flags::Public | Flags::BitField);
        }
    }
}
