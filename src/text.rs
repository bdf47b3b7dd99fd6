//! Bytes to text, for every file that users bring.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result};

/// Opens a text file. It reads as UTF-8 whatever byte-order mark it was saved with.
pub fn open(path: &Path) -> Result<impl Read + use<>> {
    let file = File::open(path).map_err(|error| Error::unreadable(path, &error))?;
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(file))
}
