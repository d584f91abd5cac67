//! The file of `--tasks` and `--save-tasks`.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use anyhow::{Context, Result, bail, ensure};
use coldconnect_probe::check::{Options, Task, TaskFile};
use coldconnect_scenarios::Source;
use toml_edit::{DocumentMut, value};

use crate::base::files::{check_writable, is_a_stream, write_atomically};
use crate::base::text::counted;
use crate::base::versioned::check_version;

const MOST_TASKS: usize = 500;
const EMPTY: &str = "\
# Users' tasks, for `coldconnect check --tasks`. `coldconnect schema tasks --keys` explains each key.
schema_version = 1
";

#[derive(Default)]
pub(crate) struct TaskFiles {
    pub given: Option<PathBuf>,
    pub saved: Option<PathBuf>,
}

pub(crate) fn read_tasks(path: &Path) -> Result<Vec<Task>> {
    let source = Source::read(path)?;
    let tasks = parse(&source)?;
    ensure!(
        !tasks.is_empty(),
        "{}: there is no [[task]] in it",
        source.name()
    );
    Ok(tasks)
}

fn parse(source: &Source) -> Result<Vec<Task>> {
    // A text of several lines must be the same however the file was saved.
    let source = &Source::new(source.name(), &source.text().replace("\r\n", "\n"));
    check_version(source, 1)?;
    let TaskFile { task: tasks, .. } = source.toml()?;
    let mut names = HashSet::new();
    for (place, task) in tasks.iter().enumerate() {
        let error = |keys: &[String], message: &str| {
            source.error_at_key(
                &[&["task".into(), place.to_string()], keys].concat(),
                message,
            )
        };
        if place == MOST_TASKS {
            bail!(error(
                &[],
                &format!("more than the limit of {MOST_TASKS} tasks")
            ));
        } else if let Err(mistake) = task.validate() {
            bail!(error(&mistake.place, &mistake.message));
        } else if !names.insert(&task.name) {
            bail!(error(
                &["name".into()],
                &format!("a second task named {:?}", task.name)
            ));
        }
    }
    Ok(tasks)
}

impl TaskFiles {
    /// A file that could not take the tasks must show before any token is spent on them.
    pub(super) fn check(&self) -> Result<()> {
        if let Some(path) = &self.saved {
            check_writable(path).context("--save-tasks")?;
            parse(&earlier(path)?).context("--save-tasks adds only to a file of tasks")?;
        }
        Ok(())
    }

    /// Says what it did.
    pub(super) fn save(&self, options: &Options) -> Result<Option<String>> {
        let Some(path) = self.saved.as_ref().filter(|_| !options.is_dry_run) else {
            return Ok(None);
        };
        let kept = (options.tasks.kept.lock()).unwrap_or_else(PoisonError::into_inner);
        if kept.is_empty() {
            return Ok(Some(format!(
                "No task was proven, so {} was not written.",
                path.display()
            )));
        }
        let (text, added) = with_tasks(&earlier(path)?, &kept)?;
        write_atomically(path, text)?;
        Ok(Some(format!(
            "{}: {} added",
            path.display(),
            counted(added, "task")
        )))
    }
}

fn earlier(path: &Path) -> Result<Source> {
    let source = (path.exists() && !is_a_stream(path)).then(|| Source::read(path));
    let written = source
        .transpose()?
        .filter(|it| !it.text().trim().is_empty());
    Ok(written.unwrap_or_else(|| Source::new(path.display().to_string(), EMPTY)))
}

/// The owner may have edited the file, so all that it holds stays. Also gives how many are new.
fn with_tasks(source: &Source, tasks: &[Task]) -> Result<(String, usize)> {
    let old = parse(source)?;
    let mut document: DocumentMut = source.text().parse()?;
    let mut names: HashSet<_> = old.iter().map(|it| it.name.clone()).collect();
    let mut new = Vec::new();
    for task in tasks {
        let digest = task.digest();
        match old
            .iter()
            .position(|it| it.request == task.request && it.digest() == digest)
        {
            Some(place) if task.has_worked_before() && !old[place].has_worked_before() => {
                document["task"][place]["proven"] = value(digest);
            }
            Some(_) => {}
            None => {
                let start = String::from_iter(task.name.chars().take(90));
                let numbered = (2..).map(|it| format!("{start}-{it}"));
                let mut free = [task.name.clone()].into_iter().chain(numbered);
                let name = free.find(|it| names.insert(it.clone())).unwrap_or_default();
                new.push(written(&Task {
                    name,
                    ..task.clone()
                })?);
            }
        }
    }
    let text = format!("{}\n{}", document.to_string().trim_end(), new.concat());
    parse(&Source::new(source.name(), &text)).context("--save-tasks cannot add to this file")?;
    Ok((text, new.len()))
}

/// With a table for each call, and a line for each of its keys.
fn written(task: &Task) -> Result<String> {
    let (mut text, mut calls) = ("\n[[task]]\n".to_owned(), String::new());
    for (key, value) in toml::Table::try_from(task)? {
        let steps = Vec::from_iter(
            value
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|it| it.as_table()),
        );
        if steps.is_empty() {
            writeln!(text, "{key} = {value}")?;
        }
        for step in steps {
            writeln!(calls, "\n[[task.{key}]]")?;
            for (key, value) in step {
                writeln!(calls, "{key} = {value}")?;
            }
        }
    }
    Ok(text + &calls)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const SAMPLE: &str = include_str!("../../tests/samples/tasks-v1.toml");

    fn read(text: &str) -> Result<Vec<Task>> {
        parse(&Source::new("t.toml", text))
    }

    #[test]
    fn saved_tasks_read_back_the_same_and_edits_stay() {
        let tasks = read(SAMPLE).unwrap();
        assert_eq!(
            read(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))).unwrap(),
            tasks
        );
        let (text, added) = with_tasks(&Source::new("t.toml", EMPTY), &tasks).unwrap();
        assert_eq!((read(&text).unwrap(), added), (tasks.clone(), tasks.len()));

        let edited = text.replace("Delete my", "Throw away my") + "# Mine.\n";
        let (text, added) = with_tasks(&Source::new("t.toml", &edited), &tasks).unwrap();
        assert!(text.starts_with(&edited) && added == 1, "{text}");
        assert_eq!(read(&text).unwrap().last().unwrap().name, "delete-2");
    }

    #[rstest]
    #[case(
        "save = { id = \"id\" }",
        "save = { key = \"id\" }",
        "no earlier call saves {{id}}"
    )]
    #[case("contains = ", "contain = ", "unknown field `contain`")]
    #[case(
        "contains = [\"{{fresh.title}}\"]",
        "contains = true",
        "a text, or a list of texts"
    )]
    #[case(
        "name = \"rename\"",
        "name = \"create\"",
        "a second task named \"create\""
    )]
    #[case("\"/id\"", "\"(id\"", "not a regular expression: unclosed group")]
    #[case("delay = 300 }", "delay = 2027-01-02 }", "a date must be in quotes")]
    #[case(
        "title = \"{{fresh.title}}\" } }]\ncheck",
        "title = \"{{fresh.titel}}\" } }]\ncheck",
        "no call of setup or solution sends {{fresh.title}}"
    )]
    #[case("schema_version = 1", "schema_version = 2", "reads only 1")]
    fn a_mistake_has_its_line_and_its_cause(
        #[case] old: &str,
        #[case] new: &str,
        #[case] cause: &str,
    ) {
        let text = SAMPLE.replacen(old, new, 1);
        let error = read(&text).unwrap_err().to_string();
        let line: usize = error.split(':').nth(1).unwrap().parse().unwrap();
        let changed = 1 + SAMPLE[..SAMPLE.find(old).unwrap()].matches('\n').count();
        assert!(
            error.starts_with("t.toml:") && error.contains(cause),
            "{error}"
        );
        assert!((changed..changed + 5).contains(&line), "{error}");
    }
}
