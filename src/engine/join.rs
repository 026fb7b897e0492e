//! `join` and `lookup`: one side is indexed, and the other streams past it and sets the rows' order.
//!
//! The right side is the indexed one, unless it is both large and larger than the left.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use polars_buffer::Buffer;

use super::{concatenate, evaluate, upstream};
use crate::error::Result;
use crate::keys::{ABSENT, Buckets, GroupIndex, Groups};
use crate::plan::{Expr, Join, JoinKind, Plan};
use crate::runtime::{BATCH_ROWS, Control};
use crate::source::{Comparison, Demand, Predicate, RuntimeFilter, Source, Test};
use crate::stream::{Emit, Stream, Task};
use crate::types::{Batch, Column, Native, Scalar, Type, pack_bits, set_rows};

/// An input, of which some batches may have been read to learn its size.
struct Side<'a> {
    plan: &'a Plan,
    keys: Vec<Expr>,
    wanted: Vec<bool>,
    read: Vec<Batch>,
    rows: usize,
    rest: Option<Stream<'a>>,
    /// For each key. They are set if this side is streamed, and rows that find no partner are of no use.
    filters: Vec<RuntimeFilter>,
}

impl<'a> Side<'a> {
    /// `side` is 0 for the left and 1 for the right. Only with `may_drop_rows` is it told the predicates.
    fn open(
        join: &'a Join,
        side: usize,
        demand: &Demand,
        may_drop_rows: bool,
        control: &'a Control,
    ) -> Result<Side<'a>> {
        let left_width = if join.kind.yields_left() { join.left.schema.len() } else { 0 };
        let (plan, yielded) = match side {
            0 => (&join.left, 0..left_width),
            _ => (&join.right, left_width..demand.columns.len()),
        };
        let own = |column: usize| yielded.contains(&column).then(|| column - yielded.start);
        let keys: Vec<Expr> = join.keys.iter().map(|(left, right)| [left, right][side].clone()).collect();
        let mut wanted = demand.columns[yielded.clone()].to_vec();
        wanted.resize(plan.schema.len(), false);
        let carried = demand.read().filter_map(|(column, paths)| Some((own(column)?, paths)));
        let mut upstream = upstream(&plan.schema, carried, &keys);
        if may_drop_rows && join.filterable_offset(side).is_some() {
            let on_side = |it: &Predicate| Some(Predicate { column: own(it.column)?, ..it.clone() });
            upstream.predicates = demand.predicates.iter().filter_map(on_side).collect();
        }
        let filters = Vec::from_iter(keys.iter().map(|_| RuntimeFilter::default()));
        let on_key = |(key, filter): (&Expr, &RuntimeFilter)| {
            Some(Predicate { column: key.as_column()?, path: [].into(), test: Test::Runtime(filter.clone()) })
        };
        upstream.predicates.extend(keys.iter().zip(&filters).filter_map(on_key));
        let rest = plan.scan(&upstream, control)?.map(move |batch| Ok(batch.keeping(&upstream.columns)));
        Ok(Side { plan, keys, wanted, read: Vec::new(), rows: 0, rest: Some(rest), filters })
    }

    fn read_more(&mut self, control: &Control) -> Result<()> {
        match self.rest.as_mut().map(|rest| rest.pull(control)).transpose()?.flatten() {
            Some(batches) => {
                self.rows += batches.iter().map(Batch::rows).sum::<usize>();
                self.read.extend(batches.iter().map(Batch::compact));
            }
            None => self.rest = None,
        }
        Ok(())
    }
}

pub fn open<'a>(join: &'a Join, demand: &Demand, control: &'a Control) -> Result<Stream<'a>> {
    // The sides' sizes decide which is indexed, and that decides the rows' order. So a source may drop rows only
    // where that cannot matter: in a semi or anti join, and on the left once the right is known to be small.
    let has_fixed_order = !(join.kind.yields_left() && join.kind.yields_right());
    let mut right = Side::open(join, 1, demand, has_fixed_order, control)?;
    while right.rest.is_some() && right.rows <= BATCH_ROWS {
        right.read_more(control)?;
    }
    let mut left = Side::open(join, 0, demand, has_fixed_order || right.rows <= BATCH_ROWS, control)?;
    let is_swapped = loop {
        let right_is_larger = right.rows > left.rows.max(BATCH_ROWS);
        match (right_is_larger, &left.rest, &right.rest) {
            (true, None, _) | (false, _, None) => break right_is_larger,
            (true, ..) => left.read_more(control)?,
            (false, ..) => right.read_more(control)?,
        }
    };
    let (streamed, indexed, kind) =
        if is_swapped { (right, left, join.kind.mirrored()) } else { (left, right, join.kind) };
    let Side { plan, keys, wanted, read, rest, filters, .. } = streamed;
    let prober = Prober { kind, is_swapped, nulls_match: join.nulls_match, plan, keys, wanted, control };
    let index = Arc::new(Index::new(indexed, prober, &filters)?);

    let probing = index.clone();
    let stream = Stream::chain([Stream::of_batches(read)].into_iter().chain(rest));
    let stream = stream.expand(move |batch, emit| probing.probe(batch, emit));
    if index.matched.is_none() {
        return Ok(stream);
    }
    // Running the probes here, not downstream, ensures that they are over before the leftovers are chosen.
    let probed = stream.batches(control).map(|batch| {
        batch.map(|batch| {
            let held_bytes = batch.byte_size();
            Task::ready(batch).holding(held_bytes)
        })
    });
    let leftovers =
        Stream::deferred(move || Ok(Stream::of_batches(index.leftovers().split(control.batch_rows))));
    Ok(Stream::chain([Stream::new(probed), leftovers]))
}

/// Tests that any value passes which equals one of the `keys`, so that a scan can skip extents.
fn tests_for(keys: &Column) -> Vec<Test> {
    // A term index would pass one of many strings by chance.
    if keys.len() <= if keys.ty() == Type::String { 16 } else { 256 } {
        return Vec::from_iter(Test::one_of(keys.iter().map(|key| Scalar::new(keys.ty(), key)).collect()));
    }
    let Some(longs) = keys.numbers::<i64>().filter(|_| keys.validity().is_none()) else { return Vec::new() };
    let ends = [
        (Comparison::GreaterOrEqual, longs.values().iter().min()),
        (Comparison::LessOrEqual, longs.values().iter().max()),
    ];
    let bound =
        |(comparison, end): (_, Option<&i64>)| Test::compare(comparison, &Scalar::of(end?.typed(keys.ty())));
    ends.into_iter().filter_map(bound).collect()
}

/// The streamed side. `kind` reads as if it were the left.
struct Prober<'a> {
    kind: JoinKind,
    is_swapped: bool,
    nulls_match: bool,
    plan: &'a Plan,
    keys: Vec<Expr>,
    wanted: Vec<bool>,
    control: &'a Control,
}

impl Prober<'_> {
    fn evaluate(&self, keys: &[Expr], batch: &Batch) -> Result<Vec<Column>> {
        keys.iter().map(|key| evaluate(key, batch, self.control)).collect()
    }

    /// Takes the rows that have a null key out of their groups.
    fn drop_nulls(&self, keys: &[Column], groups: &mut [u32]) {
        for present in keys.iter().filter(|_| !self.nulls_match).filter_map(Column::validity) {
            (!&present).true_idx_iter().for_each(|row| groups[row] = ABSENT);
        }
    }
}

struct Index<'a> {
    prober: Prober<'a>,
    /// The indexed rows, then a row of nulls if unmatched streamed rows are kept.
    rows: Batch,
    groups: Vec<u32>,
    lookup: GroupIndex,
    /// `None` when every row has a key of its own, so that its group is its number.
    buckets: Option<Buckets>,
    /// Per group, when the indexed side's matched or unmatched rows are wanted.
    matched: Option<Vec<AtomicBool>>,
}

impl<'a> Index<'a> {
    fn new(side: Side, prober: Prober<'a>, filters: &[RuntimeFilter]) -> Result<Index<'a>> {
        let rows = concatenate(&side.plan.schema, &side.read, prober.control)?;
        let keys = prober.evaluate(&side.keys, &rows)?;
        if !matches!(prober.kind, JoinKind::LeftOuter | JoinKind::FullOuter | JoinKind::LeftAnti) {
            filters.iter().zip(&keys).for_each(|(filter, keys)| _ = filter.set(tests_for(keys)));
        }
        let mut numbering = Groups::new(&Vec::from_iter(keys.iter().map(Column::ty)));
        let mut groups = numbering.assign(&keys, rows.rows());
        prober.drop_nulls(&keys, &mut groups);
        let count = numbering.len();
        let mut rows = rows.keeping(&side.wanted);
        if matches!(prober.kind, JoinKind::LeftOuter | JoinKind::FullOuter) {
            let padded = |(column, &wanted): (&Column, &bool)| match wanted {
                true => column.with_null_row(),
                false => Column::nulls(column.ty(), groups.len() + 1),
            };
            rows =
                Batch::new(rows.columns().iter().zip(&side.wanted).map(padded).collect(), groups.len() + 1);
        }
        let is_unique = count == groups.len() && !groups.contains(&ABSENT);
        let tracks_matches =
            !prober.kind.yields_left() || matches!(prober.kind, JoinKind::RightOuter | JoinKind::FullOuter);
        Ok(Index {
            prober,
            rows,
            lookup: numbering.into_index(),
            buckets: (!is_unique).then(|| Buckets::new(&groups, count)),
            matched: tracks_matches.then(|| (0..count).map(|_| AtomicBool::new(false)).collect()),
            groups,
        })
    }

    fn probe(&self, batch: Batch, emit: Emit) -> Result<()> {
        let prober = &self.prober;
        let keys = prober.evaluate(&prober.keys, &batch)?;
        let mut groups = self.lookup.find(&keys, batch.rows());
        prober.drop_nulls(&keys, &mut groups);
        if let Some(matched) = &self.matched {
            let flags = groups.iter().filter_map(|&group| matched.get(group as usize));
            flags.filter(|flag| !flag.load(Relaxed)).for_each(|flag| flag.store(true, Relaxed));
        }
        let batch = batch.keeping(&prober.wanted);
        let keeps_unmatched = matches!(prober.kind, JoinKind::LeftOuter | JoinKind::FullOuter);
        let null_row = self.groups.len() as u32;
        let found = |groups: &[u32]| pack_bits(groups, |group| group != ABSENT);
        match (prober.kind, &self.buckets) {
            (JoinKind::RightSemi | JoinKind::RightAnti, _) => Ok(()),
            (JoinKind::LeftSemi, _) => emit(batch.filter(&found(&groups))),
            (JoinKind::LeftAnti, _) => emit(batch.filter(&!&found(&groups))),
            (_, None) if keeps_unmatched => {
                groups.iter_mut().for_each(|group| *group = null_row.min(*group));
                emit(self.beside(batch, &groups.into()))
            }
            (_, None) => {
                let found = found(&groups);
                if found.unset_bits() > 0 {
                    groups = set_rows(&found).iter().map(|&row| groups[row as usize]).collect();
                }
                emit(self.beside(batch.filter(&found), &groups.into()))
            }
            (_, Some(buckets)) => {
                let unmatched: &[u32] = if keeps_unmatched { &[null_row] } else { &[] };
                let (mut streamed, mut indexed) = (Vec::new(), Vec::new());
                let rows = set_rows(&pack_bits(&groups, |group| keeps_unmatched || group != ABSENT));
                for (row, group) in rows.iter().map(|&row| (row, groups[row as usize])) {
                    let partners = if group == ABSENT { unmatched } else { buckets.rows(group as usize) };
                    for partners in partners.chunks(prober.control.batch_rows) {
                        streamed.extend(partners.iter().map(|_| row));
                        indexed.extend_from_slice(partners);
                        if indexed.len() >= prober.control.batch_rows {
                            let rows = batch.take(&std::mem::take(&mut streamed).into());
                            emit(self.beside(rows, &std::mem::take(&mut indexed).into()))?;
                        }
                    }
                }
                emit(self.beside(batch.take(&streamed.into()), &indexed.into()))
            }
        }
    }

    fn beside(&self, streamed: Batch, indexed_rows: &Buffer<u32>) -> Batch {
        let indexed = self.rows.take(indexed_rows);
        let (left, right) = if self.prober.is_swapped { (indexed, streamed) } else { (streamed, indexed) };
        Batch::new(left.into_columns().into_iter().chain(right.into_columns()).collect(), indexed_rows.len())
    }

    /// The indexed rows that are output for having found no partner, or in a semi join for having found one.
    fn leftovers(&self) -> Batch {
        let flags = self.matched.as_deref().unwrap_or_default();
        let is_matched = |group: u32| flags.get(group as usize).is_some_and(|flag| flag.load(Relaxed));
        let wanted =
            pack_bits(&self.groups, |group| is_matched(group) == (self.prober.kind == JoinKind::RightSemi));
        let rows = set_rows(&wanted);
        if !self.prober.kind.yields_left() {
            return self.rows.take(&rows);
        }
        let nulls = self.prober.plan.schema.types().map(|ty| Column::nulls(ty, rows.len()));
        self.beside(Batch::new(nulls.collect(), rows.len()), &rows)
    }
}
