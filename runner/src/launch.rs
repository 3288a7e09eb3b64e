//! A launch: the kernel, its geometry and its arguments, and the JSON file that describes one.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{Result, error, refuse};

const FORMAT_VERSION: u32 = 1;
const MAX_BLOCK_THREADS: u64 = 1024;
const MAX_ALIGN: u64 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Global memory, whose address the kernel gets. `Launch::write_outputs` saves it to `out`.
    Buffer {
        bytes: Vec<u8>,
        out: Option<PathBuf>,
    },
    Value {
        bytes: Vec<u8>,
        align: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub kernel: String,
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory for each block.
    pub shared: u32,
    /// The most instructions that a simulation may issue.
    pub limit: u64,
    pub arguments: Vec<Argument>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LaunchFile {
    version: Option<u32>,
    kernel: String,
    grid: [u32; 3],
    block: [u32; 3],
    #[serde(default)]
    shared: u32,
    limit: Option<u64>,
    #[serde(default)]
    args: Vec<ArgumentEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ArgumentEntry {
    #[serde(rename = "type")]
    kind: String,
    #[serde(rename = "in")]
    input: Option<PathBuf>,
    out: Option<PathBuf>,
    bytes: Option<String>,
    align: Option<u64>,
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| error!("cannot read {}: {cause}", path.display()))
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    text.as_bytes().chunks(2).map(|pair| Some((digit(&pair[0])? * 16 + digit(pair.get(1)?)?) as u8)).collect()
}

impl ArgumentEntry {
    fn load(self, folder: &Path) -> Result<Argument> {
        if self.kind == "buffer" {
            let Some(input) = self.input else { refuse!("a buffer needs an `in` file") };
            let out = self.out.map(|out| folder.join(out));
            return Ok(Argument::Buffer { bytes: read_file(&folder.join(input))?, out });
        }
        let (Some(text), Some(align)) = (self.bytes, self.align) else {
            refuse!("a value needs `bytes` and `align`")
        };
        let Some(bytes) = from_hex(&text) else { refuse!("`bytes` must be pairs of hexadecimal digits") };
        Ok(Argument::Value { bytes, align })
    }
}

impl Launch {
    /// Reads a launch file and the buffers that it names, which lie beside it.
    pub fn read(path: &Path) -> Result<Self> {
        let json = read_file(path)?;
        Self::parse(&json, path.parent().unwrap_or(Path::new(""))).map_err(|error| error.at(path.display()))
    }

    fn parse(json: &[u8], folder: &Path) -> Result<Self> {
        let file: LaunchFile = serde_json::from_slice(json).map_err(|cause| error!("{cause}"))?;
        if let Some(version) = file.version.filter(|&version| version != FORMAT_VERSION) {
            refuse!("launch file version {version} is not supported, only {FORMAT_VERSION}");
        }
        let mut arguments = Vec::new();
        for (place, entry) in file.args.into_iter().enumerate() {
            arguments.push(entry.load(folder).map_err(|error| error.at(format!("argument {place}")))?);
        }
        let LaunchFile { kernel, grid, block, shared, limit, .. } = file;
        let launch = Self { kernel, grid, block, shared, limit: limit.unwrap_or(u64::MAX), arguments };
        launch.validate()?;
        Ok(launch)
    }

    /// Writes each buffer that has an `out` file.
    pub fn write_outputs(&self) -> Result<()> {
        for argument in &self.arguments {
            if let Argument::Buffer { bytes, out: Some(path) } = argument {
                fs::write(path, bytes).map_err(|cause| error!("cannot write {}: {cause}", path.display()))?;
            }
        }
        Ok(())
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.grid.contains(&0) || self.block.contains(&0) {
            refuse!("`grid` and `block` must be at least 1 in each dimension");
        }
        if self.block.iter().fold(1u64, |all, &size| all.saturating_mul(size.into())) > MAX_BLOCK_THREADS {
            refuse!("a block holds at most {MAX_BLOCK_THREADS} threads");
        }
        for (place, argument) in self.arguments.iter().enumerate() {
            if matches!(argument, Argument::Value { align, .. } if !align.is_power_of_two() || *align > MAX_ALIGN)
            {
                refuse!("argument {place}: `align` must be a power of two, at most {MAX_ALIGN}");
            }
        }
        Ok(())
    }

    pub(crate) fn block_threads(&self) -> u32 {
        self.block.iter().product()
    }

    /// The x, y and z of a block's thread; x runs fastest.
    pub(crate) fn thread_position(&self, thread: u32) -> [u32; 3] {
        let [x, y, _] = self.block;
        [thread % x, thread / x % y, thread / (x * y)]
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = [u32; 3]> + use<> {
        let [width, height, depth] = self.grid;
        (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
    }
}
