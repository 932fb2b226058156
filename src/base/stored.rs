//! Values as postcard writes them, decoded so that their runs of bytes stay where they lie.
//!
//! Most of a layer's facts are such runs, and few of those are ever read. Copying them out would double the memory of a
//! warm run. serde can lend a slice to a field but cannot hand it a share of the buffer, so that goes round it.

use std::cell::RefCell;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

thread_local! {
    static BUFFER: RefCell<Bytes> = const { RefCell::new(Bytes::new()) };
}

/// How many bytes a value takes when it is stored.
pub fn size(value: &impl Serialize) -> postcard::Result<usize> {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default())
}

pub fn decode<T: DeserializeOwned>(buffer: &Bytes) -> Option<T> {
    BUFFER.set(buffer.clone());
    let value = postcard::from_bytes(buffer).ok();
    BUFFER.take();
    value
}

/// Reads a field as a part of the buffer that [`decode`] was given.
pub fn in_place<'de, D: Deserializer<'de>>(input: D) -> Result<Bytes, D::Error> {
    let run = <&[u8]>::deserialize(input)?;
    Ok(BUFFER.with_borrow(|buffer| buffer.slice_ref(run)))
}
