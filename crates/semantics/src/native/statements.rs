//! Statements as Cranelift instructions.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, JumpTableData, MemFlagsData};
use cranelift_frontend::{FunctionBuilder, Variable};
use rustc_hash::FxHashMap;

use crate::code::{Block, Field, Statement, Temp};
use crate::value::{Kind, Value};

/// Longer states are copied in a loop.
const UNROLLED_WORDS: usize = 24;

pub struct Translator<'a, 'f> {
    pub builder: &'a mut FunctionBuilder<'f>,
    words: usize,
    source: ir::Value,
    /// The record being written, between `Begin` and `Emit`.
    record: Option<ir::Value>,
    free: Variable,
    pub status: Variable,
    /// One value for all zeros of the status, so that most joins need no parameter for it.
    fine: ir::Value,
    pub temps: FxHashMap<u32, ir::Value>,
    pub tables: Vec<Box<[i32]>>,
    give_up: ir::Block,
}

/// Builds the whole function, and gives the tables that it reads.
pub fn translate(builder: &mut FunctionBuilder, routines: &[Block], words: usize) -> Vec<Box<[i32]>> {
    let [entry, done, give_up] = [(); 3].map(|_| builder.create_block());
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let &[source, first_free, first, past, timeout] = builder.block_params(entry) else { unreachable!("it has five") };
    let (free, status, fine) = (builder.declare_var(I64), builder.declare_var(I32), builder.ins().iconst(I32, 0));
    builder.def_var(free, first_free);
    let temps = FxHashMap::from_iter([(Temp::TIMEOUT.0, timeout)]);
    let mut translator =
        Translator { builder, words, source, record: None, free, status, fine, temps, tables: Vec::new(), give_up };

    let starts: Vec<ir::Block> = routines.iter().map(|_| translator.builder.create_block()).collect();
    translator.jump_table(first, &starts, done);
    for (index, routine) in routines.iter().enumerate() {
        translator.enter(starts[index]);
        translator.builder.def_var(status, fine);
        translator.block(routine);
        let is_last = translator.compare(IntCC::UnsignedLessThanOrEqual, past, index as i64 + 1);
        translator.builder.ins().brif(is_last, done, &[], starts.get(index + 1).copied().unwrap_or(done), &[]);
    }
    translator.enter(done);
    let end = translator.builder.use_var(free);
    translator.builder.ins().return_(&[end]);
    translator.enter(give_up);
    let null = translator.builder.ins().iconst(I64, 0);
    translator.builder.ins().return_(&[null]);
    translator.tables
}

impl Translator<'_, '_> {
    /// Goes on in a block to which every jump has been made.
    pub fn enter(&mut self, block: ir::Block) {
        self.builder.seal_block(block);
        self.builder.switch_to_block(block);
    }

    /// A constant of the same type as `like`.
    pub fn like(&mut self, like: ir::Value, constant: i64) -> ir::Value {
        let ty = self.builder.func.dfg.value_type(like);
        self.builder.ins().iconst(ty, if ty == I64 { constant } else { constant & ((1 << ty.bits()) - 1) })
    }

    pub fn compare(&mut self, condition: IntCC, value: ir::Value, constant: i64) -> ir::Value {
        let constant = self.like(value, constant);
        self.builder.ins().icmp(condition, value, constant)
    }

    pub fn add(&mut self, value: ir::Value, constant: i64) -> ir::Value {
        if constant == 0 {
            return value;
        }
        let constant = self.like(value, constant);
        self.builder.ins().iadd(value, constant)
    }

    pub fn mask(&mut self, value: ir::Value, mask: u64) -> ir::Value {
        let mask = self.like(value, mask as i64);
        self.builder.ins().band(value, mask)
    }

    pub fn scale(&mut self, value: ir::Value, factor: u32) -> ir::Value {
        let factor = self.like(value, factor.into());
        self.builder.ins().imul(value, factor)
    }

    pub fn jump_table(&mut self, index: ir::Value, targets: &[ir::Block], default: ir::Block) {
        let dfg = &mut self.builder.func.dfg;
        let targets: Vec<_> = targets.iter().map(|&target| dfg.block_call(target, &[])).collect();
        let table = JumpTableData::new(dfg.block_call(default, &[]), &targets);
        let table = self.builder.create_jump_table(table);
        self.builder.ins().br_table(index, table);
    }

    pub fn load(&mut self, base: ir::Value, word: u32) -> ir::Value {
        // Nothing writes the source, so its words can be read once.
        let flags = if base == self.source { MemFlagsData::trusted().with_readonly() } else { MemFlagsData::trusted() };
        self.builder.ins().load(I64, flags, base, word as i32 * 8)
    }

    fn store(&mut self, value: ir::Value, base: ir::Value, word: u32) {
        self.builder.ins().store(MemFlagsData::trusted(), value, base, word as i32 * 8);
    }

    pub fn state(&self) -> ir::Value {
        self.record.unwrap_or(self.source)
    }

    /// The base and word of an element, and its shift, of which only the low six bits count.
    pub fn locate(&mut self, field: Field, index: &Value) -> (ir::Value, u32, ir::Value) {
        if let Some(index) = index.constant() {
            let (word, shift) = field.position(index);
            return (self.state(), word, self.builder.ins().iconst(I32, i64::from(shift)));
        }
        let (first, last) = (field.position(index.range.min).0, field.position(index.range.max).0);
        let index = self.value(index);
        let offset = self.scale(index, field.width);
        let bit = self.add(offset, field.bit.into());
        if first == last {
            return (self.state(), first, bit);
        }
        let (three, state) = (self.like(bit, 3), self.state());
        let byte = self.builder.ins().ushr(bit, three);
        let byte = self.mask(byte, !7);
        let byte = self.builder.ins().uextend(I64, byte);
        (self.builder.ins().iadd(state, byte), 0, bit)
    }

    fn block(&mut self, block: &Block) {
        block.0.iter().for_each(|statement| self.statement(statement));
    }

    /// Translates the arms of a branch. Each either finishes the open record or leaves it as it was.
    fn arms<'b>(&mut self, arms: impl Iterator<Item = (ir::Block, &'b Block)>, join: ir::Block) {
        let record = self.record;
        let mut after = record;
        for (start, arm) in arms.filter(|&(start, _)| start != join) {
            self.record = record;
            self.enter(start);
            self.block(arm);
            self.builder.ins().jump(join, &[]);
            after = self.record;
        }
        self.record = after;
        self.enter(join);
    }

    fn start_of(&mut self, arm: &Block, join: ir::Block) -> ir::Block {
        if arm.0.is_empty() { join } else { self.builder.create_block() }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Begin => self.begin(),
            Statement::Emit(site) => {
                let (free, status) = (self.builder.use_var(self.free), self.builder.use_var(self.status));
                let status = self.builder.ins().uextend(I64, status);
                let half = self.like(status, 32);
                let status = self.builder.ins().ishl(status, half);
                let tag = self.add(status, site.0.into());
                self.store(tag, free, self.words as u32);
                let free = self.add(free, (self.words as i64 + 1) * 8);
                self.builder.def_var(self.free, free);
                self.builder.def_var(self.status, self.fine);
                self.record = None;
            }
            Statement::Let(temp, value) => {
                let value = self.value(value);
                self.temps.insert(temp.0, value);
            }
            Statement::Store(field, index, value) => {
                let (base, word, shift) = self.locate(*field, index);
                let (value, old) = (self.value(value), self.load(base, word));
                let raw = self.add(value, -i64::from(field.bias));
                let raw = self.mask(raw, field.mask().into());
                let (raw, mask) = (self.builder.ins().uextend(I64, raw), self.like(old, field.mask().into()));
                let (raw, mask) = (self.builder.ins().ishl(raw, shift), self.builder.ins().ishl(mask, shift));
                let keep = self.builder.ins().bnot(mask);
                let kept = self.builder.ins().band(old, keep);
                let new = self.builder.ins().bor(kept, raw);
                self.store(new, base, word);
            }
            Statement::Patch { word, keep, bits } => {
                let old = self.load(self.state(), *word);
                let (kept, bits) = (self.mask(old, *keep), self.like(old, *bits as i64));
                let new = self.builder.ins().bor(kept, bits);
                self.store(new, self.state(), *word);
            }
            Statement::If(test, yes, no) => {
                let join = self.builder.create_block();
                let starts = [yes, no].map(|arm| self.start_of(arm, join));
                self.branch(test, starts[0], starts[1]);
                if matches!(test.kind, Kind::Faulted) {
                    // Outside a record only faults are raised, and the first arm reports them.
                    self.builder.set_cold_block(starts[0]);
                    self.arms(starts.into_iter().zip([yes, no]), join);
                    self.builder.def_var(self.status, self.fine);
                } else {
                    self.arms(starts.into_iter().zip([yes, no]), join);
                }
            }
            Statement::Switch(index, arms) => {
                let (index, join) = (self.value(index), self.builder.create_block());
                let starts: Vec<_> = arms.iter().map(|arm| self.start_of(arm, join)).collect();
                self.jump_table(index, &starts, join);
                self.arms(starts.into_iter().zip(arms), join);
            }
            Statement::Repeat(temp, count, body) => {
                let count = self.value(count);
                self.count_up(count, |this, position, _| {
                    this.temps.insert(temp.0, position);
                    this.block(body);
                });
            }
            Statement::Outgrow(_) | Statement::Choose(..) | Statement::Print(..) => {
                let (always, unreached) = (self.builder.ins().iconst(I32, 1), self.builder.create_block());
                self.builder.ins().brif(always, self.give_up, &[], unreached, &[]);
                self.enter(unreached);
                if let Statement::Choose(temp, _) = statement {
                    self.temps.insert(temp.0, always);
                }
            }
        }
    }

    /// A loop from 0 up to `count`. The body may jump to the block that it is given. Gives the last position.
    pub fn count_up(&mut self, count: ir::Value, body: impl FnOnce(&mut Self, ir::Value, ir::Block)) -> ir::Value {
        let [head, inside, exit] = [(); 3].map(|_| self.builder.create_block());
        let (position, zero) = (self.builder.append_block_param(head, I32), self.like(count, 0));
        self.builder.ins().jump(head, &[zero.into()]);
        self.builder.switch_to_block(head);
        let goes_on = self.builder.ins().icmp(IntCC::SignedLessThan, position, count);
        self.builder.ins().brif(goes_on, inside, &[], exit, &[]);
        self.enter(inside);
        body(self, position, exit);
        let next = self.add(position, 1);
        self.builder.ins().jump(head, &[next.into()]);
        self.builder.seal_block(head);
        self.enter(exit);
        position
    }

    fn begin(&mut self) {
        let (source, record) = (self.source, self.builder.use_var(self.free));
        self.record = Some(record);
        if self.words <= UNROLLED_WORDS {
            for word in 0..self.words as u32 {
                let value = self.load(source, word);
                self.store(value, record, word);
            }
            return;
        }
        let count = self.builder.ins().iconst(I32, self.words as i64);
        self.count_up(count, |this, word, _| {
            let word = this.builder.ins().uextend(I64, word);
            let offset = this.scale(word, 8);
            let [from, to] = [source, record].map(|base| this.builder.ins().iadd(base, offset));
            let value = this.load(from, 0);
            this.store(value, to, 0);
        });
    }
}
