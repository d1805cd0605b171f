use pgda_data::read_records;

use crate::{World, fixture};

#[test]
fn every_fixture_record_has_the_graphs_answers_and_labels() {
    let world = World::isles();
    let test = read_records(fixture("test.jsonl")).unwrap();
    assert_eq!((world.graph.len(), world.records.len(), test.len()), (221, 90, 25));
    world.records.iter().chain(&test).for_each(|record| world.assert_sound(record));
    for record in &test {
        assert!(world.records.iter().all(|seen| seen.question != record.question && seen.sexpr != record.sexpr));
    }
}
