//! Calls what the test framework would: set-ups, fixtures, and each test with each row of its data.

use super::calls::{Arguments, Callee};
use super::{Frame, MAX_TURNS, Value, Walk};
use crate::outline::{Function, Node, Purpose};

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

    fn fixture_named(&self, name: &str, asking: &Function) -> Option<Callee<'a>> {
        let is_wanted = |callee: &Callee| {
            callee.function.name == name
                && matches!(callee.function.purpose, Purpose::Fixture | Purpose::SetUp)
        };
        self.functions().find(is_wanted).filter(|_| asking.purpose != Purpose::Helper)
    }

    pub(super) fn fixture(&mut self, name: &str, asking: &Function) -> Option<Value> {
        let fixture = self.fixture_named(name, asking)?;
        self.results_of(fixture, self.frame.this).into_iter().next()
    }

    fn results_of(&mut self, fixture: Callee<'a>, this: Option<usize>) -> Vec<Value> {
        let was_in_set_up = std::mem::replace(&mut self.is_in_set_up, true);
        let this = this.filter(|_| fixture.function.class.is_some());
        let results = self.enter_with_each_row(fixture, this);
        self.is_in_set_up = was_in_set_up;
        results
    }

    fn enter_with_each_row(&mut self, callee: Callee<'a>, this: Option<usize>) -> Vec<Value> {
        self.rows(callee, this).into_iter().map(|row| self.enter(callee, this, row)).collect()
    }

    /// At least one. Several tables are gone through side by side, which reaches each value.
    fn rows(&mut self, callee: Callee<'a>, this: Option<usize>) -> Vec<Arguments> {
        let tables =
            [self.own_tables(callee, this), self.tables_of_fixtures(callee, this)].concat();
        let height = tables.iter().map(Vec::len).max().unwrap_or(0).clamp(1, MAX_TURNS);
        let row = |at: usize| {
            let filled = tables.iter().filter(|table| !table.is_empty());
            filled.flat_map(|table| table[at % table.len()].clone()).collect()
        };
        (0..height).map(row).collect()
    }

    fn own_tables(&mut self, callee: Callee<'a>, this: Option<usize>) -> Vec<Vec<Arguments>> {
        let table = |(names, table): &'a (Vec<String>, Node)| {
            let class = callee.function.class.as_deref();
            let this = this.or_else(|| self.statics_of(class?));
            let mut rows = Vec::new();
            self.within(Frame { unit: callee.unit, this, ..Frame::default() }, |walk| {
                rows = walk.value(table).items;
                Value::default()
            });
            let arguments = |(_, mut row): (_, Value)| {
                if matches!(callee.function.purpose, Purpose::Fixture | Purpose::SetUp) {
                    row = Value::of_items(vec![(Some("param".into()), row)]);
                }
                let has_cells = row.items.first().is_some_and(|(key, _)| key.is_none());
                let cell =
                    |at: usize| if has_cells { row.item(&at.to_string()) } else { Some(&row) };
                names.iter().cloned().map(Some).zip((0..).map_while(cell).cloned()).collect()
            };
            rows.into_iter().take(MAX_TURNS).map(arguments).collect()
        };
        callee.function.rows.iter().map(table).collect()
    }

    /// A test runs once for each result of a fixture that has `params`.
    fn tables_of_fixtures(&mut self, test: Callee<'a>, this: Option<usize>) -> Vec<Vec<Arguments>> {
        let table = |(name, _): &(String, _)| {
            let fixture = self.fixture_named(name, test.function);
            let fixture = fixture.filter(|own| !own.function.rows.is_empty())?;
            let results = self.results_of(fixture, this).into_iter();
            Some(results.map(|result| vec![(Some(name.clone()), result)]).collect())
        };
        let is_test = test.function.purpose == Purpose::Test;
        test.function.parameters.iter().filter(|_| is_test).filter_map(table).collect()
    }
}
