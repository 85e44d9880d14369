//! The report as Markdown, which also reads well in a terminal.

use crate::Report;
use crate::report::Part;

/// `number` with commas between the thousands.
fn grouped(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

fn optional(number: Option<usize>) -> String {
    number.map_or("-".into(), grouped)
}

/// How names from the user's files are written.
type Escape = fn(&str) -> String;

/// The first `texts` columns are flush left, and the others flush right.
fn table(rows: Vec<Vec<String>>, texts: usize) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let line = |cell: &dyn Fn(usize, usize) -> String| {
        format!(
            "| {} |\n",
            widths
                .iter()
                .enumerate()
                .map(|(column, &width)| cell(column, width))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let row = |row: &Vec<String>| {
        line(&|column, width| {
            if column < texts {
                format!("{:width$}", row[column])
            } else {
                format!("{:>width$}", row[column])
            }
        })
    };
    let rule =
        line(&|column, width| "-".repeat(width - 1) + if column < texts { "-" } else { ":" });
    [row(&rows[0]), rule].into_iter().chain(rows[1..].iter().map(row)).collect()
}

fn list(title: &str, entries: impl Iterator<Item = String>) -> Option<String> {
    let entries: String = entries.map(|entry| format!("- {entry}\n")).collect();
    (!entries.is_empty()).then(|| format!("{title}:\n\n{entries}"))
}

impl Report {
    /// The findings for a terminal. With `details`, also each file and each dead block.
    pub fn text(&self, details: bool) -> String {
        self.render(details, |text| text.replace(char::is_control, " "))
    }

    /// The same for a Markdown file, in which no name can become markup.
    pub fn markdown(&self, details: bool) -> String {
        self.render(details, |text| {
            let characters: Vec<char> =
                text.chars().map(|one| if one.is_control() { ' ' } else { one }).collect();
            let in_word = |at: Option<usize>| {
                at.and_then(|at| characters.get(at)).is_some_and(|one| one.is_alphanumeric())
            };
            let escaped = characters.iter().enumerate().map(|(at, &one)| match one {
                '_' if in_word(at.checked_sub(1)) && in_word(Some(at + 1)) => one.to_string(),
                '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => {
                    format!("\\{one}")
                }
                _ => one.to_string(),
            });
            escaped.collect()
        })
    }

    fn render(&self, details: bool, escape: Escape) -> String {
        let (total, has_ledger) = (&self.total, !self.by_status.is_empty());
        let mut summary = format!(
            "{} files, {} code lines, {} dead",
            grouped(self.files),
            grouped(total.code_lines),
            grouped(total.dead)
        );
        if has_ledger {
            summary += &format!(
                ", {} translated ({} of them dead)",
                grouped(total.translated),
                grouped(total.translated_and_dead)
            );
        }
        let because = |reason: &[String]| escape(&reason.join("; "));
        let rejected = self.sets.iter().filter(|set| !set.accepted);
        let undeclared = escape(&Vec::from_iter(self.undeclared.keys().cloned()).join(" "));
        let dead = self.dead_blocks.iter().filter(|_| details).map(|block| {
            format!(
                "{}:{}-{} ({}): {}",
                escape(&block.file),
                block.first,
                block.last,
                grouped(block.code_lines),
                because(&block.reason)
            )
        });
        let lines = self.lines.iter().map(|line| match &line.set {
            Some(set) if set.is_empty() => {
                format!("{}: compiled with no switch on", escape(&line.line))
            }
            Some(set) => format!("{}: compiled by {}", escape(&line.line), escape(&set.join(" "))),
            None => format!("{}: dead: {}", escape(&line.line), because(&line.reason)),
        });
        let cover =
            self.cover.iter().flatten().map(|set| {
                if set.is_empty() { "(no switch)".into() } else { escape(&set.join(" ")) }
            });
        let sections = [
            Some(summary + ".\n"),
            (!self.sets.is_empty()).then(|| self.set_table(has_ledger, escape)),
            list(
                "Broken rules",
                rejected.map(|set| format!("{}: {}", escape(&set.name), because(&set.objections))),
            ),
            has_ledger.then(|| self.part_table("Status", &self.by_status, false, escape)),
            list(
                "Options that can never be on",
                self.unbuildable_reasons
                    .iter()
                    .map(|(name, why)| format!("{}: {}", escape(name), because(why))),
            ),
            (!undeclared.is_empty()).then(|| {
                format!("Tested but not declared ({}): {undeclared}\n", self.undeclared.len())
            }),
            details.then(|| self.part_table("File", &self.by_file, true, escape)),
            list("Dead blocks, with their code lines", dead),
            list("Lines", lines),
            list("Sets that together compile all live lines", cover),
        ];
        sections.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    fn set_table(&self, has_ledger: bool, escape: Escape) -> String {
        let mut rows =
            vec![["Set", "Verdict", "Files", "Compiled", "Integrated"].map(String::from).to_vec()];
        for set in &self.sets {
            let texts =
                [escape(&set.name), if set.accepted { "accepted" } else { "rejected" }.into()];
            rows.push(
                texts
                    .into_iter()
                    .chain([set.files_built, set.compiled, set.integrated].map(optional))
                    .collect(),
            );
        }
        rows.iter_mut().for_each(|row| row.truncate(4 + usize::from(has_ledger)));
        table(rows, 2)
    }

    /// The counts for the first accepted set stand for the others, which JSON has.
    fn part_table(&self, title: &str, parts: &[Part], has_code: bool, escape: Escape) -> String {
        let (has_ledger, first) =
            (!self.by_status.is_empty(), self.sets.iter().position(|set| set.accepted));
        let (name, has_sets) =
            (first.map_or(String::new(), |set| escape(&self.sets[set].name)), first.is_some());
        let shown = [
            true,
            has_code,
            true,
            has_ledger,
            has_sets && has_code,
            has_sets && has_ledger,
            self.sets.len() > 1 && has_ledger,
        ];
        let header = [
            title,
            "Code",
            "Dead",
            "Translated",
            &format!("Compiled by {name}"),
            &format!("Integrated in {name}"),
            "In any set",
        ]
        .map(String::from);
        let row = |Part { name, counts }: &Part| {
            let [compiled, integrated] = [&counts.compiled, &counts.integrated]
                .map(|all| optional(first.and_then(|set| all[set])));
            let [code, dead, translated, any] =
                [counts.code_lines, counts.dead, counts.translated, counts.integrated_in_any]
                    .map(grouped);
            [escape(name), code, dead, translated, compiled, integrated, any]
        };
        let cells = |row: [String; 7]| {
            row.into_iter().zip(shown).filter_map(|(cell, shown)| shown.then_some(cell)).collect()
        };
        table([header].into_iter().chain(parts.iter().map(row)).map(cells).collect(), 1)
    }
}
