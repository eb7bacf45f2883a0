//! Reading the file, which is all the work that there is.

use std::path::Path;
use std::sync::Arc;

use cloud_tables::{Layout, Options, TimeZone};
use cloud_types::Time;
use cloudlab_core::{Context, Error};
use itertools::Itertools;

use super::settings::Settings;
use crate::parts::column_totals::{self, TableTotals};
use crate::parts::content::{Attempt, Content};
use crate::parts::inventory;
use crate::parts::reading::Reading;

const EXAMPLE: &str = "server,cores,memory (GiB)\nedge,8,32\ngeneral,32,128\ncompute,64,\n";

pub(super) struct Setup {
    pub(super) name: String,
    pub(super) content: Content,
    pub(super) layout: Option<&'static Layout>,
    /// What its reader makes of it, or why that refuses it.
    pub(super) reading: Result<Reading, Error>,
    pub(super) table: Option<Arc<TableTotals>>,
    pub(super) notes: Vec<String>,
    pub(super) zone: TimeZone,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(settings: Settings, context: &Context) -> Result<Self, Error> {
        let mut setup = Self {
            name: "The example".to_owned(),
            content: Content::Table,
            layout: None,
            reading: Ok(Reading::default()),
            table: None,
            notes: Vec::new(),
            zone: context.time_zone().clone(),
            detail: context.wants_detail(),
        };
        let Some(path) = &settings.file else {
            let options = Options::default().describing();
            let totals = column_totals::of(&mut EXAMPLE.as_bytes(), None, None, &options);
            setup.table = Some(Arc::new(totals.map_err(Error::failed)?));
            return Ok(setup);
        };
        setup.name = path.file_name().unwrap_or_default().display().to_string();
        let is_table = match path.is_dir() {
            true => {
                setup.content = match settings.content {
                    Some(content) => content,
                    None if inventory::is_in_folder(context, path)? => Content::Inventory,
                    None => Content::Traces,
                };
                false
            }
            false => setup.recognise(context, path, settings.content)?,
        };
        setup.reading = Reading::of(context, path, setup.content, settings.system.as_ref());
        match &setup.reading {
            Err(error) if !is_table || !matches!(error, Error::Input { .. }) => {
                return Err(error.clone());
            }
            _ if is_table => setup.table = Some(setup.totals(context, path)?),
            _ => {}
        }
        Ok(setup)
    }

    /// Settles what the file holds, and gives whether it is a table.
    fn recognise(
        &mut self,
        context: &Context,
        path: &Path,
        given: Option<Content>,
    ) -> Result<bool, Error> {
        let attempts = context.read_table(path, &format!("{given:?}"), |input, options| {
            Content::attempts(given, input, options)
        })?;
        let best = &attempts[0];
        if best.fit().0 == 0 && given.is_none() {
            let note = "No command takes these headings as they are, unless `rank` does. \
                        `--content jobs`, or another, shows the `--column` flags that it needs.";
            self.notes.push(note.to_owned());
            return Ok(true);
        }
        let is_rival = |other: &&Attempt| other.fit() == best.fit();
        let rivals = attempts[1..]
            .iter()
            .filter(is_rival)
            .map(|other| other.content.name())
            .join(" or ");
        if !rivals.is_empty() {
            self.notes.push(format!(
                "It could as well hold {rivals}; `--content` chooses."
            ));
        }
        self.content = best.content;
        self.layout = best.table.as_ref().and_then(|table| table.layout);
        Ok(best.table.is_some() || best.refusal.is_some())
    }

    fn totals(&self, context: &Context, path: &Path) -> Result<Arc<TableTotals>, Error> {
        let dated = self
            .reading
            .as_ref()
            .ok()
            .filter(|reading| reading.is_dated);
        let window = dated.and_then(|reading| reading.span.clone());
        let window = window
            .map(|span| context.window(path, span, Some(Time::ZERO)))
            .transpose()?;
        let dates = (window.filter(|window| window.cuts()))
            .map(|window| window.from..window.to.unwrap_or(Time::MAX));
        let read = |layout: Option<&'static Layout>| {
            let key = format!("{:?} {dates:?}", layout.map(Layout::name));
            context.read_table(path, &key, |input, options| {
                column_totals::of(input, layout, dates.clone(), options)
            })
        };
        let totals = read(self.layout).or_else(|error| read(None).map_err(|_| error));
        // If it is no table either, its own reader has more to say.
        totals.map_err(|error| self.reading.as_ref().err().cloned().unwrap_or(error))
    }
}
