//! `scan`: tries each row against the steps, from last to first. Each step holds at most one sequence.

mod terms;

use terms::{Evaluator, Record, Surroundings};

use super::gather;
use crate::error::Result;
use crate::plan::{Plan, StepOutput, Steps, Term};
use crate::runtime::Control;
use crate::source::Demand;
use crate::stream::Stream;
use crate::types::{Batch, Column, ColumnBuilder, Type};

pub fn open<'a>(
    input: &'a Plan,
    steps: &'a Steps,
    is_partitioned: bool,
    demand: &Demand,
    control: &'a Control,
) -> Result<Stream<'a>> {
    let (wanted, skipped) = (&demand.columns[..input.schema.len()], usize::from(is_partitioned));
    let mut read = wanted.to_vec();
    read[..skipped].fill(true);
    let terms = steps.steps.iter().flat_map(|step| step.assignments.iter().chain([&step.condition]));
    terms.for_each(|term| mark_columns(term, &mut read[skipped..]));
    let all = gather(input, &Demand::of(read), control)?;

    let mut matcher = Matcher::new(steps, &all.columns()[skipped..], control);
    let partitions =
        if is_partitioned { super::lift::runs(&all.columns()[0]) } else { vec![(0, all.rows())] };
    for (start, rows) in partitions {
        (start..start + rows).try_for_each(|row| matcher.feed(row))?;
        matcher.restart();
    }
    let (rows, added) = matcher.output.finish();
    let mut result = all.keeping(wanted).take(&rows.into());
    added.into_columns().into_iter().for_each(|column| result.push(column));
    Ok(Stream::of_batches(result.split(control.batch_rows)))
}

fn mark_columns(term: &Term, read: &mut [bool]) {
    match term {
        Term::Current(column) | Term::Matched { column, .. } => read[*column] = true,
        Term::Apply(_, arguments) => arguments.iter().for_each(|argument| mark_columns(argument, read)),
        Term::Constant(_) | Term::Variable { .. } => {}
    }
}

struct Sequence {
    /// `None` while the step holds no sequence.
    id: Option<i64>,
    /// One for each step.
    records: Vec<Record>,
}

struct Matcher<'m> {
    steps: &'m Steps,
    columns: &'m [Column],
    control: &'m Control,
    /// Each step's condition and assignments.
    evaluators: Vec<(Evaluator<'m>, Vec<Evaluator<'m>>)>,
    /// The sequence at each step.
    sequences: Vec<Sequence>,
    next_id: i64,
    /// Where assignments are made, so that they all read the old values.
    spare: Record,
    output: Output,
}

impl<'m> Matcher<'m> {
    fn new(steps: &'m Steps, columns: &'m [Column], control: &'m Control) -> Matcher<'m> {
        let builders = || steps.defaults.iter().map(|default| ColumnBuilder::new(default.ty())).collect();
        let record = || Record { row: None, variables: builders() };
        let sequence = |_| Sequence { id: None, records: steps.steps.iter().map(|_| record()).collect() };
        let evaluators = steps.steps.iter().map(|step| {
            (Evaluator::new(&step.condition), step.assignments.iter().map(Evaluator::new).collect())
        });
        Matcher {
            steps,
            columns,
            control,
            evaluators: evaluators.collect(),
            sequences: steps.steps.iter().map(sequence).collect(),
            next_id: 0,
            spare: record(),
            output: Output { rows: Vec::new(), ids: Vec::new(), variables: builders() },
        }
    }

    fn feed(&mut self, row: usize) -> Result<()> {
        if row.is_multiple_of(64) {
            self.control.ensure_room(self.output.byte_size())?;
        }
        for step in (0..self.sequences.len()).rev() {
            let Some(from) = self.matching_sequence(step, row)? else { continue };
            if from != step {
                self.end_sequence(step);
                self.emit_last(from);
                self.sequences.swap(from, step);
            }
            self.extend(step, row)?;
        }
        Ok(())
    }

    /// The step whose sequence the row carries to `step`: an earlier one if possible, or else `step` itself.
    fn matching_sequence(&mut self, step: usize, row: usize) -> Result<Option<usize>> {
        let mut may_begin = true;
        for earlier in (0..step).rev() {
            if self.sequences[earlier].id.is_some() && self.holds(step, earlier, row)? {
                return Ok(Some(earlier));
            }
            may_begin = self.steps.steps[earlier].is_optional;
            if !may_begin {
                break;
            }
        }
        let is_open = may_begin || self.sequences[step].id.is_some();
        Ok((is_open && self.holds(step, step, row)?).then_some(step))
    }

    fn holds(&mut self, step: usize, sequence: usize, row: usize) -> Result<bool> {
        let Matcher { columns, control, steps, .. } = *self;
        let around = Surroundings {
            columns,
            row,
            records: &self.sequences[sequence].records,
            defaults: &steps.defaults,
            control,
        };
        Ok(self.evaluators[step].0.value(&around)?.as_bool() == Some(true))
    }

    /// Makes the row the latest of the sequence at `step`, which begins if there is none.
    fn extend(&mut self, step: usize, row: usize) -> Result<()> {
        let Matcher { columns, control, steps, .. } = *self;
        let sequence = &mut self.sequences[step];
        let around =
            Surroundings { columns, row, records: &sequence.records, defaults: &steps.defaults, control };
        for (assignment, variable) in self.evaluators[step].1.iter_mut().zip(&mut self.spare.variables) {
            variable.truncate(0);
            variable.push(assignment.value(&around)?);
        }
        self.spare.row = Some(row);
        std::mem::swap(&mut self.spare, &mut sequence.records[step]);
        if sequence.id.is_none() {
            sequence.id = Some(self.next_id);
            self.next_id += 1;
        }
        if steps.steps[step].output == StepOutput::All {
            self.output.push(sequence, step);
        }
        Ok(())
    }

    /// Called as a sequence leaves a step, since only then is it known which of its rows there was the last.
    fn emit_last(&mut self, step: usize) {
        if self.steps.steps[step].output == StepOutput::Last {
            self.output.push(&self.sequences[step], step);
        }
    }

    fn end_sequence(&mut self, step: usize) {
        self.emit_last(step);
        self.sequences[step].id = None;
        self.sequences[step].records.iter_mut().for_each(|record| record.row = None);
    }

    fn restart(&mut self) {
        (0..self.sequences.len()).rev().for_each(|step| self.end_sequence(step));
        self.next_id = 0;
    }
}

struct Output {
    rows: Vec<u32>,
    ids: Vec<i64>,
    variables: Vec<ColumnBuilder>,
}

impl Output {
    fn push(&mut self, sequence: &Sequence, step: usize) {
        if let (Some(id), Record { row: Some(row), variables }) = (sequence.id, &sequence.records[step]) {
            self.rows.push(*row as u32);
            self.ids.push(id);
            self.variables
                .iter_mut()
                .zip(variables)
                .for_each(|(column, variable)| column.push(variable.last()));
        }
    }

    fn byte_size(&self) -> usize {
        self.rows.len() * (12 + 8 * self.variables.len())
            + self.variables.iter().map(ColumnBuilder::heap_bytes).sum::<usize>()
    }

    /// The input rows in order, and for each its variables and its match id.
    fn finish(mut self) -> (Vec<u32>, Batch) {
        let ids = Column::from_vec(Type::Long, self.ids, None);
        let columns = self.variables.into_iter().map(ColumnBuilder::finish).chain([ids]);
        let mut added = Batch::new(columns.collect(), self.rows.len());
        if !self.rows.is_sorted() {
            let mut order: Vec<u32> = (0..self.rows.len() as u32).collect();
            order.sort_by_key(|&index| self.rows[index as usize]);
            added = added.take(&order.into());
            self.rows.sort();
        }
        (self.rows, added)
    }
}
