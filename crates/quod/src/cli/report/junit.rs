//! JUnit XML: a suite for each model, and a case for each property.

use super::{Finding, escaped};
use quod::{Verdict, render};

fn counts(findings: &[Finding]) -> String {
    let answers = || findings.iter().map(|finding| &finding.answer);
    format!(
        r#"tests="{}" failures="{}" errors="{}""#,
        findings.len(),
        answers().filter(|answer| answer.is_failure()).count(),
        answers().filter(|answer| answer.verdict == Verdict::Unknown).count(),
    )
}

fn case(Finding { answer, file, story }: &Finding) -> String {
    let headline = render::headline(answer);
    let (message, text) = (
        escaped(headline.lines().next().unwrap_or_default()),
        escaped(&format!("{headline}{story}")),
    );
    let verdict = answer.verdict;
    let content = match verdict {
        Verdict::Unknown => format!(r#"<error type="unknown" message="{message}"/>"#),
        _ if answer.is_failure() => {
            format!(r#"<failure type="{verdict}" message="{message}">{text}</failure>"#)
        }
        _ => format!("<system-out>{text}</system-out>"),
    };
    let (name, file) = (escaped(&answer.property), escaped(file));
    let line = answer.line.map(|line| format!(r#" line="{line}""#)).unwrap_or_default();
    format!(
        "    <testcase name=\"{name}\" classname=\"{file}\" file=\"{file}\"{line} time=\"{:.3}\">\n      \
         {content}\n    </testcase>\n",
        answer.seconds
    )
}

pub fn suites(findings: &[Finding]) -> String {
    let suite = |own: &[Finding]| {
        let seconds = own.iter().map(|finding| finding.answer.seconds).fold(0.0, f64::max);
        format!(
            "  <testsuite name=\"{}\" {} time=\"{seconds:.3}\">\n{}  </testsuite>\n",
            escaped(&own[0].file),
            counts(own),
            own.iter().map(case).collect::<String>()
        )
    };
    let suites: String =
        findings.chunk_by(|one, other| one.file == other.file).map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"quod\" {}>\n{suites}</testsuites>\n",
        counts(findings)
    )
}
