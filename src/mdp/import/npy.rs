//! One array in NumPy's format.
//!
//! The crates for it each want the element type beforehand, and hand the header to a general parser of Python literals
//! before its size is known to be sane. The header has only three fields, so they are read here.

use std::io::Read;

use super::malformed;
use crate::mdp::MdpError;
use crate::mdp::limits::{MAX_ARRAY_BYTES, check_count};

pub(in crate::mdp) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER_BYTES: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NumberKind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

pub(super) struct Header {
    pub shape: Vec<usize>,
    pub kind: NumberKind,
    /// Of an element, in bytes.
    pub width: usize,
    is_big_endian: bool,
    is_fortran: bool,
    /// Of the magic word and the header together.
    length: u64,
}

/// Numbers of one of NumPy's real types, in any shape.
pub struct Array {
    pub(super) header: Header,
    /// In elements.
    strides: Vec<usize>,
    bytes: Vec<u8>,
}

/// Memory grows with what is really there, whatever `count` claims.
fn take(reader: &mut impl Read, count: u64, name: &str) -> Result<Vec<u8>, MdpError> {
    let mut bytes = Vec::new();
    reader
        .take(count)
        .read_to_end(&mut bytes)
        .map_err(|error| malformed(format!("{name} is damaged: {error}")))?;
    if (bytes.len() as u64) < count {
        return Err(malformed(format!("{name} is cut short")));
    }
    Ok(bytes)
}

/// The kind and the width in bytes, from NumPy's text for a type, such as `<f8`.
fn element_type(dtype: &str) -> Option<(NumberKind, usize)> {
    let (kind, digit) = match dtype.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
        b"b1" => (NumberKind::Bool, b'1'),
        &[b'i', digit @ (b'1' | b'2' | b'4' | b'8')] => (NumberKind::Signed, digit),
        &[b'u', digit @ (b'1' | b'2' | b'4' | b'8')] => (NumberKind::Unsigned, digit),
        &[b'f', digit @ (b'2' | b'4' | b'8')] => (NumberKind::Float, digit),
        _ => return None,
    };
    Some((kind, usize::from(digit - b'0')))
}

fn not_real(name: &str, dtype: &str) -> MdpError {
    malformed(format!(
        "{name} has the dtype {dtype:?}, which is not that of plain real numbers; convert it with `numpy.asarray(x, dtype=float)`"
    ))
}

impl Header {
    fn strides(&self) -> Vec<usize> {
        let mut strides = Vec::new();
        for axis in 0..self.shape.len() {
            let faster =
                if self.is_fortran { &self.shape[..axis] } else { &self.shape[axis + 1..] };
            strides.push(faster.iter().product());
        }
        strides
    }

    /// `name` is for messages.
    pub fn read(reader: &mut impl Read, name: &str) -> Result<Self, MdpError> {
        let damaged =
            || malformed(format!("{name} is not a NumPy array, or its header is damaged"));
        let start = take(reader, MAGIC.len() as u64 + 2, name)?;
        let size_bytes = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            _ => return Err(damaged()),
        };
        let size = take(reader, size_bytes, name)?
            .iter()
            .rev()
            .fold(0, |size, &byte| size << 8 | u64::from(byte));
        if size > MAX_HEADER_BYTES {
            return Err(damaged());
        }
        let text =
            String::from_utf8_lossy(&take(reader, size, name)?).replace('"', "'").replace(' ', "");
        let after = |key: &str| {
            text.split_once(&format!("'{key}':")).map(|(_, rest)| rest).ok_or_else(damaged)
        };
        let sizes = after("shape")?
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'))
            .ok_or_else(damaged)?
            .0;
        // Python 2 wrote an L after each.
        let shape = sizes
            .split_terminator(',')
            .map(|size| size.trim_end_matches('L').parse().map_err(|_| damaged()))
            .collect::<Result<_, _>>()?;
        let order = after("fortran_order")?;
        if !order.starts_with("True") && !order.starts_with("False") {
            return Err(damaged());
        }
        let dtype = after("descr")?.split('\'').nth(1).unwrap_or_default();
        // The description of a structured type is a list, and not one text.
        let is_plain = after("descr")?.starts_with('\'');
        let (kind, width) =
            element_type(dtype).filter(|_| is_plain).ok_or_else(|| not_real(name, dtype))?;
        Ok(Self {
            shape,
            kind,
            width,
            is_big_endian: dtype.starts_with('>'),
            is_fortran: order.starts_with("True"),
            length: MAGIC.len() as u64 + 2 + size_bytes + size,
        })
    }
}

impl Array {
    /// From a file of `size` bytes. A header that claims more is refused before any of the data is read.
    pub(super) fn read(reader: &mut impl Read, size: u64, name: &str) -> Result<Self, MdpError> {
        let header = Header::read(reader, name)?;
        let bytes = header
            .shape
            .iter()
            .fold(header.width as u64, |bytes, &size| bytes.saturating_mul(size as u64));
        if bytes == 0 {
            return Err(malformed(format!("{name} is empty")));
        }
        if bytes > size.saturating_sub(header.length) {
            return Err(malformed(format!(
                "{name} is cut short: its shape {} takes {bytes} bytes, and there are {}",
                shape_of(&header.shape),
                size.saturating_sub(header.length)
            )));
        }
        check_count("bytes in an array", bytes, MAX_ARRAY_BYTES)?;
        let bytes = take(reader, bytes, name)?;
        // An archive checks its sum only on being read to the end.
        reader.read(&mut [0]).map_err(|error| malformed(format!("{name} is damaged: {error}")))?;
        Ok(Self { strides: header.strides(), header, bytes })
    }

    /// From the elements in memory, with the last index changing fastest. `name` is for messages.
    pub fn from_memory(
        name: &str,
        shape: Vec<usize>,
        dtype: &str,
        bytes: Vec<u8>,
    ) -> Result<Self, MdpError> {
        let (kind, width) = element_type(dtype).ok_or_else(|| not_real(name, dtype))?;
        if bytes.is_empty() {
            return Err(malformed(format!("{name} is empty")));
        }
        if shape.iter().try_fold(width, |product, &size| product.checked_mul(size))
            != Some(bytes.len())
        {
            return Err(malformed(format!("{name} does not have the shape {}", shape_of(&shape))));
        }
        let is_big_endian = dtype.starts_with('>');
        let header = Header { shape, kind, width, is_big_endian, is_fortran: false, length: 0 };
        Ok(Self { strides: header.strides(), header, bytes })
    }

    pub(super) fn shape(&self) -> &[usize] {
        &self.header.shape
    }

    /// A narrow float is taken as the shortest decimal that it stands for, so that a 32-bit 0.1 is 0.1.
    pub(super) fn get(&self, index: &[usize]) -> f64 {
        self.at(index.iter().zip(&self.strides).map(|(index, stride)| index * stride).sum())
    }

    /// The same by the element's `position` when the last index changes fastest.
    pub(super) fn get_flat(&self, mut position: usize) -> f64 {
        let mut place = 0;
        for (length, stride) in self.header.shape.iter().zip(&self.strides).rev() {
            place += position % length * stride;
            position /= length;
        }
        self.at(place)
    }

    fn at(&self, place: usize) -> f64 {
        let Header { kind, width, is_big_endian, .. } = self.header;
        let bytes = self.bytes[place * width..][..width].iter();
        let push = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if is_big_endian { bytes.fold(0, push) } else { bytes.rev().fold(0, push) };
        match (kind, width) {
            _ if bits == 0 => 0.0,
            (NumberKind::Bool, _) => 1.0,
            (NumberKind::Unsigned, _) => bits as f64,
            (NumberKind::Signed, _) => {
                ((bits << (64 - 8 * width)) as i64 >> (64 - 8 * width)) as f64
            }
            (NumberKind::Float, 2) => from_half(bits as u16),
            (NumberKind::Float, 4) => {
                f32::from_bits(bits as u32).to_string().parse().unwrap_or(f64::NAN)
            }
            (NumberKind::Float, _) => f64::from_bits(bits),
        }
    }
}

/// A sign, five bits of exponent with a bias of 15, and ten of fraction. Three digits serve if they are as near as that can tell.
fn from_half(bits: u16) -> f64 {
    let exponent = i32::from(bits >> 10 & 31);
    let fraction = f64::from(bits & 1023);
    let unit = 2f64.powi(exponent.max(1) - 25);
    let size = match exponent {
        0 => fraction * unit,
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * unit,
    };
    let short =
        format!("{size:.2e}").parse().ok().filter(|short: &f64| (short - size).abs() < unit / 2.0);
    short.unwrap_or(size) * if bits >> 15 == 1 { -1.0 } else { 1.0 }
}

/// As Python prints it.
pub(super) fn shape_of(shape: &[usize]) -> String {
    format!(
        "({}{})",
        shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
        if shape.len() == 1 { "," } else { "" }
    )
}
