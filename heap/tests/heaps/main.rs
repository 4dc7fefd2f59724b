//! The rules of growth and the reader's limits, on heaps that are built in memory.

mod damage;
mod growth;
mod writer;
