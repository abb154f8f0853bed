//! Tests of reading files as people save them, and of exports that read back the same.

use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;

use super::*;
use crate::error::Result;
use crate::results::outcome::{Outcome, Run, Status};
use crate::results::target::canonical_target;

const HEADER: &str = "commit,time,target,status,duration\n";
const CLEAN: &str = "commit,time,target,status,duration
a1,2024-01-31T14:05:00Z,//a:a,PASSED,1.5
a1,2024-01-31T14:05:00Z,org.x.CaféSuite,FAILED_TO_BUILD,
";

fn with_file<T>(bytes: &[u8], read: impl FnOnce(&Path) -> Result<T>) -> Result<T, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(file.path()).map_err(|error| {
        assert!(!error.hint.is_empty(), "{error}");
        error.message.replace(file.path().to_str().unwrap(), "FILE")
    })
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<(Run, Outcome)>, String> {
    let mut rows = Vec::new();
    let mut keep = |run: &Run, outcome: &Outcome| {
        rows.push((run.clone(), outcome.clone()));
        Ok(())
    };
    with_file(bytes.as_ref(), |path| {
        read_results(path, &Options::default(), &mut keep)
    })?;
    Ok(rows)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn files_as_people_save_them_read_like_a_clean_one() {
    let run = Run {
        commit: "a1".into(),
        ..Run::default()
    };
    let base = Outcome {
        time: Timestamp::from_second(1_706_709_900).unwrap(),
        ..Outcome::default()
    };
    let expected = vec![
        (
            run.clone(),
            Outcome {
                target: "//a:a".into(),
                status: Status::Passed,
                seconds: Some(1.5),
                ..base.clone()
            },
        ),
        (
            run,
            Outcome {
                target: "org.x.CaféSuite".into(),
                status: Status::FailedToBuild,
                ..base
            },
        ),
    ];
    let texts = [
        CLEAN.to_string(),
        CLEAN.trim_end().into(),
        format!("\u{feff}{}\x1a", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', ";").replace("1.5", "1,5"),
        CLEAN.replace(',', "\t"),
        format!("sep=^\n{}", CLEAN.replace(',', "^")),
        format!("\"Nightly, by time\n,,,,\n\n{},,,,\n \n", CLEAN.replace('\n', ",,\n\n")),
        CLEAN.replace(',', " , ").replace("//a:a", "\"@@//a\"").replace("a1", "=\"a1\""),
        CLEAN.replace("PASSED", "ok").replace("FAILED_TO_BUILD,", "Failed to build,N/A"),
        format!("{CLEAN}\u{feff}{HEADER}"),
        "Status,Notes,Duration (s),TARGET,Commit SHA,Time,Cached\npass,\"x\ny\",1.5,//a,a1,1/31/2024 14:05,FALSE\n\
         failed_to_build,,,org.x.CaféSuite,a1,1/31/2024 14:05\n"
            .into(),
    ];
    for text in texts {
        assert_eq!(read(&text).as_ref(), Ok(&expected), "{text}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(read(utf16).as_ref(), Ok(&expected));
    assert_eq!(
        read([gzip(&CLEAN[..50]), gzip(&CLEAN[50..])].concat()),
        Ok(expected)
    );
    assert_eq!(read(HEADER), Ok(vec![]));
}

#[test]
fn a_bad_row_is_named_by_line_column_and_value() {
    let cases = [
        (
            "a,2024-01-31,t,PASED,1",
            "column `status`: `PASED` is not a test status",
        ),
        (
            ",2024-01-31,t,PASSED,1",
            "column `commit`: the cell is empty",
        ),
        (
            "a,1/2/2024,t,PASSED,1",
            "column `time`: `1/2/2024` could start with the day or with the month",
        ),
        (
            "a,2024-01-31,t,PASSED,1,5",
            "`a,2024-01-31,t,PASSED,1,5` has 6 cells, but the header has 5",
        ),
        (
            "a,2024-01-31,t,PASS",
            "`a,2024-01-31,t,PASS` has 4 cells, but the header has 5",
        ),
        ("a,2024-01-31,t,PASSED,\"1", "a quote is never closed"),
        (
            "a,2024-01-31,\"t\nu\",PASSED,1",
            "column `target`: `t\\nu` runs over several lines",
        ),
        (
            "1.23E+45,2024-01-31,t,PASSED,1",
            "column `commit`: `1.23E+45` is an id that a spreadsheet took for a number and rounded",
        ),
    ];
    for (row, message) in cases {
        for ending in ["\n", "\r\n", "\r"] {
            let before = format!("Title\n{CLEAN}\n").replace('\n', ending);
            assert_eq!(
                read(format!("{before}{row}{ending}")),
                Err(format!("FILE:6: {message}")),
                "{ending:?}"
            );
        }
    }
    let latin1 = [HEADER.as_bytes(), b"a,2024-01-31,caf\xe9,PASSED,1\n"].concat();
    assert_eq!(
        read(latin1).unwrap_err(),
        "FILE:2: column `target`: `caf\u{fffd}` is not UTF-8"
    );
}

#[test]
fn a_bad_header_is_refused() {
    let cases = [
        ("", "the file is empty"),
        ("a,2024-01-31,t,PASSED,1\n", "there is no header"),
        (
            "commit,time,target,status,duration_ms\n",
            "the header has no column `duration`",
        ),
        (
            "commit,time,target,status,duration,drity\n",
            "the header has `drity` but no `dirty`",
        ),
        (
            "commit,time,target,status,duration,Status\n",
            "columns 4 and 6 could both be `status`",
        ),
    ];
    for (text, message) in cases {
        assert_eq!(read(text), Err(format!("FILE:1: {message}")));
    }
}

#[test]
fn a_cut_or_endless_file_is_refused() {
    let packed = gzip(CLEAN);
    for length in 2..packed.len() {
        assert!(
            read(&packed[..length]).unwrap_err().starts_with("FILE:"),
            "{length}"
        );
    }
    let cut = "commit,time,target,status,duration,dirty\na,2024-01-31,t,PASSED,1";
    assert_eq!(
        read(cut).unwrap_err(),
        "FILE:2: `a,2024-01-31,t,PASSED,1` has 5 cells, but the header has 6"
    );
    for filler in ["x", ",", "\n"] {
        let endless = format!("{HEADER}\"{}", filler.repeat(2 << 20));
        assert_eq!(
            read(endless).unwrap_err(),
            "FILE:2: the row is longer than 1 MiB"
        );
    }
}

#[test]
fn a_dirty_work_tree_never_reads_as_clean() {
    let edits = |cells: &str| {
        let rows = read(format!(
            "commit,time,target,status,duration,dirty,edits\na,2024-01-31,t,PASSED,1,{cells}\n"
        ));
        rows.map(|rows| rows[0].0.edits.clone())
    };
    assert_eq!(edits("TRUE,").unwrap(), Run::UNKNOWN_EDITS);
    assert_eq!(edits(",f00").unwrap(), "f00");
    assert_eq!(edits("false,").unwrap(), "");
    assert!(edits("false,f00").unwrap_err().contains("contradicts"));
}

#[test]
fn changes_are_read_the_same_way() {
    let mut changes = Vec::new();
    let mut keep = |change: &ChangedFile| {
        changes.push(change.clone());
        Ok(())
    };
    let text = gzip("Path;Author;Commit;Time\n\"a;b.c\";ann;7;01.01.1970 00:01\n");
    with_file(&text, |path| {
        read_changes(path, &Options::default(), &mut keep)
    })
    .unwrap();
    let time = Timestamp::from_second(60).unwrap();
    assert_eq!(
        changes,
        [ChangedFile {
            commit: "7".into(),
            time,
            author: "ann".into(),
            path: "a;b.c".into()
        }]
    );
}

/// Returns a count up to `max`, or none in half of the calls.
fn random_count(random: &mut fastrand::Rng, max: u32) -> Option<u32> {
    if random.bool() {
        Some(random.u32(..=max))
    } else {
        None
    }
}

/// Returns a result whose texts are made of the pieces that CSV and spreadsheets treat specially.
fn random_result(random: &mut fastrand::Rng) -> (Run, Outcome) {
    let pieces: Vec<&str> = "=|+|-|@|'|\"|,|;| |\t|\n|\r|\u{feff}|\u{a0}|\0|é|a|1|1E+5|NA|@r//a:b"
        .split('|')
        .collect();
    let mut text = || -> String {
        (0..random.usize(..4))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect()
    };
    let run = Run {
        commit: text(),
        invocation: text(),
        configuration: text(),
        edits: text(),
        branch: text(),
        base: text(),
    };
    let outcome = Outcome {
        target: canonical_target(&text()).into(),
        time: Timestamp::from_microsecond(random.i64(-1 << 50..1 << 55)).unwrap(),
        status: Status::ALL[random.usize(..Status::ALL.len())].0,
        seconds: [
            None,
            Some(random.f64() * 1e4),
            Some(f64::from(random.u16(..)) / 1e3),
        ][random.usize(..3)],
        attempt: random.u32(..3),
        is_cached: random.bool(),
        distance: random_count(random, u32::MAX),
        reached_by: random_count(random, 2),
        relevance: random_count(random, 900),
    };
    (run, outcome)
}

#[test]
fn any_result_reads_back_the_same_and_holds_no_formula() {
    let mut random = fastrand::Rng::with_seed(1);
    let results: Vec<(Run, Outcome)> = (0..5000).map(|_| random_result(&mut random)).collect();
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes).unwrap();
    for (run, outcome) in &results {
        writer.write(run, outcome).unwrap();
    }
    writer.finish().unwrap();

    itertools::assert_equal(&read(&bytes).unwrap(), &results);
    for row in csv::Reader::from_reader(bytes.as_slice()).records() {
        assert!(
            !row.unwrap()
                .iter()
                .any(|cell| cell.trim_start().starts_with(['=', '+', '-', '@']))
        );
    }
}
