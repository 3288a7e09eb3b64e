//! The GPUs.

use xllc_backend::subtarget::{ProcessorTable, processor};

use crate::subtarget::GPU_NAMES;

pub static TABLE: ProcessorTable =
    ProcessorTable { processors: &[processor(&GPU_NAMES, &[])], ..ProcessorTable::PLAIN };
