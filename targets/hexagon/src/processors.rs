//! The processors and their features.

use xllc_backend::features;
use xllc_backend::subtarget::{Chip, Features, ProcessorTable, Scope, Unsupported, processor};

features! {
    V5 "v5";
    V55 "v55": V5;
    V60 "v60": V55;
    V62 "v62": V60;
    V65 "v65": V62;
    V66 "v66": V65;
    V67 "v67": V66;
    V68 "v68": V67;
    V69 "v69": V68;
    V71 "v71": V69;
    V73 "v73": V71;
    V75 "v75": V73;
    V79 "v79": V75;
    V81 "v81": V79;
    AUDIO "audio";
    HVX "hvx";
    HVX_V60 "hvxv60": HVX;
    HVX_V62 "hvxv62": HVX_V60;
    HVX_V65 "hvxv65": HVX_V62;
    HVX_V66 "hvxv66": HVX_V65;
    HVX_V67 "hvxv67": HVX_V66;
    HVX_V68 "hvxv68": HVX_V67;
    HVX_V69 "hvxv69": HVX_V68;
    HVX_V71 "hvxv71": HVX_V69;
    HVX_V73 "hvxv73": HVX_V71;
    HVX_V75 "hvxv75": HVX_V73;
    HVX_V79 "hvxv79": HVX_V75;
    HVX_V81 "hvxv81": HVX_V79;
    QFLOAT "hvx-qfloat";
    IEEE_FLOAT "hvx-ieee-fp";
    HVX_64_BYTES "hvx-length64b": HVX;
    HVX_128_BYTES "hvx-length128b": HVX;
    LONG_CALLS "long-calls";
    RESERVED_R19 "reserved-r19";
    TINY_CORE "tinycore";
}

/// Each version's number, the latest first, with its feature for the core and its feature for HVX.
const VERSIONS: [(u32, Features, Features); 12] = [
    (81, V81, HVX_V81),
    (79, V79, HVX_V79),
    (75, V75, HVX_V75),
    (73, V73, HVX_V73),
    (71, V71, HVX_V71),
    (69, V69, HVX_V69),
    (68, V68, HVX_V68),
    (67, V67, HVX_V67),
    (66, V66, HVX_V66),
    (65, V65, HVX_V65),
    (62, V62, HVX_V62),
    (60, V60, HVX_V60),
];

pub fn core_version(features: Features) -> u32 {
    let early = if features.has(V55) { 55 } else { 5 };
    VERSIONS.iter().find(|row| features.has(row.1)).map_or(early, |row| row.0)
}

pub fn hvx_version(features: Features) -> Option<u32> {
    VERSIONS.iter().find(|row| features.has(row.2)).map(|row| row.0)
}

/// The number in an object's header.
pub fn elf_version(features: Features) -> u32 {
    match core_version(features) {
        5 => 4,
        55 => 5,
        version => version / 10 * 16 + version % 10,
    }
}

/// As in llc, HVX with no version of its own has the core's, and from v68 has qfloat unless that is turned off.
pub fn completed(mut chip: Chip) -> Chip {
    if chip.has(HVX)
        && !chip.has(HVX_V60)
        && let Some(&(.., own)) = VERSIONS.iter().find(|row| chip.has(row.1))
    {
        chip.features = chip.features.with(TABLE.with_implied(own));
    }
    if chip.has(HVX_V68) && !chip.turned_off.has(QFLOAT) {
        chip.features = chip.features.with(QFLOAT);
    }
    chip
}

pub static TABLE: ProcessorTable = ProcessorTable {
    features: FEATURES,
    processors: &[
        processor(&["generic", "hexagonv60"], &[V60]),
        processor(&["hexagonv5"], &[V5]),
        processor(&["hexagonv55"], &[V55]),
        processor(&["hexagonv62"], &[V62]),
        processor(&["hexagonv65"], &[V65]),
        processor(&["hexagonv66"], &[V66]),
        processor(&["hexagonv67"], &[V67]),
        processor(&["hexagonv68"], &[V68]),
        processor(&["hexagonv69"], &[V69]),
        processor(&["hexagonv71"], &[V71]),
        processor(&["hexagonv73"], &[V73]),
        processor(&["hexagonv75"], &[V75]),
        processor(&["hexagonv79"], &[V79]),
        processor(&["hexagonv81"], &[V81]),
    ],
    unsupported: &[
        Unsupported::With(TINY_CORE, "packets are made for four slots"),
        Unsupported::With(HVX_64_BYTES, "HVX is compiled only for `+hvx-length128b`"),
    ],
    harmless: "cabac compound duplex mem_noshuf memops noreturn-stack-elim nvj nvs packets prev65 small-data zreg",
    scope: Scope::Function,
};
