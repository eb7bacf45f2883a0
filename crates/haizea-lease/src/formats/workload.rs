//! Workload, site, injection and annotation files.

use std::collections::{BTreeMap, BTreeSet};

use super::nodes::Types;
use super::xml::{self, Element, Ignored};
use super::{Problem, ReadError, WHOLE, lease};
use crate::{Error, LeaseId, Request, Site};

/// What Haizea adds to the ids of injected leases.
const INJECTED: u64 = 1_000_000;

/// Leases, and perhaps the site to run them on.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Workload {
    /// The site, if a file gave one.
    pub site: Option<Site>,
    /// The requests, in order of arrival.
    pub requests: Vec<Request>,
    /// What was ignored or put right, in words.
    pub notes: Vec<String>,
    /// The leases that came from an injection file.
    pub injected: BTreeSet<LeaseId>,
}

/// Reads the files of one run, which share their resource types and lease ids.
#[derive(Debug, Default)]
pub struct WorkloadReader {
    types: Types,
    ignored: Ignored,
    site: Option<Site>,
    requests: Vec<Request>,
    ids: BTreeSet<LeaseId>,
    injected: BTreeSet<LeaseId>,
    /// The new id of each job of a log, if they had to be numbered afresh.
    renumbered: BTreeMap<LeaseId, LeaseId>,
    /// How many leases have been numbered for want of an id.
    numbered: u64,
    /// How many requests stood behind a later one in their file.
    out_of_order: usize,
}

impl WorkloadReader {
    /// Reads an LWF file: its requests, and its site if it has one.
    ///
    /// # Errors
    /// If it is malformed, or a lease is invalid or repeats an id.
    pub fn read_trace(&mut self, text: &str) -> Result<(), ReadError> {
        let document = xml::parse(text)?;
        let root = root(&document, "lease-workload")?;
        if let Some(site) = root.optional_child("site")? {
            self.site = Some(self.types.site(site, &mut self.ignored)?);
        }
        self.read_requests(root, 0)
    }

    /// Reads a second LWF file, whose leases get 1,000,000 added to their ids.
    ///
    /// # Errors
    /// As for [`read_trace`](Self::read_trace).
    pub fn read_injections(&mut self, text: &str) -> Result<(), ReadError> {
        let document = xml::parse(text)?;
        self.read_requests(root(&document, "lease-workload")?, INJECTED)
    }

    /// Reads a site, from a file of its own or an LWF file, in place of any that was read before.
    ///
    /// # Errors
    /// If it is malformed or has no site.
    pub fn read_site(&mut self, text: &str) -> Result<(), ReadError> {
        let document = xml::parse(text)?;
        let root = Element(document.root_element());
        let site = if root.name() == "site" {
            root
        } else {
            root.child("site")?
        };
        self.site = Some(self.types.site(site, &mut self.ignored)?);
        Ok(())
    }

    /// Takes a site of identical hosts, written as in a configuration: `4 CPU:100,Memory:1024`.
    ///
    /// # Errors
    /// If it is malformed.
    pub fn read_hosts(&mut self, text: &str) -> Result<(), ReadError> {
        let site = self.types.uniform_site(text);
        self.site = Some(site.map_err(|problem| ReadError::new(None, problem))?);
        Ok(())
    }

    /// Takes a site from elsewhere. It is held to list the types of resource that it has some of.
    pub fn set_site(&mut self, site: Site) {
        self.types.adopt(&site);
        self.site = Some(site);
    }

    /// Takes requests from elsewhere, such as a job log, so that injections and annotations apply.
    pub fn add_requests(&mut self, requests: impl IntoIterator<Item = Request>) {
        for request in requests {
            self.ids.insert(request.lease.id);
            self.requests.push(request);
        }
        self.requests.sort_by_key(|request| request.arrival);
    }

    /// As [`add_requests`](Self::add_requests), for rows whose ids may repeat or be in any order.
    ///
    /// The scheduler breaks ties by id. So unless the ids rise with arrival, the leases are numbered
    /// from 1 in that order. Annotations still name them by the ids that they came with.
    pub(super) fn add_rows(&mut self, mut requests: Vec<Request>) {
        requests.sort_by_key(|request| request.arrival);
        if !requests.is_sorted_by(|a, b| a.lease.id < b.lease.id) {
            for (request, id) in requests.iter_mut().zip((1..).map(LeaseId)) {
                let own = std::mem::replace(&mut request.lease.id, id);
                self.renumbered.entry(own).or_insert(id);
            }
        }
        self.add_requests(requests);
    }

    /// The lease that a file means by `id`.
    fn meant_by(&self, id: LeaseId) -> Option<LeaseId> {
        match self.renumbered.is_empty() || self.injected.contains(&id) {
            true => Some(id),
            false => self.renumbered.get(&id).copied(),
        }
    }

    /// Applies an annotation file to the leases read so far: by id or, without ids, in order.
    ///
    /// # Errors
    /// If it is malformed, or only some annotations have ids.
    pub fn read_annotations(&mut self, text: &str) -> Result<(), ReadError> {
        let document = xml::parse(text)?;
        let root = root(&document, "lease-annotations")?;
        root.expect(&["lease-annotation", "attributes"], &mut self.ignored);
        let by_id = root
            .all("lease-annotation")
            .any(|annotation| annotation.0.has_attribute("id"));
        let places: BTreeMap<_, _> = self
            .requests
            .iter()
            .map(|request| request.lease.id)
            .zip(0..)
            .collect();
        for (number, annotation) in root.all("lease-annotation").enumerate() {
            annotation.expect(
                &["id", "start", "deadline", "software", "extra"],
                &mut self.ignored,
            );
            let place = if by_id {
                let id = self.meant_by(LeaseId(annotation.get("id", &WHOLE)?));
                id.and_then(|id| places.get(&id).copied())
            } else {
                Some(number)
            };
            match place.and_then(|place| self.requests.get_mut(place)) {
                Some(request) => lease::set_terms(&mut request.lease, annotation, request.arrival)?,
                None => {
                    *self
                        .ignored
                        .0
                        .entry("an annotation with no lease".into())
                        .or_default() += 1
                }
            }
        }
        Ok(())
    }

    /// The workload that the files describe.
    ///
    /// # Errors
    /// If the leases ask for a type of resource that the site lacks, or cannot be fitted to its instances exactly.
    pub fn finish(mut self) -> Result<Workload, ReadError> {
        const LISTED: usize = 10;
        let leases = self.requests.iter_mut().map(|request| &mut request.lease);
        let site = (self.site)
            .map(|site| {
                self.types
                    .defined
                    .apply(&self.types.complete(&site)?, leases)
            })
            .transpose();
        let ignored = self.ignored.0.iter().take(LISTED);
        let mut notes: Vec<_> = ignored
            .map(|(what, count)| format!("Ignored {what} ({count} in all)."))
            .collect();
        if self.ignored.0.len() > LISTED {
            notes.push(format!(
                "Ignored {} other unknown names.",
                self.ignored.0.len() - LISTED
            ));
        }
        if self.out_of_order > 0 {
            notes.push(format!(
                "Requests listed after one that arrives later: {}. They arrive on time here; Haizea would delay them.",
                self.out_of_order
            ));
        }
        Ok(Workload {
            site: site.map_err(|problem| ReadError::new(None, problem))?,
            requests: self.requests,
            notes,
            injected: self.injected,
        })
    }

    fn read_requests(&mut self, root: Element<'_>, id_offset: u64) -> Result<(), ReadError> {
        root.expect(
            &[
                "name",
                "description",
                "attributes",
                "site",
                "lease-requests",
            ],
            &mut self.ignored,
        );
        let list = root.child("lease-requests")?;
        list.expect(&["lease-request"], &mut self.ignored);
        let mut next_id = self.numbered + 1;
        let mut latest = None;
        for element in list.all("lease-request") {
            let request = lease::request(
                element,
                &mut next_id,
                id_offset,
                &mut self.types,
                &mut self.ignored,
            )?;
            self.injected
                .extend((id_offset > 0).then_some(request.lease.id));
            if !self.ids.insert(request.lease.id) {
                return Err(element.error(Error::DuplicateLease(request.lease.id)));
            }
            self.out_of_order += usize::from(Some(request.arrival) < latest);
            latest = latest.max(Some(request.arrival));
            self.requests.push(request);
        }
        self.numbered = next_id - 1;
        self.requests.sort_by_key(|request| request.arrival);
        Ok(())
    }
}

fn root<'a>(document: &'a roxmltree::Document<'a>, name: &str) -> Result<Element<'a>, ReadError> {
    let root = Element(document.root_element());
    if root.name() != name {
        return Err(root.error(Problem::bad_value(
            "the root element",
            root.name(),
            format!("<{name}>"),
        )));
    }
    Ok(root)
}
