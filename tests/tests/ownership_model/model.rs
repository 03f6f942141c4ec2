//! The ownership rules read literally: follow every path, and let every pointer hold a reference.

use crate::program::{Kind, Op, Program, Value};
use crate::{Event, World};
use std::collections::{BTreeMap, BTreeSet};

type Set = BTreeSet<Value>;
/// A block, and a position in it.
type Point = (usize, usize);

pub struct Model<'a> {
    program: &'a Program,
    kept_ops: BTreeSet<Point>,
    kept_values: Set,
}

fn ends(op: &Op) -> bool {
    matches!(op.kind, Kind::Release | Kind::Consume | Kind::ConsumePure)
}

impl<'a> Model<'a> {
    /// O27: applies each rule until none adds anything.
    pub fn new(program: &'a Program) -> Self {
        let mut model = Self { program, kept_ops: BTreeSet::new(), kept_values: Set::new() };
        let mut real = Set::new();
        loop {
            let before = (model.kept_ops.len(), model.kept_values.len(), real.len());
            for (point, op) in model.all_ops() {
                let has_real_operand = op.args.iter().any(|arg| real.contains(arg));
                if matches!(op.kind, Kind::Create | Kind::Consume | Kind::Read | Kind::Peek)
                    || op.results.iter().any(|result| model.kept_values.contains(result))
                    || (ends(op) && has_real_operand)
                {
                    model.kept_ops.insert(point);
                    model.kept_values.extend(&op.args);
                }
                if model.kept_ops.contains(&point) || has_real_operand {
                    real.extend(&op.results);
                }
            }
            for (arg, param) in
                (0..program.blocks.len()).flat_map(|block| model.all_forwards(block)).collect::<Vec<_>>()
            {
                model.kept_values.extend(model.kept_values.contains(&param).then_some(arg));
                real.extend(real.contains(&arg).then_some(param));
            }
            real.extend(&model.kept_values);
            model.kept_values.extend(real.iter().filter(|&&value| program.is_owner[value]));
            if before == (model.kept_ops.len(), model.kept_values.len(), real.len()) {
                return model;
            }
        }
    }

    fn all_ops(&self) -> impl Iterator<Item = (Point, &'a Op)> + use<'a> {
        let blocks = self.program.blocks.iter().enumerate();
        blocks
            .flat_map(|(index, block)| block.ops.iter().enumerate().map(move |(position, op)| ((index, position), op)))
    }

    fn all_forwards(&self, block: usize) -> Vec<(Value, Value)> {
        let block = &self.program.blocks[block];
        let params = block.targets.first().map_or(&[][..], |&target| &self.program.blocks[target].params);
        block.branch_args.iter().copied().zip(params.iter().copied()).collect()
    }

    fn ops(&self) -> impl Iterator<Item = (Point, &'a Op)> {
        self.all_ops().filter(|(point, _)| self.kept_ops.contains(point))
    }

    fn forwards(&self, block: usize) -> Vec<(Value, Value)> {
        self.all_forwards(block).into_iter().filter(|(_, param)| self.kept_values.contains(param)).collect()
    }

    /// Every pair of a block and a set that some path brings there, where `step` takes a set through a block.
    fn paths(&self, mut step: impl FnMut(usize, Set) -> Set) -> BTreeSet<(usize, Set)> {
        let (mut seen, mut work) = (BTreeSet::new(), vec![(0, Set::new())]);
        while let Some((block, set)) = work.pop() {
            if seen.insert((block, set.clone())) {
                let after = step(block, set);
                work.extend(self.program.blocks[block].targets.iter().map(|&target| (target, after.clone())));
            }
        }
        seen
    }

    /// Whether a path uses a handle that it has ended: as written, or else by forwarding an owner.
    fn misuses(&self, as_written: bool) -> bool {
        let mut found = false;
        self.paths(|block, mut ended| {
            ended.retain(|value| !self.program.blocks[block].params.contains(value));
            for (_, op) in
                self.all_ops().filter(|(point, _)| point.0 == block && (as_written || self.kept_ops.contains(point)))
            {
                found |= op.args.iter().any(|arg| ended.contains(arg));
                ended.extend(op.args.iter().filter(|_| as_written && ends(op)));
                ended.retain(|value| !op.results.contains(value));
            }
            for (arg, _) in if as_written { self.all_forwards(block) } else { self.forwards(block) } {
                found |= ended.contains(&arg);
                ended.extend((!as_written && self.program.is_owner[arg]).then_some(arg));
            }
            ended
        });
        found
    }

    /// The codes of which the checker must report one; none if it must accept.
    pub fn verdict(&self) -> &'static [&'static str] {
        if self.misuses(true) {
            return &["DOMINANCE/002"];
        }
        if self.misuses(false) {
            return &["DOMINANCE/012"];
        }
        let mut leaks = false;
        let is_owner = |value: &&Value| self.program.is_owner[**value] && self.kept_values.contains(value);
        let arrivals = self.paths(|block, mut held| {
            held.extend(self.program.blocks[block].params.iter().filter(is_owner));
            for (_, op) in self.ops().filter(|(point, _)| point.0 == block) {
                held.retain(|value| !ends(op) || *value != op.args[0]);
                held.extend(op.results.iter().filter(is_owner));
            }
            self.forwards(block).iter().for_each(|(arg, _)| _ = held.remove(arg));
            leaks |= self.program.blocks[block].targets.is_empty() && !held.is_empty();
            held
        });
        match (arrivals.len() > self.program.blocks.len(), leaks) {
            (true, _) => &["DOMINANCE/014", "DOMINANCE/015"],
            (false, true) => &["DOMINANCE/014"],
            (false, false) => &[],
        }
    }

    /// Whether a path from `from` uses `value` before defining it anew.
    fn is_live(&self, value: Value, from: Point) -> bool {
        let (mut seen, mut work) = (BTreeSet::new(), vec![from]);
        while let Some((block, start)) = work.pop() {
            let mut ahead = self.ops().filter(|(point, _)| point.0 == block && point.1 >= start);
            match ahead.find(|(_, op)| op.args.contains(&value) || op.results.contains(&value)) {
                Some((_, op)) if op.args.contains(&value) => return true,
                Some(_) => {}
                None if self.forwards(block).iter().any(|forward| forward.0 == value) => return true,
                None => {
                    let targets = self.program.blocks[block].targets.iter();
                    work.extend(
                        targets
                            .filter(|&&next| !self.program.blocks[next].params.contains(&value) && seen.insert(next))
                            .map(|&next| (next, 0)),
                    );
                }
            }
        }
        false
    }

    /// O24: the pointers whose releases keep nothing alive.
    fn weightless(&self) -> Set {
        let mut weightless = Set::new();
        for (borrow, op) in self.ops().filter(|(_, op)| op.kind == Kind::Borrow) {
            let mut family = Set::from([op.results[0]]);
            for (_, copy) in self.ops().filter(|(_, copy)| copy.kind == Kind::Duplicate) {
                family.extend(family.contains(&copy.args[0]).then_some(copy.results[0]));
            }
            let forwarding = |values: &Set| {
                let blocks = (0..self.program.blocks.len())
                    .filter(|&block| self.forwards(block).iter().any(|forward| values.contains(&forward.0)));
                blocks.map(|block| (block, usize::MAX)).collect::<Vec<Point>>()
            };
            let mut owner_ends = forwarding(&Set::from([op.args[0]]));
            owner_ends
                .extend(self.ops().filter(|(_, other)| ends(other) && other.args == op.args).map(|(point, _)| point));
            let mut uses = self
                .ops()
                .filter(|(_, user)| user.kind != Kind::Release && user.args.iter().any(|arg| family.contains(arg)));
            let is_harmless = |(point, user): (Point, &Op)| {
                user.kind != Kind::Select
                    && point.0 == borrow.0
                    && owner_ends.iter().all(|end| end.0 != point.0 || end.1 > point.1)
            };
            if forwarding(&family).is_empty()
                && owner_ends.iter().all(|end| end.0 == owner_ends[0].0)
                && uses.all(is_harmless)
            {
                weightless.extend(&family);
            }
        }
        weightless
    }

    /// Runs the program in `world`.
    pub fn run(&self, world: &mut World) {
        let mut run =
            Run { model: self, weightless: self.weightless(), handles: BTreeMap::new(), alive: BTreeSet::new(), world };
        let mut block = Some(0);
        while let Some(current) = block {
            block = run.block(current);
        }
        run.handles.clear();
        run.finalize();
    }
}

struct Run<'a> {
    model: &'a Model<'a>,
    weightless: Set,
    /// The object of each unended handle; None for null.
    handles: BTreeMap<Value, Option<usize>>,
    alive: BTreeSet<usize>,
    world: &'a mut World,
}

impl Run<'_> {
    /// The next block; None after a return or a failure.
    fn block(&mut self, block: usize) -> Option<usize> {
        let model = self.model;
        self.retire((block, 0));
        for (position, op) in model.program.blocks[block].ops.iter().enumerate() {
            let coin = self.world.tick()?;
            if model.kept_ops.contains(&(block, position)) {
                self.op(op, coin);
                self.retire((block, position + 1));
                if op.kind == Kind::Peek {
                    self.world.tick()?;
                }
            }
        }
        let (coin, targets) = (self.world.tick()?, &model.program.blocks[block].targets);
        let passed: Vec<_> =
            model.forwards(block).into_iter().map(|(arg, param)| (arg, param, self.handles[&arg])).collect();
        self.handles.retain(|value, _| !model.program.is_owner[*value] || passed.iter().all(|pass| pass.0 != *value));
        self.handles.extend(passed.into_iter().map(|(_, param, object)| (param, object)));
        if coin { targets.first() } else { targets.last() }.copied()
    }

    fn op(&mut self, op: &Op, coin: bool) {
        let object = match op.kind {
            Kind::Create | Kind::CreatePure => Some(self.world.create()),
            Kind::Null => None,
            Kind::Select if !coin => self.handles[&op.args[1]],
            _ => self.handles[&op.args[0]],
        };
        if matches!(op.kind, Kind::Create | Kind::CreatePure) {
            self.alive.extend(object);
        }
        if matches!(op.kind, Kind::Read | Kind::Peek | Kind::Consume | Kind::ConsumePure) {
            self.world.events.push(Event::Saw(object));
        }
        self.handles.retain(|value, _| !ends(op) || *value != op.args[0]);
        self.handles.extend(op.results.iter().map(|&result| (result, object)));
    }

    fn retire(&mut self, at: Point) {
        self.handles.retain(|&value, _| self.model.program.is_owner[value] || self.model.is_live(value, at));
        self.finalize();
    }

    fn finalize(&mut self) {
        let is_held = |object: usize| {
            self.handles.iter().any(|(value, named)| *named == Some(object) && !self.weightless.contains(value))
        };
        let dead: Vec<usize> = self.alive.iter().copied().filter(|&object| !is_held(object)).collect();
        for object in dead {
            self.alive.remove(&object);
            self.world.events.push(Event::Finalized(object));
        }
    }
}
