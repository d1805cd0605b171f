//! What the linker and the guide ask of `pgda-graph`, on the graph in `PGDA_GRAPH` or else on the fixture.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use pgda_graph::Direction::{Backward, Forward};
use pgda_graph::{Graph, LabelIndex, Sample, Schema, Store, Walker, normalize};

/// Times `ask` on each input in turn, so that no one input stays in the cache.
fn cycling<I, O>(criterion: &mut Criterion, name: &str, inputs: &[I], ask: impl Fn(&I) -> O) {
    let mut inputs = inputs.iter().cycle();
    criterion.bench_function(name, |bencher| bencher.iter(|| black_box(inputs.next().map(&ask))));
}

fn graph(criterion: &mut Criterion) {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/world.ttl");
    let store = Store::open(std::env::var("PGDA_GRAPH").unwrap_or(fixture.into())).unwrap();
    let schema = Schema::of(&store, &|_, _| ()).unwrap();
    let index = LabelIndex::build(&store, &schema, &|_, _| ()).unwrap();
    let labelled = store.triples(&store.conventions().label_relations[0], Sample::new(10_000, 1)).unwrap();
    let (entities, names): (Vec<_>, Vec<_>) =
        labelled.into_iter().map(|(entity, label)| (entity, normalize(label.as_str()))).unzip();
    let absent: Vec<_> = names.iter().map(|name| format!("{name} of")).collect();
    let kinds: Vec<_> = entities.iter().map(|entity| schema.kinds_of(&store, entity).unwrap()).collect();

    cycling(criterion, "labels/exact", &names, |name| index.exact(name, 10).unwrap());
    cycling(criterion, "labels/absent", &absent, |name| index.exact(name, 10).unwrap());
    cycling(criterion, "labels/one edit", &names, |name| index.near(name, 1, 10).unwrap());
    cycling(criterion, "labels/two edits", &names, |name| index.near(name, 2, 10).unwrap());
    cycling(criterion, "labels/words", &names, |name| {
        index.with_words(&name.split(' ').collect::<Vec<_>>(), 10).unwrap()
    });
    cycling(criterion, "schema/kinds of", &entities, |entity| schema.kinds_of(&store, entity).unwrap());
    cycling(criterion, "schema/hops", &kinds, |kinds| schema.hops(kinds).len());
    let walker = Walker::new(&store, &schema);
    cycling(criterion, "walker/ten paths", &entities, |start| {
        walker.walks(start, &[Forward, Backward], Sample::new(10, 1)).unwrap()
    });
}

criterion_group!(benches, graph);
criterion_main!(benches);
