//! Runs each `.loom` file under `cases/` as its comments say. `README.md` has their format.

use libtest_mimic::{Arguments, Failed, Trial};
use loomvm::Tier;
use loomvm_tests::{Ran, command, finish, plugin, root};
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
struct Case {
    path: PathBuf,
    words: Vec<String>,
    status: i32,
    /// Whether it keeps too much alive to be collected at every safepoint.
    is_large: bool,
    /// The lines within a group may come in any order.
    stdout: Vec<Vec<String>>,
    stderr: Vec<String>,
    /// Line, severity and code.
    diagnostics: Vec<(u64, String, String)>,
}

fn read(path: &Path) -> Case {
    let mut case = Case { path: path.to_owned(), ..Case::default() };
    let mut previous = "";
    let text = std::fs::read_to_string(path).unwrap();
    for (number, line) in (1..).zip(text.lines()) {
        let Some((key, value)) = line.trim_start().strip_prefix("// ").and_then(|comment| comment.split_once(':'))
        else {
            continue;
        };
        let value = value.strip_prefix(' ').unwrap_or(value).to_owned();
        match key {
            "RUN" => case.words = value.split_whitespace().map(str::to_owned).collect(),
            "LARGE" => case.is_large = true,
            "EXIT" => case.status = value.parse().unwrap(),
            "OUT-ANY" if previous == key => case.stdout.last_mut().unwrap().push(value),
            "OUT" | "OUT-ANY" => case.stdout.push(vec![value]),
            "ERR" => case.stderr.push(value),
            "ERROR@+1" | "REMARK@+1" => {
                case.diagnostics.push((number + 1, key.replace("@+1", "").to_lowercase(), value))
            }
            _ => {}
        }
        previous = key;
    }
    assert!(!case.words.is_empty(), "{} has no RUN line", path.display());
    case
}

impl Case {
    fn start(&self, file: &Path, extra: &[&str]) -> Ran {
        finish(command().arg(&self.words[0]).arg(file).args(extra).args(&self.words[1..]), b"")
    }

    fn expect(&self, ran: &Ran, stdout_fits: bool) -> Result<(), Failed> {
        if stdout_fits && ran.status == self.status && self.stderr.iter().all(|text| ran.stderr.contains(text)) {
            return Ok(());
        }
        let (wanted, Ran { status, stdout, stderr, .. }) = (self.stdout.concat().join("\n"), ran);
        Err(format!(
            "expected status {}, {:?} {:?} and\n{wanted}\n--- got status {status} and\n{stdout}--- stderr\n{stderr}",
            self.status, self.diagnostics, self.stderr
        )
        .into())
    }

    fn expect_output(&self, ran: &Ran) -> Result<(), Failed> {
        let mut lines = ran.stdout.lines();
        let fits = self.stdout.iter().all(|group| {
            let (mut wanted, mut got) = (group.clone(), lines.by_ref().take(group.len()).collect::<Vec<_>>());
            wanted.sort();
            got.sort();
            wanted == got
        });
        self.expect(ran, fits && lines.next().is_none())
    }

    /// From source, and from the `.lbc` file built of it.
    fn run(&self, tier: Tier, options: &[&str]) -> Result<(), Failed> {
        let lifetime = plugin("loomvm_lifetime");
        let extra = [&["--tier", tier.name(), "--provider", lifetime.to_str().unwrap()], options].concat();
        self.expect_output(&self.start(&self.path, &extra))?;
        let folder = tempfile::tempdir()?;
        let built = folder.path().join("case.lbc");
        match finish(command().arg("build").arg(&self.path).arg("-o").arg(&built), b"") {
            Ran { status: 0, .. } => self.expect_output(&self.start(&built, &extra)),
            refused => self.expect(&refused, true),
        }
    }

    fn check(&self) -> Result<(), Failed> {
        let ran = self.start(&self.path, &["--format", "json", "--remarks"]);
        let found = ran.stdout.lines().map(|line| {
            let diagnostic: serde_json::Value = serde_json::from_str(line).unwrap();
            let text = |key: &str| diagnostic[key].as_str().unwrap().to_owned();
            (diagnostic["line"].as_u64().unwrap(), text("severity"), text("code"))
        });
        self.expect(&ran, found.eq(self.diagnostics.iter().cloned()))
    }
}

fn main() {
    let folder = root().join("tests/cases");
    let mut trials = Vec::new();
    for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "loom") {
            continue;
        }
        let (case, name) = (read(&path), path.strip_prefix(&folder).unwrap().with_extension("").display().to_string());
        match case.words[0].as_str() {
            "run" => {
                let is_stressed = !case.is_large && ["terms", "exceptions"].iter().any(|area| name.starts_with(area));
                for &tier in Tier::AVAILABLE {
                    let mut add = |suffix: &str, options: &'static [&str]| {
                        let case = case.clone();
                        trials.push(Trial::test(format!("{name}::{}{suffix}", tier.name()), move || {
                            case.run(tier, options)
                        }));
                    };
                    add("", &[]);
                    if is_stressed {
                        add("::stressed", &["--stress-collector"]);
                    }
                }
            }
            "check" => trials.push(Trial::test(name, move || case.check())),
            _ => trials
                .push(Trial::test(name, move || case.expect_output(&case.start(case.path.strip_prefix(root())?, &[])))),
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
