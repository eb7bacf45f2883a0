//! Input files: each is read once, however many runs use it, and known by a digest.

mod ahead;
pub(crate) mod file;
mod folder;

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

pub(crate) use self::file::Reader;
pub use self::folder::Gather;
use crate::Error;

/// A file or folder that a run read, and what it held.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputDigest {
    /// Its absolute path.
    pub path: PathBuf,
    /// XXH3-128 in hexadecimal, of a file's bytes or of a folder's names and their digests.
    pub digest: String,
}

impl InputDigest {
    /// The digest that a run would record for `path` now.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if !path.is_dir() {
            return Ok(Self::new(path, file::digest(path)?));
        }
        Ok(Self::new(path, folder::digest(path)?))
    }

    fn new(path: &Path, digest: u128) -> Self {
        Self {
            path: std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
            digest: format!("{digest:032x}"),
        }
    }
}

/// A path, the options that it was read with, and the type that it was read as.
type Key = (PathBuf, String, TypeId);
type Loaded = Result<(Arc<dyn Any + Send + Sync>, InputDigest), Error>;

/// What has been read so far, shared between threads.
#[derive(Debug, Default)]
pub struct Cache(Mutex<HashMap<Key, Arc<OnceLock<Loaded>>>>);

impl Cache {
    pub(crate) fn get<T: Send + Sync + 'static>(
        &self,
        path: &Path,
        options: &str,
        load: impl FnOnce() -> Result<(T, u128), Error>,
    ) -> Result<(Arc<T>, InputDigest), Error> {
        let key = (path.to_owned(), options.to_owned(), TypeId::of::<T>());
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = Arc::clone(slots.entry(key).or_default());
        drop(slots);
        let loaded = slot.get_or_init(|| {
            let (value, digest) = load()?;
            Ok((Arc::new(value), InputDigest::new(path, digest)))
        });
        let (value, digest) = loaded.clone()?;
        Ok((value.downcast().expect("the key holds the type"), digest))
    }
}
