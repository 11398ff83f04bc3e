//! Renders errors and warnings for a terminal.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::Style;
use vpkbuild::text::show;
use vpkbuild::{Diagnostic, Location};

use super::style::{BOLD, DIM, HELP};

pub fn render_diagnostic(style: Style, severity: &str, diagnostic: &Diagnostic) -> String {
    let Diagnostic { message, check, location, notes, help, .. } = diagnostic;
    let mut lines = vec![format!("{style}{severity}{style:#}{BOLD}: {message}{BOLD:#}")];
    if let Some(location) = location {
        lines.push(render_snippet(location));
    }
    for note in notes {
        lines.push(format!("  {note}"));
    }
    if let Some(help) = help {
        lines.push(format!("{HELP}help{HELP:#}: {help}"));
    }
    if let Some(name) = check {
        lines.push(format!("{DIM}      or, to accept it, set allow = [\"{name}\"] in the manifest, or give `pack` --allow {name}{DIM:#}"));
    }
    lines.join("\n")
}

fn render_snippet(Location { file, span }: &Location) -> String {
    let snippet = Snippet::source(&file.text)
        .path(show(&file.path))
        .annotation(AnnotationKind::Primary.span(span.clone()));
    Renderer::styled().render(&[Group::with_level(Level::ERROR).element(snippet)])
}
