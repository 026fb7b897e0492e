//! Rows in flight: an ordered sequence of deferred tasks, each of which yields batches.
//!
//! The sequence advances on the calling thread, so a source does its serial work there. Tasks run on
//! the workers, and a row-wise operator only wraps them, so a batch goes through a whole pipeline while
//! it is in the cache. Consumers see batches in input order whatever the number of threads.

use std::sync::Arc;

use crate::error::Result;
use crate::runtime::Control;
use crate::runtime::parallel;
use crate::runtime::stack::{Link, descend};
use crate::types::Batch;

/// Where a task sends its batches.
pub type Emit<'e> = &'e mut dyn FnMut(Batch) -> Result<()>;

type Work<'a> = Box<dyn FnOnce(Emit) -> Result<()> + Send + 'a>;

pub struct Task<'a> {
    work: Link<Work<'a>>,
    held_bytes: usize,
}

impl<'a> Task<'a> {
    pub fn new(work: impl FnOnce(Emit) -> Result<()> + Send + 'a) -> Task<'a> {
        Task { work: Link::new(Box::new(work)), held_bytes: 0 }
    }

    /// A batch that stays in memory whether or not the task runs.
    pub fn ready(batch: Batch) -> Task<'a> {
        Task::new(|emit| emit(batch))
    }

    /// Declares memory that the task holds until it runs, such as a chunk of a file.
    pub fn holding(self, held_bytes: usize) -> Task<'a> {
        Task { held_bytes, ..self }
    }

    /// Wraps the task's whole run, for an operator that keeps state across one task's batches.
    pub fn around(self, wrapper: impl FnOnce(Task<'a>, Emit) -> Result<()> + Send + 'a) -> Task<'a> {
        let held_bytes = self.held_bytes;
        Task::new(|emit| wrapper(self, emit)).holding(held_bytes)
    }

    pub fn run(self, emit: Emit) -> Result<()> {
        let Some(work) = self.work.into_inner() else { return Ok(()) };
        descend(|| work(&mut |batch| descend(|| emit(batch))))
    }

    fn run_checked(self, control: &Control, emit: Emit) -> Result<()> {
        control.check()?;
        self.run(&mut |batch| {
            control.check()?;
            if batch.rows() == 0 { Ok(()) } else { emit(batch) }
        })
    }
}

pub struct Stream<'a>(Link<Box<dyn Iterator<Item = Result<Task<'a>>> + 'a>>);

impl<'a> Stream<'a> {
    pub fn new(tasks: impl Iterator<Item = Result<Task<'a>>> + 'a) -> Stream<'a> {
        Stream(Link::new(Box::new(tasks.fuse())))
    }

    pub fn of_batches(batches: impl IntoIterator<Item = Batch> + 'a) -> Stream<'a> {
        Stream::new(batches.into_iter().map(|batch| Ok(Task::ready(batch))))
    }

    /// A stream that is opened when its first task is asked for.
    pub fn deferred(open: impl FnOnce() -> Result<Stream<'a>> + 'a) -> Stream<'a> {
        let opened = std::iter::once_with(open);
        Stream::new(opened.flat_map(|stream| stream.unwrap_or_else(|e| Stream::new([Err(e)].into_iter())).0))
    }

    pub fn chain(streams: impl IntoIterator<Item = Stream<'a>> + 'a) -> Stream<'a> {
        Stream::new(streams.into_iter().flat_map(|stream| stream.0))
    }

    pub fn map_tasks(self, mut change: impl FnMut(Task<'a>) -> Task<'a> + 'a) -> Stream<'a> {
        Stream::new(self.0.map(move |task| task.map(&mut change)))
    }

    /// Turns each batch into any number of batches, on the workers. Empty batches are dropped first.
    pub fn expand(self, step: impl Fn(Batch, Emit) -> Result<()> + Send + Sync + 'a) -> Stream<'a> {
        let step = Arc::new(step);
        self.map_tasks(move |task| {
            let step = step.clone();
            task.around(move |task, emit| {
                task.run(&mut |batch| if batch.rows() == 0 { Ok(()) } else { step(batch, emit) })
            })
        })
    }

    pub fn map(self, step: impl Fn(Batch) -> Result<Batch> + Send + Sync + 'a) -> Stream<'a> {
        self.expand(move |batch, emit| emit(step(batch)?))
    }

    /// The non-empty batches in order, computed a few at a time, so memory is bounded and stopping is cheap.
    pub fn batches(self, control: &'a Control) -> impl Iterator<Item = Result<Batch>> + 'a {
        self.in_waves(control, 1, 4 * control.threads, 2 * control.buffer_bytes())
    }

    pub fn collect(self, control: &'a Control) -> Result<Vec<Batch>> {
        self.in_waves(control, 1024, 1024, usize::MAX).collect()
    }

    /// Computes the next few tasks' batches and leaves the rest. `None` at the end.
    pub fn pull(&mut self, control: &Control) -> Result<Option<Vec<Batch>>> {
        let wave = self.next_wave(control.threads, control)?;
        (!wave.is_empty()).then(|| run_wave(wave, control).into_iter().flatten().collect()).transpose()
    }

    /// Gives each thread a consecutive run of tasks and a state of its own, then merges the states in
    /// input order: `merge(earlier, later)`.
    pub fn fold<S: Send>(
        mut self,
        control: &Control,
        start: impl Fn() -> S + Sync,
        step: impl Fn(&mut S, Batch) -> Result<()> + Sync,
        merge: impl Fn(&mut S, S) -> Result<()>,
    ) -> Result<S> {
        let mut total = start();
        loop {
            let wave = self.next_wave(4096, control)?;
            if wave.is_empty() {
                return Ok(total);
            }
            let run_length = wave.len().div_ceil(control.threads);
            let mut tasks = wave.into_iter().peekable();
            let mut carried = Some(total);
            let mut runs = Vec::new();
            while tasks.peek().is_some() {
                runs.push((carried.take(), tasks.by_ref().take(run_length).collect::<Vec<_>>()));
            }
            let states = parallel::map(runs, |(state, tasks)| -> Result<S> {
                let mut state = state.unwrap_or_else(&start);
                for task in tasks {
                    task.run_checked(control, &mut |batch| step(&mut state, batch))?;
                }
                Ok(state)
            });
            let mut states = states.into_iter();
            total = states.next().unwrap_or_else(|| Ok(start()))?;
            for state in states {
                merge(&mut total, state?)?;
            }
        }
    }

    fn in_waves(
        mut self,
        control: &'a Control,
        first: usize,
        most: usize,
        most_bytes: usize,
    ) -> impl Iterator<Item = Result<Batch>> + 'a {
        let mut size = first;
        let waves = std::iter::from_fn(move || {
            let wave = match self.next_wave(size, control) {
                Ok(wave) if wave.is_empty() => return None,
                Ok(wave) => wave,
                Err(error) => return Some(vec![vec![Err(error)]]),
            };
            let outputs = run_wave(wave, control);
            // Wide rows come fewer at a time.
            let bytes: usize = outputs.iter().flatten().flatten().map(Batch::byte_size).sum();
            let affordable = most_bytes / (bytes / outputs.len().max(1)).max(1);
            size = (size * 2).min(affordable).max(control.threads).min(most);
            Some(outputs)
        });
        waves.flatten().flatten()
    }

    fn next_wave(&mut self, most: usize, control: &Control) -> Result<Vec<Task<'a>>> {
        let (mut wave, mut held_bytes) = (Vec::new(), 0);
        while wave.len() < most && (held_bytes < control.buffer_bytes() || wave.len() % control.threads != 0)
        {
            control.check()?;
            let Some(task) = self.0.next().transpose()? else { break };
            held_bytes += task.held_bytes;
            wave.push(task);
        }
        Ok(wave)
    }
}

fn run_wave(wave: Vec<Task>, control: &Control) -> Vec<Vec<Result<Batch>>> {
    parallel::map(wave, |task| {
        let mut batches = Vec::new();
        let outcome = task.run_checked(control, &mut |batch| {
            batches.push(Ok(batch));
            Ok(())
        });
        batches.extend(outcome.err().map(Err));
        batches
    })
}
