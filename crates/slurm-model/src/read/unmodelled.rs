//! The settings that affect scheduling, and that the model leaves out.

/// Each once, in the order found.
#[derive(Clone, Debug, Default)]
pub(super) struct Unmodelled(pub(super) Vec<String>);

impl Unmodelled {
    pub(super) fn add(&mut self, setting: impl Into<String>) {
        let setting = setting.into();
        if !self.0.contains(&setting) {
            self.0.push(setting);
        }
    }
}
