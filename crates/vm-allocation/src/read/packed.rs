//! A request as a few bytes.

use std::sync::Arc;

use cloud_types::{Span, Time};

use crate::request::{Request, Size};
use crate::usage::Usage;

/// A request as a table gives it.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// Its place in the file, which settles the order of equal arrivals.
    pub(super) order: u64,
    pub(super) request: Request,
    /// The share of its cores that it uses, which becomes its usage.
    pub(super) cpu_use: Option<f64>,
}

impl Entry {
    pub(super) fn key(&self) -> (Time, u64) {
        (self.request.arrival, self.order)
    }

    pub(super) fn into_request(mut self) -> Request {
        self.request.usage = self.cpu_use.map(|share| Arc::new(Usage::constant(share)));
        self.request
    }

    pub(super) fn pack(&self, bytes: &mut Vec<u8>) {
        let (request, size) = (&self.request, &self.request.size);
        let optional = [
            request.lifetime.map(|span| span.as_micros() as u64),
            request.deadline.map(|time| time.as_micros() as u64),
            self.cpu_use.map(f64::to_bits),
        ];
        let given = optional.map(|value| u64::from(value.is_some()));
        let flags = given[0] | given[1] << 1 | given[2] << 2;
        let numbers = [
            flags | u64::from(request.interruptible) << 3,
            self.order,
            request.id ^ self.order,
            request.arrival.as_micros() as u64,
            size.cpu_milli,
            size.memory_mib,
            size.numa_nodes.into(),
            size.gpus.into(),
            size.gpu_milli.into(),
            size.models().len() as u64,
        ];
        for number in numbers.into_iter().chain(optional.into_iter().flatten()) {
            put(bytes, number);
        }
        let models = size.models().iter().map(|model| &**model);
        for text in models.chain([request.name.as_deref().unwrap_or_default()]) {
            put(bytes, text.len() as u64);
            bytes.extend(text.as_bytes());
        }
    }

    /// Takes one from the front of `bytes`.
    pub(super) fn unpack(bytes: &mut &[u8]) -> Option<Self> {
        let mut numbers = [0; 10];
        for number in &mut numbers {
            *number = take(bytes)?;
        }
        let [
            flags,
            order,
            id,
            arrival,
            cpu,
            memory,
            numa,
            gpus,
            milli,
            models,
        ] = numbers;
        let mut optional = |bit: u32| (flags >> bit & 1 == 1).then(|| take(bytes)).flatten();
        let (lifetime, deadline, cpu_use) = (optional(0), optional(1), optional(2));
        let mut size = Size::new(cpu, memory).with_numa_nodes(numa as u32);
        (size.gpus, size.gpu_milli) = (gpus as u32, milli as u16);
        if models > 0 {
            let models: Option<Vec<_>> = (0..models).map(|_| take_text(bytes)).collect();
            size = size.with_models(models?);
        }
        let mut request = Request::new(id ^ order, size);
        request.name = Some(take_text(bytes)?)
            .filter(|name| !name.is_empty())
            .map(Arc::from);
        request.arrival = Time::from_micros(arrival as i64);
        request.lifetime = lifetime.map(|micros| Span::from_micros(micros as i64));
        request.deadline = deadline.map(|micros| Time::from_micros(micros as i64));
        request.interruptible = flags >> 3 & 1 == 1;
        Some(Self {
            order,
            request,
            cpu_use: cpu_use.map(f64::from_bits),
        })
    }
}

/// Seven bits to a byte, the lowest first.
#[inline]
fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn take(bytes: &mut &[u8]) -> Option<u64> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f).checked_shl(shift)?;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}

fn take_text<'a>(bytes: &mut &'a [u8]) -> Option<&'a str> {
    let length = take(bytes)? as usize;
    std::str::from_utf8(bytes.split_off(..length)?).ok()
}
