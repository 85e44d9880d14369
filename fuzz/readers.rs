//! One fuzz target for all readers. The tab-separated words of `QUOD_READER` say what the input
//! stands for; `./run` sets it.
//!
//! | Value | The input is |
//! |---|---|
//! | `model NAME` | a model in a file with this name |
//! | `property MODEL` | the text of `--property` |
//! | `property MODEL NAME` | a property file with this name |
//! | `witness MODEL` | a witness |
//! | `switches NAME` | this file of `examples/switches`, a copy of which is the working folder |

#![no_main]

use libfuzzer_sys::fuzz_target;
use quod::{Budget, Format, Source, Task};

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

/// Reading a few kilobytes for longer than this is a hang. It is processor time, so that a busy
/// machine raises no false alarm.
const SECONDS: libc::time_t = 5;

fn load(path: &str, properties: &[String]) -> Option<Task> {
    let source = Source::read(Path::new(path)).expect("the model exists");
    Task::load(source, Format::of(Path::new(path)).ok()?, properties).ok()
}

fn read(reader: &[&str], input: &[u8]) {
    match *reader {
        ["model", name] => {
            let format = Format::of(Path::new(name)).expect("a known extension");
            drop(Task::load(Source::new(name, input), format, &[]));
        }
        ["property", model] => drop(load(model, &[String::from_utf8_lossy(input).into()])),
        ["property", model, name] => {
            std::fs::write(name, input).expect("the folder is writable");
            drop(load(model, &[name.into()]));
        }
        ["witness", model] => {
            let mut task = load(model, &[]).expect("the model is right");
            task.context.budget = Budget::unlimited().within(Duration::from_millis(200));
            drop(task.validate(Source::new("witness", input)));
        }
        ["switches", name] => {
            std::fs::write(name, input).expect("the folder is writable");
            let request = quod_switches::Request {
                folder: "src".into(),
                model: Some("switches.json".into()),
                files: (name == "files.tsv").then(|| name.into()),
                prefix: "SW_".into(),
                sets: vec!["laptop".into()],
                ledger: name.ends_with("ports.tsv").then(|| name.into()),
                statuses: vec!["translated".into(), "routine".into()],
                ..Default::default()
            };
            drop(request.report());
        }
        _ => panic!("QUOD_READER names no reader"),
    }
}

extern "C" fn hang(_: libc::c_int) {
    std::process::abort()
}

static READER: LazyLock<String> =
    LazyLock::new(|| std::env::var("QUOD_READER").expect("QUOD_READER is set"));

fuzz_target!(|input: &[u8]| {
    let limit = libc::itimerval {
        it_interval: libc::timeval { tv_sec: 0, tv_usec: 0 },
        it_value: libc::timeval { tv_sec: SECONDS, tv_usec: 0 },
    };
    // SAFETY: the handler only aborts, and `limit` outlives the call.
    unsafe {
        libc::signal(libc::SIGPROF, hang as *const () as libc::sighandler_t);
        libc::setitimer(libc::ITIMER_PROF, &limit, std::ptr::null_mut());
    }
    read(&Vec::from_iter(READER.split('\t')), input);
});
