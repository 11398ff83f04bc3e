//! Forwards build events to the observer, except those that repeat a pack's previous build.

use std::mem;
use std::sync::Mutex;

use foldhash::HashMap;

use super::event::{Observer, WatchEvent};
use crate::error::{Diagnostic, ErrorKind};
use crate::parallel::lock;
use crate::report::{Event, PackReport};

pub struct EventFilter<'a> {
    observer: Observer<'a>,
    state: Mutex<State>,
}

/// The outcome of a round, which is one pass over the stale packs.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct RoundSummary {
    pub has_built: bool,
    /// Whether a pack failed with a transient error.
    pub needs_retry: bool,
}

#[derive(Default)]
struct State {
    /// By pack name: the result of the last round that included the pack.
    previous: HashMap<String, PackDiagnostics>,
    round: Round,
}

#[derive(Default)]
struct Round {
    packs: HashMap<String, PackDiagnostics>,
    published: Vec<PackReport>,
    summary: RoundSummary,
}

#[derive(Default)]
struct PackDiagnostics {
    diagnostics: Vec<Diagnostic>,
    has_succeeded: bool,
}

impl<'a> EventFilter<'a> {
    pub fn new(observer: Observer<'a>) -> Self {
        Self { observer, state: Mutex::default() }
    }

    pub fn handle_event(&self, event: Event) {
        let is_new = match event {
            Event::Failed { error, .. } if error.kind() == ErrorKind::Cancelled => false,
            Event::Failed { pack, error } => {
                let mut state = lock(&self.state);
                state.round.summary.needs_retry |= error.kind().is_transient();
                state.record_diagnostic(pack, error.diagnostic())
            }
            Event::Warning { pack, warning } => lock(&self.state).record_diagnostic(pack, warning),
            Event::Built(report) => lock(&self.state).record_success(report),
            _ => true,
        };
        if is_new {
            (self.observer)(to_watch_event(event));
        }
    }

    /// Ends the round, and emits [`WatchEvent::Published`] if it changed any output.
    pub fn finish_round(&self) -> RoundSummary {
        let mut state = lock(&self.state);
        let Round { packs, published, summary } = mem::take(&mut state.round);
        state.previous.extend(packs);
        drop(state);
        if !published.is_empty() {
            (self.observer)(WatchEvent::Published { packs: &published });
        }
        summary
    }
}

impl State {
    /// Returns whether the previous build of `pack` lacked `diagnostic`.
    fn record_diagnostic(&mut self, pack: &str, diagnostic: &Diagnostic) -> bool {
        self.round.packs.entry(pack.to_owned()).or_default().diagnostics.push(diagnostic.clone());
        self.previous.get(pack).is_none_or(|previous| !previous.diagnostics.contains(diagnostic))
    }

    /// Returns whether an output changed, or the pack's previous build did not succeed.
    fn record_success(&mut self, report: &PackReport) -> bool {
        self.round.summary.has_built = true;
        self.round.packs.entry(report.name.clone()).or_default().has_succeeded = true;
        if report.was_up_to_date() {
            return self.previous.get(&report.name).is_none_or(|previous| !previous.has_succeeded);
        }
        self.round.published.push(report.clone());
        true
    }
}

fn to_watch_event(event: Event) -> WatchEvent {
    match event {
        Event::Failed { pack, error } if error.kind().is_transient() => WatchEvent::Waiting { pack, error },
        _ => WatchEvent::Build(event),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    /// Passes `rounds` through one filter. Returns, for each round, the JSON tags of the forwarded events
    /// and the summary.
    fn run_rounds(rounds: &[&[Event]]) -> (Vec<String>, Vec<RoundSummary>) {
        let tags = Mutex::new(Vec::new());
        let observer = |event: WatchEvent| {
            let json = serde_json::to_value(event).unwrap();
            tags.lock().unwrap().push(json["event"].as_str().unwrap().to_owned());
        };
        let filter = EventFilter::new(&observer);
        let run_round = |events: &&[Event]| {
            for &event in *events {
                filter.handle_event(event);
            }
            let summary = filter.finish_round();
            (mem::take(&mut *tags.lock().unwrap()).join(" "), summary)
        };
        rounds.iter().map(run_round).unzip()
    }

    fn create_report(pack: &str) -> PackReport {
        PackReport { name: pack.to_owned(), ..PackReport::default() }
    }

    #[test]
    fn warning_is_repeated_only_after_a_build_of_its_pack_without_it() {
        let warning = &Diagnostic::default();
        let warning_a = Event::Warning { pack: "a", warning };
        let warning_b = Event::Warning { pack: "b", warning };
        let report = create_report("a");
        let (tags, _) =
            run_rounds(&[&[warning_a], &[warning_b], &[warning_a], &[Event::Built(&report)], &[warning_a]]);
        assert_eq!(tags, ["warning", "warning", "", "built", "warning"]);
    }

    #[test]
    fn up_to_date_pack_is_reported_initially_and_after_a_failure() {
        let report = create_report("a");
        let built = Event::Built(&report);
        let error = &Error::new(ErrorKind::Source, "missing");
        let failed = Event::Failed { pack: "a", error };
        let (tags, _) = run_rounds(&[&[built], &[built], &[failed], &[failed], &[built]]);
        assert_eq!(tags, ["built", "", "failed", "", "built"]);
    }

    #[test]
    fn changed_outputs_are_always_reported_and_published() {
        let report = PackReport { removed: vec!["a_000.vpk".into()], ..create_report("a") };
        let built = Event::Built(&report);
        let (tags, summaries) = run_rounds(&[&[built], &[built], &[]]);
        assert_eq!(tags, ["built published", "built published", ""]);
        assert_eq!(summaries[1], RoundSummary { has_built: true, needs_retry: false });
        assert_eq!(summaries[2], RoundSummary::default());
    }

    #[test]
    fn transient_error_is_reported_once_and_always_needs_a_retry() {
        let error = &Error::new(ErrorKind::OutputBusy, "busy");
        let failed = Event::Failed { pack: "a", error };
        let (tags, summaries) = run_rounds(&[&[failed], &[failed]]);
        assert_eq!(tags, ["waiting", ""]);
        assert!(summaries.iter().all(|summary| summary.needs_retry && !summary.has_built));
    }

    #[test]
    fn cancellation_is_dropped_and_progress_is_always_forwarded() {
        let error = &Error::new(ErrorKind::Cancelled, "interrupted");
        let progress = Event::Progress { pack: "a", done: 1, total: 2 };
        let (tags, _) = run_rounds(&[&[progress, Event::Failed { pack: "a", error }], &[progress]]);
        assert_eq!(tags, ["progress", "progress"]);
    }
}
