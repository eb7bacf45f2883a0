/// Why a log could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ReadError {
    line: u64,
    cause: String,
}

impl ReadError {
    /// The line at fault, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// What is wrong there.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl From<cloud_tables::Error> for ReadError {
    fn from(error: cloud_tables::Error) -> Self {
        let (line, cause) = (error.line(), error.cause().to_owned());
        Self { line, cause }
    }
}
