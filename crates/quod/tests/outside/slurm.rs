//! `quod batch` against a real Slurm with two nodes, which the test starts on loopback.

use crate::common::batch::{EVEN, GATE, STEADY, TASKS, TWO_STAGES, open};
use crate::common::processes::{signal, wait_until};
use crate::common::{QUOD, Run, Scratch};
use std::collections::BTreeSet;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

const NODES: [&str; 2] = ["north", "south"];
const BATCH: [&str; 6] =
    ["batch", "tasks.tsv", "--timeout=600", "--cluster=slurm", "--chunk=25", "--memory=1G"];

struct Cluster {
    home: Scratch,
    daemons: Vec<Child>,
}

impl Cluster {
    fn start() -> Self {
        let mut cluster = Self { home: Scratch::with(&[]), daemons: Vec::new() };
        let [host, user] = [("hostname", "-s"), ("id", "-un")]
            .map(|(program, flag)| cluster.home.run(program, &[flag]).out.trim().to_owned());
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [control, north, south] = listeners.map(|own| own.local_addr().unwrap().port());
        let home = cluster.home.path(".").display().to_string();
        let settings = format!(
            "ClusterName=test\nSlurmctldHost={host}(127.0.0.1)\nSlurmctldPort={control}\n\
             CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nSlurmUser={user}\nSlurmdUser={user}\n\
             AuthInfo=socket={home}/munge\nStateSaveLocation={home}/state\nSlurmdSpoolDir={home}/%n\n\
             SlurmctldPidFile={home}/control.pid\nSlurmdPidFile={home}/%n.pid\nMailProg=/bin/true\n\
             ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nSlurmdParameters=config_overrides\n\
             SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nMaxArraySize=5\n\
             SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1\n\
             NodeName=DEFAULT CPUs=1 RealMemory=2000\n\
             NodeName=north NodeHostname={host} NodeAddr=127.0.0.1 Port={north}\n\
             NodeName=south NodeHostname={host} NodeAddr=127.0.0.1 Port={south}\n\
             PartitionName=main Nodes=ALL Default=YES State=UP\n"
        );
        cluster.home.write("slurm.conf", &settings);
        let key = cluster.command(&cluster.home, "mungekey", &["-c", "-k", "key"]).status();
        assert!(key.expect("munge is installed").success());
        let files = ["socket=munge", "key-file=key", "pid-file=munge.pid", "seed-file=seed"];
        let files = files.map(|file| format!("--{}", file.replace('=', &format!("={home}/"))));
        cluster
            .daemon("munged", &[&["-F", "-f"], &files.each_ref().map(String::as_str)[..]].concat());
        cluster.wait(|cluster| cluster.home.path("munge").exists());
        cluster.daemon("slurmctld", &["-D", "-c"]);
        NODES.iter().for_each(|node| cluster.daemon("slurmd", &["-D", "-N", node]));
        cluster.wait(|cluster| cluster.ask("sinfo", &["-h", "-o", "%D %T"]) == "2 idle\n");
        cluster
    }

    fn command(&self, folder: &Scratch, program: &str, arguments: &[&str]) -> Command {
        let mut command = folder.command(program, arguments);
        command.env("PATH", std::env::var("PATH").unwrap() + ":/usr/sbin");
        command.env("SLURM_CONF", self.home.path("slurm.conf"));
        command
    }

    fn daemon(&mut self, program: &str, arguments: &[&str]) {
        let log = std::fs::File::options().create(true).append(true).open(self.home.path("log"));
        let mut command = self.command(&self.home, program, arguments);
        let started = command.stdout(Stdio::null()).stderr(log.unwrap()).spawn();
        self.daemons.push(started.unwrap_or_else(|error| panic!("cannot run {program}: {error}")));
    }

    fn wait(&mut self, is_ready: impl Fn(&Self) -> bool) {
        wait_until(|| {
            let are_up = self.daemons.iter_mut().all(|own| own.try_wait().unwrap().is_none());
            assert!(are_up, "{}", self.home.read("log"));
            is_ready(self).then_some(())
        })
    }

    fn ask(&self, program: &str, arguments: &[&str]) -> String {
        Run::from(self.command(&self.home, program, arguments).output().unwrap()).out
    }

    /// Waits until all jobs have ended, and their processes too.
    fn drain(&mut self, scratch: &Scratch) {
        self.wait(|cluster| {
            cluster.ask("squeue", &["-h"]).is_empty() && scratch.processes("check").is_empty()
        });
    }

    fn quod(&self, scratch: &Scratch, arguments: &[&str]) -> Child {
        self.command(scratch, QUOD, arguments).spawn().unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking()
            && self.daemons.iter_mut().all(|own| matches!(own.try_wait(), Ok(None)))
        {
            self.ask("scancel", &["--me"]);
        }
        for daemon in self.daemons.iter_mut().rev() {
            _ = daemon.kill();
            _ = daemon.wait();
        }
    }
}

fn finish(driver: Child) -> Run {
    driver.wait_with_output().unwrap().into()
}

#[test]
fn slurm_gives_the_local_verdicts_though_its_driver_is_killed_and_a_job_is_lost() {
    let (mut cluster, scratch) = (Cluster::start(), Scratch::with(&[]));
    let truth = scratch.write_tasks();
    let driver = cluster.quod(&scratch, &["batch", "tasks.tsv", "--timeout=600", "--out=local"]);
    open(scratch.gate());
    assert_eq!(finish(driver).status, 0);

    // The name needs quoting for the shell and for sbatch.
    let folder = "it's 100%j";
    let batch = [&BATCH[..], &["--out", folder]].concat();
    let (mut driver, gate) = (cluster.quod(&scratch, &batch), scratch.gate());
    driver.kill().unwrap();
    driver.wait().unwrap();
    let before = scratch.stored(folder);
    assert!((TASKS / 4..TASKS).contains(&before.len()));

    // The next driver takes over the jobs. Eight elements are two arrays.
    let driver = cluster.quod(&scratch, &batch);
    cluster.wait(|_| {
        scratch.path(&format!("{folder}/results.jsonl")).exists()
            && scratch.lines(folder).len() == TASKS - 25
    });
    assert_eq!(cluster.ask("squeue", &["-hr", "--states=all"]).lines().count(), 8);
    cluster.wait(|_| scratch.processes("work").len() == 1);
    signal(scratch.processes("work")[0], libc::SIGKILL);
    cluster.wait(|_| scratch.processes(GATE).is_empty());
    drop(gate);
    // The dying reader may still hold the gate, and would take what is meant for the second try.
    cluster.wait(|_| !scratch.processes(GATE).is_empty());
    open(scratch.gate());
    let run = finish(driver);
    assert!(run.status == 0 && run.err.contains("gate.aag (default): its job is lost"), "{run:?}");

    assert_eq!([scratch.verdicts_in("local"), scratch.verdicts_in(folder)], [truth.clone(), truth]);
    let after = scratch.stored(folder);
    assert!(after.len() == TASKS && before.iter().all(|own| after.contains(own)));
    let hosts =
        BTreeSet::from_iter(scratch.lines(folder).iter().map(|line| line["host"].to_string()));
    assert_eq!(hosts.len(), NODES.len());
    cluster.drain(&scratch);
}

#[test]
fn jobs_can_be_cancelled_from_either_side_and_a_portfolio_is_spread_over_nodes() {
    let files = [("m.btor2", EVEN), ("plan.toml", TWO_STAGES)];
    let (mut cluster, scratch) = (Cluster::start(), Scratch::with(&files));
    let batch = ["batch", "m.btor2", "--timeout=600", "--cluster=slurm", "--spread=4"];
    let endless = [&batch[..], &["--config=endless=--engine bmc"]].concat();
    for is_ctrl_c in [true, false] {
        let driver = cluster.quod(&scratch, &endless);
        cluster.wait(|_| {
            ["--share=1/4", "--share=2/4"].iter().all(|own| !scratch.processes(own).is_empty())
        });
        assert_eq!(
            BTreeSet::from_iter(cluster.ask("squeue", &["-h", "-tR", "-o%N"]).lines()),
            NODES.into()
        );
        match is_ctrl_c {
            true => signal(driver.id(), libc::SIGINT),
            false => _ = cluster.ask("scancel", &["--me"]),
        }
        let run = finish(driver);
        assert_eq!((run.status, run.err.contains("cancelled")), (3, !is_ctrl_c), "{run:?}");
        cluster.drain(&scratch);
        assert_eq!(scratch.stored("quod-results"), []);
    }

    let run = finish(
        cluster.quod(&scratch, &[&batch[..], &["--config=p=--portfolio plan.toml"]].concat()),
    );
    assert_eq!(run.status, 0, "{run:?}");
    assert_eq!(scratch.lines("quod-results")[0]["results"][0]["engine"], "ic3");
    cluster.drain(&scratch);

    let run =
        finish(cluster.quod(&scratch, &[&batch[..], &["--sbatch", "--partition=none"]].concat()));
    assert!(run.status == 2 && run.err.contains("invalid partition"), "{run:?}");
}

/// These are all its commands that need outside programs, and some of them need a cluster.
#[test]
fn each_command_of_the_manual_prints_what_its_page_shows() {
    let cluster = Cluster::start();
    crate::common::manual::check(true, &[("SLURM_CONF", &cluster.home.path("slurm.conf"))]);
}

#[test]
fn a_limit_on_submitted_jobs_only_slows_a_batch_down() {
    // Such limits need Slurm's database, so this sbatch stands in for them.
    let sbatch = r#"#!/bin/sh
case "$* $(squeue -h)" in
  *--array=0-[01]\ *--no-requeue\ ) PATH=${PATH#*:} exec sbatch "$@" ;;
esac
echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1
"#;
    let (cluster, scratch) = (Cluster::start(), Scratch::with(&[("bin/sbatch", sbatch)]));
    scratch.run("chmod", &["+x", "bin/sbatch"]);
    (0..5).for_each(|number| scratch.write(&format!("m{number}.aag"), STEADY));
    let mut command = cluster.command(&scratch, QUOD, &["batch", "*.aag", "--cluster=slurm"]);
    let path = format!("{}:{}", scratch.path("bin").display(), std::env::var("PATH").unwrap());
    let run = finish(command.env("PATH", path).spawn().unwrap());
    assert_eq!((run.status, scratch.lines("quod-results").len()), (0, 5), "{run:?}");
}
