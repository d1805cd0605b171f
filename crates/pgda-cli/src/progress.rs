//! Progress on standard error: a bar on a terminal, and elsewhere a line now and then.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use pgda::Event;

const LINE_INTERVAL: Duration = Duration::from_secs(15);

/// Writes a line to standard error. If nobody reads that, the work goes on.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Shows one task at a time.
#[derive(Default)]
pub struct Meter(Mutex<Option<Task>>);

struct Task {
    name: String,
    bar: ProgressBar,
    last_line: Instant,
}

impl Meter {
    pub fn count(&self, name: &str, done: u64, total: u64) {
        self.show(name, done, total, "{pos}/{len}");
    }

    pub fn bytes(&self, name: &str, done: u64, total: u64) {
        self.show(name, done, total, "{bytes}/{total_bytes}");
    }

    pub fn event(&self, event: Event) {
        match event {
            Event::Download { model, file, done, total } => self.bytes(&format!("{model}/{file}"), done, total),
            Event::Progress { stage, done, total } => self.count(&stage.to_string(), done, total),
            Event::Finished { stage, summary, took } => {
                let took = took.map_or("kept".to_owned(), |took| format!("{:.1} s", took.as_secs_f64()));
                self.say(format_args!("{stage:<9} {took:>8}  {summary}"));
            }
            Event::Skipped(reason) => self.say(format_args!("skipped: {reason}")),
            _ => {}
        }
    }

    /// Ends the task with a line.
    pub fn say(&self, line: impl Display) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        note(line);
    }

    fn show(&self, name: &str, done: u64, total: u64, amount: &str) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        current.take_if(|task| task.name != name || task.bar.length() != Some(total));
        let task = current.get_or_insert_with(|| {
            let template = format!("{{prefix:<9}} {{wide_bar}} {amount}, {{eta}} left");
            let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(total)
                .with_style(style)
                .with_prefix(name.to_owned())
                .with_finish(ProgressFinish::AndClear);
            // Work that an earlier run did says nothing about the pace of this one.
            bar.set_position(done);
            bar.reset_eta();
            Task { name: name.to_owned(), bar, last_line: Instant::now() }
        });
        task.bar.set_position(done);
        if task.bar.is_hidden() && task.last_line.elapsed() >= LINE_INTERVAL {
            task.last_line = Instant::now();
            note(format_args!("{name}: {done}/{total}, about {} left", HumanDuration(task.bar.eta())));
        }
    }
}
