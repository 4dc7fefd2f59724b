//! Embeds a run's pictures, within a budget that keeps the page small enough to mail.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::Value;

/// In bytes. The first is enough for 500 thumbnails.
pub(super) const ROOM_FOR_STATES: usize = 2_400_000;
pub(super) const ROOM_FOR_STEPS: usize = 1_600_000;
pub(super) const ROOM_FOR_FAULTS: usize = 1_600_000;

pub(super) struct Pictures {
    room: usize,
    pub(super) left_out: usize,
}

impl Pictures {
    pub(super) fn with_room(room: usize) -> Self {
        Self { room, left_out: 0 }
    }

    /// The picture's `data:` address. A run may come from a stranger, so only its own folder is read.
    pub(super) fn embed(&mut self, folder: &Path, name: Option<&String>) -> Option<Value> {
        let (name, folder) = (Path::new(name?), folder.canonicalize().ok()?);
        let file = folder.join(name.parent()?.file_name()?).join(name.file_name()?);
        let file =
            file.canonicalize().ok().filter(|own| own.starts_with(&folder) && own.is_file())?;
        let kind =
            ["webp", "png"].into_iter().find(|kind| file.extension() == Some(kind.as_ref()))?;
        let length = base64::encoded_len(file.metadata().ok()?.len() as usize, true)?;
        let Some(room) = self.room.checked_sub(length) else {
            self.left_out += 1;
            return None;
        };
        self.room = room;
        Some(data_address(&format!("image/{kind}"), &fs::read(file).ok()?))
    }
}

pub(super) fn data_address(kind: &str, bytes: &[u8]) -> Value {
    Value::from_safe_string(format!("data:{kind};base64,{}", BASE64_STANDARD.encode(bytes)))
}
