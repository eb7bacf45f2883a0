//! Damaged and hugely expanding files.

use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use parquet::file::properties::{WriterProperties, WriterVersion};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::{cells, seeded, writers};

const TABLE: &str = "name,size,time\na,1.5,2024-05-01 09:00:00\nb,,2024-05-01 09:05:00\nc,3,";

#[test]
fn damage_never_panics_and_never_changes_a_workbook() {
    // The readers catch their decoders' panics, but a user would still see the message.
    static PANICS: AtomicUsize = AtomicUsize::new(0);
    let (usual, thread) = (std::panic::take_hook(), std::thread::current().id());
    std::panic::set_hook(Box::new(move |panic| {
        PANICS.fetch_add(
            usize::from(std::thread::current().id() == thread),
            Ordering::Relaxed,
        );
        usual(panic);
    }));

    let grid = writers::grid(TABLE);
    let plain = WriterProperties::builder().set_dictionary_enabled(false);
    let files = [
        writers::xlsx(&grid),
        writers::parquet(&grid),
        writers::parquet_with(&grid, plain),
        writers::parquet_with(
            &grid,
            WriterProperties::builder().set_writer_version(WriterVersion::PARQUET_2_0),
        ),
        writers::json(&grid),
        writers::aligned(&grid),
        writers::csv(&grid),
    ];
    let whole = cells(&files[0]).unwrap();
    proptest!(seeded(100), |(at: Index, byte: u8, is_cut in prop::bool::weighted(0.1))| {
        for (kind, file) in files.iter().enumerate() {
            let (mut damaged, at) = (file.clone(), at.index(file.len()));
            match is_cut {
                true => damaged.truncate(at),
                false => damaged[at] = byte,
            }
            let read = cells(&damaged);
            prop_assert!(kind > 0 || read.is_err() || read == Ok(whole.clone()));
        }
    });
    assert_eq!(PANICS.load(Ordering::Relaxed), 0);
}

#[test]
fn a_workbook_that_unzips_hugely_is_refused_whatever_size_it_states() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("xl/workbook.xml", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(&[b' '; 70_000]).unwrap();
    let honest = zip.finish().unwrap().into_inner();
    for (stated, cause) in [(4_000_000_000_u32, "limits"), (100, "damaged")] {
        let mut book = honest.clone();
        for at in 0..book.len() - 4 {
            if book[at..at + 4] == 70_000_u32.to_le_bytes() {
                book[at..at + 4].copy_from_slice(&stated.to_le_bytes());
            }
        }
        let error = cells(book).unwrap_err();
        assert!(error.cause().contains(cause), "{error}");
    }
}

#[test]
fn a_parquet_dictionary_that_lacks_a_value_is_refused() {
    let mut file = writers::parquet_with(&writers::grid(TABLE), WriterProperties::builder());
    // The first page is the dictionary of three names. Thrift doubles its count.
    assert_eq!(file[10..13], [0x4c, 0x15, 6]);
    file[12] = 8;
    let error = cells(file).unwrap_err();
    assert!(error.cause().contains("Not enough bytes"), "{error}");
}

#[test]
fn a_parquet_page_that_claims_gigabytes_is_refused() {
    let mut file = writers::parquet(&writers::grid(TABLE));
    // The first page's unpacked size follows the signature and its type.
    file[7..12].copy_from_slice(&[0xfe, 0xff, 0xff, 0xff, 0x0f]);
    let error = cells(file).unwrap_err();
    assert!(error.cause().contains("which is the limit"), "{error}");
}
