use pgda_augment::FormSearch;
use pgda_data::Record;
use pgda_graph::Graph;
use pgda_sexpr::{Name, Role};

use crate::World;

#[test]
fn answers_lead_to_the_forms_of_the_fixture() {
    let world = World::isles();
    let search = FormSearch::new(&world.graph, &world.schema, &[], None).unwrap();
    let relations = |form: &pgda_sexpr::Expr| {
        form.names(Role::Relation)
            .into_iter()
            .map(|name| name.local().to_owned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    let (mut found, mut same) = (0, 0);
    for record in &world.records {
        let iris: Vec<_> = record
            .entities
            .keys()
            .map(|id| world.graph.resolve_name(Role::Entity, &Name::from_id(id)).unwrap())
            .collect();
        let Some(form) = search.form_for(record, &iris.iter().map(String::as_str).collect::<Vec<_>>()).unwrap() else {
            continue;
        };
        assert_eq!(record.answers, Some(world.graph.ids(&world.graph.evaluate(&form).unwrap()).unwrap()));
        (found, same) =
            (found + 1, same + usize::from(relations(&form) == relations(&record.form().unwrap().unwrap())));
    }
    assert!(found >= 70 && same * 10 >= found * 8, "{found} found, {same} with the right relations");

    let wrong = Record { answers: Some(vec!["nobody".into()]), ..Record::new("1", "Who commands the Teacup?") };
    assert_eq!(search.form_for(&wrong, &["https://example.org/isles/teacup"]).unwrap(), None);
}
