//! Trace files: what is read, what is counted, and what is refused.

use cloud_types::{Bytes, Mips, Span};
use datacenter_sim::readers::{TraceReader, Traces};
use sim_core::Streams;

const PLANETLAB: &str = "5\n17\n100\n0\n";
const BITBRAINS: &str = "\
Timestamp [ms];\tCPU cores;\tCPU capacity provisioned [MHZ];\tCPU usage [MHZ];\tCPU usage [%];\t\
Memory capacity provisioned [KB];\tMemory usage [KB]
1400000000;\t2;\t4000.0;\t1000.0;\t25.0;\t1.048576E6;\t2000.5
1400000300;\t0;\t0.0;\t0.0;\t0.0;\t0.0;\t0.0
1400000600;\t2;\t4000.0;\t4100.0;\t102.5;\t2097152.0;\t2000.5
1400001500;\t2;\t4000.0;\t2000.0;\t50.0;\t2097152.0;\t2000.5
";
const MONITORING: &str = "\
Time,VM,CPU (%),memory_mib,vCPUs,zone
2024-03-31 10:10:00,web,30,512,2,a
2024-03-31 10:00:00,db,10,2048,,a
2024-03-31 10:05:00,db,,2048,,a
2024-03-31 10:10:00,db,20,4096,,a
2024-03-31 10:15:00,db,20,1024,,a
2024-03-31 10:15:00,db,20,1024,,a
";

fn read(files: &[&str]) -> Result<Traces, String> {
    let mut reader = TraceReader::new(Span::from_mins(5));
    for (number, text) in files.iter().enumerate() {
        let read = reader.read(&format!("file{number}"), text.as_bytes());
        read.map_err(|error| error.to_string())?;
    }
    reader.finish().map_err(|error| error.to_string())
}

#[test]
fn planetlab_files_read_alike_however_their_lines_end() {
    let others = [
        "5\r\n17\r\n100\r\n0",
        "5\r17\r100\r0",
        " 5.0\n\n17 %\n1e2\n0\n\n",
    ];
    for trace in read(&[&[PLANETLAB], &others[..]].concat()).unwrap().traces {
        assert_eq!(trace.load.percent(), [5.0, 17.0, 100.0, 0.0]);
    }
}

#[test]
fn a_bitbrains_vm_has_its_largest_size_and_holds_its_load_through_a_gap() {
    let Traces {
        traces, remarks, ..
    } = read(&[BITBRAINS]).unwrap();
    let trace = &traces[0];
    assert_eq!(trace.load.percent(), [25.0, 0.0, 100.0, 100.0, 100.0, 50.0]);
    assert_eq!(
        (trace.cores, trace.core_speed),
        (Some(2), Some(Mips(2000.0)))
    );
    assert_eq!(trace.memory, Some(Bytes::from_gib(2)));
    assert_eq!((remarks.clipped_samples, remarks.gaps), (1, 1));
}

#[test]
fn monitored_vms_arrive_with_their_first_sample_and_skipped_rows_are_counted() {
    let Traces {
        traces, remarks, ..
    } = read(&[MONITORING]).unwrap();
    let [db, web] = &traces[..] else {
        panic!("two VMs")
    };
    assert_eq!(db.load.percent(), [10.0, 10.0, 20.0, 20.0]);
    assert_eq!((db.memory, db.cores), (Some(Bytes::from_gib(4)), None));
    assert_eq!((web.first_interval, web.end_interval()), (2, 3));
    assert_eq!(web.cores, Some(2));
    assert_eq!((remarks.blank_samples, remarks.repeated_samples), (1, 1));
    assert!(remarks.unread_columns.contains("zone"));
}

#[test]
fn one_vm_may_be_spread_over_files_and_given_in_fractions() {
    let files = [
        "time;vm;cpu (fraction)\n600;a;0,5\n",
        "time,vm,cpu\n0,a,25\n",
    ];
    let traces = read(&files).unwrap().traces;
    assert_eq!(traces[0].load.percent(), [25.0, 25.0, 50.0, 50.0]);
}

#[test]
fn bitbrains_times_may_really_be_milliseconds() {
    let millis = BITBRAINS
        .replace("00;\t2;", "00000;\t2;")
        .replace("00;\t0;", "00000;\t0;");
    assert_eq!(read(&[&millis]).unwrap(), read(&[BITBRAINS]).unwrap());
}

#[test]
fn day_numbers_need_their_unit() {
    let table = |heading| format!("{heading},vm,cpu\n45425.25,a,10\n45425.5,a,20\n");
    let message = read(&[&table("time")]).unwrap_err();
    assert!(message.contains("day number"), "{message}");
    let samples = |heading| read(&[&table(heading)]).unwrap().traces[0].end_interval();
    assert_eq!([samples("time (d)"), samples("time (s)")], [144, 1]);
}

#[test]
fn names_that_differ_only_in_case_are_pointed_out() {
    let read = read(&["time,vm,cpu\n0,web,10\n0,db,10\n300,Web.,20\n"]).unwrap();
    assert_eq!(
        read.remarks.sentences(),
        ["`Web.` and `web` are taken to be two VMs."]
    );
}

#[test]
fn bad_input_names_its_line_and_cause() {
    let cases: [(&[&str], &str); 12] = [
        (&["x\n2\n3\n"], "line 1: `x` is not a CPU percentage"),
        (&["1\n101\n3\n"], "line 2: `101` is not a CPU percentage"),
        (&["1\n2\nNaN\n"], "line 3: `NaN` is not a CPU percentage"),
        (&[PLANETLAB, "1\n2\n"], "line 2: the trace has 2 samples"),
        (&[PLANETLAB, MONITORING], "line 1: the file before is"),
        (&[" \n"], "line 1: the file is empty"),
        (&["time,vm,cpu\n"], "line 1: there is no sample"),
        (&["time,vm,cpu\n0,a,0.4\n"], "fractions or per cent"),
        (&["time,vm,cpu\n0,a,250\n"], "line 2: cpu `250` is not 0 to"),
        (
            &["time,vm,cpu\n0,a,5\n0,a,6\n"],
            "line 3: time `0` has another",
        ),
        (&["time,vm,cpu,memory\n0,a,5,512\n"], "no unit"),
        (
            &["time,vm,cpu\n0,a,5\n1700000000,a,5\n"],
            "at most a million",
        ),
    ];
    for (files, expected) in cases {
        let message = read(files).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn damaged_files_are_read_or_refused_without_a_panic() {
    const BYTES: &[u8] = b"0199.,;:-eE%\"\t\r\n \xff";
    let mut stream = Streams::new(1).stream("fuzz", 0);
    let mut accepted = 0;
    for case in 0..1500 {
        let mut text = [PLANETLAB, BITBRAINS, MONITORING][case % 3]
            .as_bytes()
            .to_vec();
        for _ in 0..=stream.below(3) {
            let (at, byte) = (stream.below(text.len()), BYTES[stream.below(BYTES.len())]);
            match stream.below(3) {
                0 => text[at] = byte,
                1 => text.insert(at, byte),
                _ => drop(text.remove(at)),
            }
        }
        let mut reader = TraceReader::new(Span::from_hours(1));
        match reader.read("vm", &text[..]) {
            Ok(()) => accepted += usize::from(reader.finish().is_ok()),
            Err(error) => assert!((1..=text.len() as u64).contains(&error.line())),
        }
    }
    assert!((100..1400).contains(&accepted), "{accepted}");
}
