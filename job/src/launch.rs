//! A job's launches, checked against what their kernels declare.

use anyhow::{Context, Result, bail, ensure};
use copycost_common::{Grid, Kernel, joined};
use copycost_ptx::Parameter;
use serde::Deserialize;
use toml::Value;

use super::{buffer::Buffer, element::Element};

const POINTER_BYTES: usize = 8;

/// A `[[launches]]` table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    kernel: String,
    grid: Value,
    block: Value,
    #[serde(default)]
    shared_bytes: u32,
    #[serde(default)]
    cooperative: bool,
    #[serde(default)]
    arguments: Vec<Value>,
}

pub struct Launch {
    pub kernel: Kernel,
    pub grid: Grid,
    arguments: Vec<Argument>,
}

#[derive(Default)]
struct Argument {
    bytes: Vec<u8>,
    /// Where in them each buffer's address goes.
    pointers: Vec<(usize, usize)>,
}

impl Launch {
    pub fn new(
        description: Description,
        ptx: &'static str,
        kernels: &[(&'static str, Vec<Parameter>)],
        buffers: &[Buffer],
    ) -> Result<Self> {
        let (kernel, arguments) = (&description.kernel, &description.arguments);
        let (name, parameters) = find_kernel(kernel, kernels)?;
        ensure!(
            arguments.len() == parameters.len(),
            "{kernel} takes {} argument(s), not {}",
            parameters.len(),
            arguments.len()
        );
        let argument = |(number, (value, parameter))| {
            Argument::new(value, parameter, buffers)
                .with_context(|| format!("argument {number} of {kernel}"))
        };
        let blocks = dimensions(&description.grid).context("its grid")?;
        let threads = dimensions(&description.block).context("its block")?;
        let thread_count = threads.into_iter().fold(1, u32::saturating_mul);
        ensure!(
            thread_count <= 1024,
            "its block has {thread_count} threads, and the most is 1024"
        );
        Ok(Self {
            kernel: Kernel::new(name, ptx),
            grid: Grid::new(blocks, threads)
                .with_shared_memory(description.shared_bytes)
                .cooperating(description.cooperative),
            arguments: (1..)
                .zip(arguments.iter().zip(parameters))
                .map(argument)
                .collect::<Result<_>>()?,
        })
    }

    pub fn uses(&self, buffer: usize) -> bool {
        let mut pointers = self
            .arguments
            .iter()
            .flat_map(|argument| &argument.pointers);
        pointers.any(|&(_, used)| used == buffer)
    }

    /// The bytes of each argument, given each buffer's address.
    pub fn values(&self, addresses: &[u64]) -> Vec<Vec<u8>> {
        let value = |argument: &Argument| {
            let mut bytes = argument.bytes.clone();
            for &(offset, buffer) in &argument.pointers {
                bytes[offset..][..POINTER_BYTES].copy_from_slice(&addresses[buffer].to_le_bytes());
            }
            bytes
        };
        self.arguments.iter().map(value).collect()
    }
}

/// By its name in the PTX, or by its name in C++ if only one has that.
fn find_kernel<'k>(
    name: &str,
    kernels: &'k [(&'static str, Vec<Parameter>)],
) -> Result<&'k (&'static str, Vec<Parameter>)> {
    let mangled = format!("_Z{}{name}", name.len());
    let exact = kernels.iter().find(|(entry, _)| *entry == name);
    let overloads: Vec<_> = kernels
        .iter()
        .filter(|(entry, _)| entry.starts_with(&mangled))
        .collect();
    match (exact, &overloads[..]) {
        (Some(kernel), _) | (None, &[kernel]) => Ok(kernel),
        _ => {
            let names = joined(kernels.iter().map(|(entry, _)| entry), ", ");
            bail!("the PTX has no one kernel named {name}; it has [{names}]")
        }
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn dimensions(value: &Value) -> Result<[u32; 3]> {
    let given = one_or_many(value);
    let dimension = |axis: usize| match given.get(axis) {
        Some(dimension) => u32::try_from(dimension.as_integer()?)
            .ok()
            .filter(|&dimension| dimension > 0),
        None => Some(1),
    };
    match [0, 1, 2].map(dimension) {
        [Some(x), Some(y), Some(z)] if (1..=3).contains(&given.len()) => Ok([x, y, z]),
        _ => bail!("{value} is not one to three positive whole numbers"),
    }
}

impl Argument {
    fn new(value: &Value, parameter: &Parameter, buffers: &[Buffer]) -> Result<Self> {
        let mut argument = Self::default();
        match value {
            Value::Integer(_) | Value::Float(_) => argument.bytes = number(value, parameter)?,
            field => _ = argument.push(field, buffers)?,
        }
        let (given, Parameter { element, bytes, .. }) = (argument.bytes.len(), parameter);
        ensure!(
            given == *bytes,
            "{value} has {given} bytes, and the kernel takes {bytes} (.{element})"
        );
        ensure!(
            argument.pointers.is_empty() || element != "f64",
            "{value} is a buffer, and the kernel takes an f64"
        );
        Ok(argument)
    }

    /// Lays out a field as C does, and returns its alignment.
    fn push(&mut self, field: &Value, buffers: &[Buffer]) -> Result<usize> {
        let (mut inner, mut alignment) = (Self::default(), 1);
        let typed = field
            .as_table()
            .filter(|table| table.len() == 1)
            .and_then(|table| table.iter().next());
        match (field, typed) {
            (Value::String(name), _) => {
                let buffer = buffers.iter().position(|buffer| buffer.name == name);
                let buffer =
                    buffer.with_context(|| format!("there is no buffer named {name:?}"))?;
                inner.pointers.push((0, buffer));
                (inner.bytes, alignment) = (vec![0; POINTER_BYTES], POINTER_BYTES);
            }
            (Value::Array(fields), _) => {
                for field in fields {
                    alignment = alignment.max(inner.push(field, buffers)?);
                }
            }
            (_, Some((element, value))) => {
                let (element, values) = (Element::named(element)?, one_or_many(value));
                for value in values {
                    inner.bytes.extend(element.encode(value)?);
                }
                // As CUDA aligns float2 and float4, but not float3.
                alignment = if [2, 4].contains(&values.len()) {
                    inner.bytes.len().min(16)
                } else {
                    element.bytes()
                };
            }
            _ => bail!(
                "{field} is neither a buffer's name nor a number with its type, such as {{ u32 = 5 }}"
            ),
        }
        inner.align(alignment);
        self.align(alignment);
        let start = self.bytes.len();
        for (offset, buffer) in inner.pointers {
            self.pointers.push((start + offset, buffer));
        }
        self.bytes.extend(inner.bytes);
        Ok(alignment)
    }

    fn align(&mut self, alignment: usize) {
        self.bytes
            .resize(self.bytes.len().next_multiple_of(alignment), 0);
    }
}

/// A bare number takes its type from the parameter. PTX has the same one for signed and unsigned.
fn number(value: &Value, Parameter { element, bytes, .. }: &Parameter) -> Result<Vec<u8>> {
    ensure!(
        element != "b8" || *bytes == 1,
        "the kernel takes a structure of {bytes} bytes; list its fields in [ ]"
    );
    let letter = match (&element[..1], value) {
        ("f", _) | ("b", Value::Float(_)) => 'f',
        (_, Value::Integer(..0)) => 'i',
        _ => 'u',
    };
    Element::named(&format!("{letter}{}", 8 * bytes))?.encode(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_and_inner_structures_are_aligned_as_cuda_aligns_them() {
        let laid_out = |fields: &str| {
            let mut argument = Argument::default();
            argument.push(&fields.parse().unwrap(), &[]).unwrap();
            argument.bytes
        };
        assert_eq!(
            laid_out("[{ u8 = 1 }, { u8 = [2, 3] }, { u8 = 4 }]"),
            [1, 0, 2, 3, 4, 0]
        );
        assert_eq!(laid_out("[{ u8 = 1 }, { u8 = [2, 3, 4] }]"), [1, 2, 3, 4]);
        assert_eq!(
            laid_out("[{ u8 = 1 }, [{ u8 = 2 }, { i16 = -1 }]]"),
            [1, 0, 2, 0, 255, 255]
        );
    }
}
