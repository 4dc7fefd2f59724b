//! Calls what the test framework would: set-ups, fixtures, and each test with each row of its data.

use super::calls::{Arguments, Callee};
use super::{Frame, MAX_TURNS, Value, Walk};
use crate::outline::{Function, Purpose};

impl<'a> Walk<'a> {
    pub(super) fn run_script(&mut self) {
        for (unit, own) in self.units.iter().enumerate().rev() {
            self.within(Frame { unit, ..Frame::default() }, |walk| walk.block(&own.top));
        }
        let own: Vec<Callee> = self.functions().filter(|callee| callee.unit == 0).collect();
        let has_tests = own.iter().any(|callee| callee.function.purpose == Purpose::Test);
        let wanted = if has_tests { Purpose::Test } else { Purpose::Main };
        for &test in own.iter().filter(|callee| callee.function.purpose == wanted) {
            if !self.reached.contains(&test) {
                for this in self.instances(test) {
                    self.set_up(this);
                    self.enter_with_each_row(test, this);
                }
            }
        }
        // A script that is started in a way that is not understood.
        if !self.uses.iter().any(|own| own.deed.is_action()) {
            for callee in own {
                if !self.reached.contains(&callee) {
                    self.enter(callee, None, Vec::new());
                }
            }
        }
    }

    /// One for each row that the test's class is made with.
    fn instances(&mut self, test: Callee<'a>) -> Vec<Option<usize>> {
        let Some(class) = test.function.class.as_deref() else { return vec![None] };
        let constructor = self.functions().find(|callee| {
            callee.function.purpose == Purpose::Constructor
                && callee.function.class == test.function.class
        });
        let rows = constructor.map_or_else(|| vec![Vec::new()], |own| self.rows(own, None));
        let make = |row| {
            let object = self.new_object(class);
            self.construct(object, row);
            Some(object)
        };
        rows.into_iter().map(make).collect()
    }

    fn set_up(&mut self, this: Option<usize>) {
        let lineage = this.map_or_else(Vec::new, |this| self.lineage(self.objects[this].class));
        self.is_in_set_up = true;
        for class in [None].into_iter().chain(lineage.into_iter().rev().map(Some)) {
            for callee in self.functions() {
                if callee.function.purpose == Purpose::SetUp
                    && callee.function.class.as_deref() == class
                {
                    self.enter(callee, this.filter(|_| class.is_some()), Vec::new());
                }
            }
        }
        self.is_in_set_up = false;
    }

    pub(super) fn fixture(&mut self, name: &str, asking: &Function) -> Option<Value> {
        let is_wanted = |callee: &Callee| {
            callee.function.name == name
                && matches!(callee.function.purpose, Purpose::Fixture | Purpose::SetUp)
        };
        let fixture =
            self.functions().find(is_wanted).filter(|_| asking.purpose != Purpose::Helper)?;
        let was_in_set_up = std::mem::replace(&mut self.is_in_set_up, true);
        let value = self.enter_with_each_row(
            fixture,
            self.frame.this.filter(|_| fixture.function.class.is_some()),
        );
        self.is_in_set_up = was_in_set_up;
        Some(value)
    }

    /// Gives the first row's result.
    fn enter_with_each_row(&mut self, callee: Callee<'a>, this: Option<usize>) -> Value {
        let rows = self.rows(callee, this);
        let results: Vec<Value> =
            rows.into_iter().map(|row| self.enter(callee, this, row)).collect();
        results.into_iter().next().unwrap_or_default()
    }

    /// At least one. Several tables are gone through side by side, which reaches each value.
    fn rows(&mut self, callee: Callee<'a>, this: Option<usize>) -> Vec<Arguments> {
        let mut all = vec![Arguments::new()];
        for (names, table) in &callee.function.rows {
            let class = callee.function.class.as_deref();
            let this = this.or_else(|| self.statics_of(class?));
            let mut rows = Vec::new();
            self.within(Frame { unit: callee.unit, this, ..Frame::default() }, |walk| {
                rows = walk.value(table).items;
                Value::default()
            });
            all.resize(all.len().max(rows.len().min(MAX_TURNS)), all[0].clone());
            for (arguments, (_, row)) in all.iter_mut().zip(rows.iter().cycle()) {
                let has_cells = row.items.first().is_some_and(|(key, _)| key.is_none());
                let cell =
                    |at: usize| if has_cells { row.item(&at.to_string()) } else { Some(row) };
                let cells = (0..).map_while(cell).cloned();
                arguments.extend(names.iter().cloned().map(Some).zip(cells));
            }
        }
        all
    }
}
