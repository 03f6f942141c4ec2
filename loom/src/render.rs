//! Diagnostics as people read them.

use crate::{Position, Source};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use loomvm_spec::diagnostic::{Diagnostic, Label, Severity};
use std::ops::Range;

/// Longer lines are not quoted, and labels further apart get snippets of their own. That keeps the
/// cost of a diagnostic independent of the size of its file.
const QUOTED_BYTES: usize = 4096;

/// A diagnostic with its file, line, column and source lines, and a final newline.
pub fn render(diagnostic: &Diagnostic, source: &Source, color: bool) -> String {
    let mut group = title(diagnostic);
    for (index, cluster) in clusters(diagnostic, source).into_iter().enumerate() {
        let position = source.position(cluster.labels[0].span.start);
        if cluster.bytes.len() > QUOTED_BYTES || source.text().is_empty() {
            group = group.element(origin(source.name(), position));
            let texts = cluster.labels.iter().map(|label| &label.text).filter(|text| !text.is_empty());
            group = group.elements(texts.map(|text| Level::NOTE.message(text)));
            continue;
        }
        let annotations = cluster.labels.iter().enumerate().map(|(position, label)| {
            let kind = if index + position == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let line = line_of(label, source);
            let within = |offset: u32| (offset as usize).min(line.end) - cluster.bytes.start;
            let text = Some(&label.text).filter(|text| !text.is_empty());
            kind.span(within(label.span.start)..within(label.span.end)).label(text)
        });
        let first_line = source.position(cluster.bytes.start as u32).line as usize;
        let snippet = Snippet::source(&source.text()[cluster.bytes.clone()]).path(source.name());
        group = group.element(snippet.line_start(first_line).annotations(annotations));
    }
    finish(group, diagnostic, color)
}

/// The same for a place whose text is not at hand, as in a `.lbc` file. The diagnostic's spans are not used.
pub fn render_unquoted(diagnostic: &Diagnostic, file: &str, position: Position, color: bool) -> String {
    finish(title(diagnostic).element(origin(file, position)), diagnostic, color)
}

fn title(diagnostic: &Diagnostic) -> Group<'_> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Remark => Level::INFO.with_name("remark"),
    };
    Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.as_str()))
}

fn origin(file: &str, position: Position) -> Origin<'_> {
    Origin::path(file).line(position.line as usize).char_column(position.column as usize)
}

fn finish<'a>(group: Group<'a>, diagnostic: &'a Diagnostic, color: bool) -> String {
    let group = group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    let renderer = if color { Renderer::styled() } else { Renderer::plain() };
    renderer.term_width(200).render(&[group]) + "\n"
}

/// Labels that share a snippet, and the whole lines that it spans.
struct Cluster<'d> {
    bytes: Range<usize>,
    labels: Vec<&'d Label>,
}

/// The first label of the first cluster is the primary one.
fn clusters<'d>(diagnostic: &'d Diagnostic, source: &Source) -> Vec<Cluster<'d>> {
    let mut clusters: Vec<Cluster> = Vec::new();
    for label in std::iter::once(&diagnostic.primary).chain(&diagnostic.notes) {
        let line = line_of(label, source);
        let widened = |bytes: &Range<usize>| bytes.start.min(line.start)..bytes.end.max(line.end);
        match clusters.iter_mut().find(|cluster| widened(&cluster.bytes).len() <= QUOTED_BYTES) {
            Some(cluster) => {
                cluster.bytes = widened(&cluster.bytes);
                cluster.labels.push(label);
            }
            None => clusters.push(Cluster { bytes: line, labels: vec![label] }),
        }
    }
    clusters
}

/// Only a label's first line is marked.
fn line_of(label: &Label, source: &Source) -> Range<usize> {
    source.line_range(source.position(label.span.start).line)
}
