use crate::Error;

/// The type of a field or of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueType {
    Reference,
    Primitive { width: u8 },
}

impl ValueType {
    pub(crate) fn width(self, id_size: usize) -> usize {
        match self {
            Self::Reference => id_size,
            Self::Primitive { width } => width.into(),
        }
    }
}

/// Big-endian reads that never go past the end of their bytes.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    pub(crate) offset: usize,
    pub(crate) id_size: usize,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(bytes: &'a [u8], offset: usize, id_size: usize) -> Self {
        Self { bytes, offset, id_size }
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.offset >= self.bytes.len()
    }

    pub(crate) fn damaged(&self, problem: &'static str) -> Error {
        Error::Damaged { offset: self.offset, problem }
    }

    pub(crate) fn take(&mut self, length: usize) -> Result<&'a [u8], Error> {
        let taken = self.bytes.get(self.offset..).and_then(|rest| rest.get(..length));
        let taken = taken.ok_or_else(|| self.damaged("an entry is longer than its record"))?;
        self.offset += length;
        Ok(taken)
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.offset..).unwrap_or_default()
    }

    /// Skips `length` bytes and returns a cursor over those alone.
    pub(crate) fn section(&mut self, length: usize) -> Result<Self, Error> {
        let start = self.offset;
        self.take(length)?;
        Ok(Self::new(&self.bytes[..self.offset], start, self.id_size))
    }

    pub(crate) fn number(&mut self, width: usize) -> Result<u64, Error> {
        self.take(width).map(Self::decode)
    }

    pub(crate) fn decode(bytes: &[u8]) -> u64 {
        match bytes.try_into() {
            Ok(eight) => u64::from_be_bytes(eight),
            Err(_) => bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)),
        }
    }

    pub(crate) fn u8(&mut self) -> Result<u8, Error> {
        Ok(self.take(1)?[0])
    }

    pub(crate) fn u16(&mut self) -> Result<u16, Error> {
        Ok(self.number(2)? as u16)
    }

    pub(crate) fn u32(&mut self) -> Result<u32, Error> {
        Ok(self.number(4)? as u32)
    }

    pub(crate) fn id(&mut self) -> Result<u64, Error> {
        self.number(self.id_size)
    }

    pub(crate) fn value_type(&mut self) -> Result<ValueType, Error> {
        let width = match self.u8()? {
            2 => return Ok(ValueType::Reference),
            4 | 8 => 1,
            5 | 9 => 2,
            6 | 10 => 4,
            7 | 11 => 8,
            _ => return Err(self.damaged("a value has an unknown type")),
        };
        Ok(ValueType::Primitive { width })
    }
}
