//! The processors and their features.

use xllc_backend::features;
use xllc_backend::subtarget::{Features, ProcessorTable, Scope, Unsupported, processor};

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
    BEYOND_V73 "v75" | "v79" | "v81": V73;
    HVX "hvx";
    HVX_VERSION "hvxv60" | "hvxv62" | "hvxv65" | "hvxv66" | "hvxv67" | "hvxv68" | "hvxv69" | "hvxv71" | "hvxv73"
        | "hvxv75" | "hvxv79" | "hvxv81": HVX;
    HVX_64_BYTES "hvx-length64b": HVX;
    HVX_128_BYTES "hvx-length128b": HVX;
    LONG_CALLS "long-calls";
    RESERVED_R19 "reserved-r19";
    TINY_CORE "tinycore";
}

/// The number that an object's header has for each version, the latest first.
const ELF_VERSIONS: [(Features, u32); 10] = [
    (V73, 0x73),
    (V71, 0x71),
    (V69, 0x69),
    (V68, 0x68),
    (V67, 0x67),
    (V66, 0x66),
    (V65, 0x65),
    (V62, 0x62),
    (V60, 0x60),
    (V55, 5),
];

pub fn elf_version(features: Features) -> u32 {
    ELF_VERSIONS.iter().find(|row| features.has(row.0)).map_or(4, |row| row.1)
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
    ],
    unsupported: &[Unsupported::With(TINY_CORE, "packets are made for four slots")],
    harmless: "audio cabac compound duplex hvx-ieee-fp hvx-qfloat mem_noshuf memops noreturn-stack-elim nvj nvs \
        packets prev65 small-data zreg",
    scope: Scope::Function,
};
