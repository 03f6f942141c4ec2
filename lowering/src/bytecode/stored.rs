//! A function's body as a module keeps it.

use super::Body;
use crate::lbc::Encoded;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

/// A body in placed form. One from a file stays encoded, in a tenth of the memory, until it is looked at.
///
/// Invariant: it has `decoded`, or `encoded`, or both.
#[derive(Clone)]
pub struct StoredBody {
    decoded: OnceLock<Box<Body>>,
    encoded: Option<Encoded>,
    size: OnceLock<u32>,
}

impl StoredBody {
    /// The body that `encoded` holds, which is `body`.
    pub(crate) fn encoded(encoded: Encoded, body: &Body) -> Self {
        Self { decoded: OnceLock::new(), encoded: Some(encoded), size: (body.size() as u32).into() }
    }

    /// Where its file holds it.
    pub(crate) fn offset(&self) -> Option<usize> {
        self.encoded.as_ref().map(|encoded| encoded.offset)
    }

    /// A copy, which leaves an encoded body encoded.
    pub fn to_body(&self) -> Body {
        self.encoded.as_ref().map_or_else(|| Body::clone(self), Encoded::decode)
    }

    /// [`Body::size`], without decoding.
    pub fn size(&self) -> usize {
        *self.size.get_or_init(|| Body::size(self) as u32) as usize
    }
}

impl From<Body> for StoredBody {
    fn from(body: Body) -> Self {
        Self { decoded: Box::new(body).into(), encoded: None, size: OnceLock::new() }
    }
}

impl Deref for StoredBody {
    type Target = Body;

    fn deref(&self) -> &Body {
        self.decoded.get_or_init(|| Box::new(self.encoded.as_ref().expect("it has one form or the other").decode()))
    }
}

impl DerefMut for StoredBody {
    fn deref_mut(&mut self) -> &mut Body {
        let _: &Body = self;
        (self.encoded, self.size) = (None, OnceLock::new());
        self.decoded.get_mut().expect("it was just decoded")
    }
}

impl PartialEq for StoredBody {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for StoredBody {}

impl fmt::Debug for StoredBody {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Body::fmt(self, f)
    }
}
