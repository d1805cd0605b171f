//! What every augmenter starts from.

use pgda_data::Record;
use pgda_graph::{Graph, Hop, Sample, Schema, Term, unless_form_fails};
use pgda_sexpr::{Expr, Name, Role};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::conventions::Conventions;
use crate::gates::Sieve;
use crate::job::Example;
use crate::phrasebook::Phrasebook;
use crate::training::{Known, entities};
use crate::wording::Style;
use crate::{Augmenter, Error, Judge, Progress, Settings, Writer};

/// Nobody asks a question for more answers than this, and they would swell the records.
pub(crate) const MAX_ANSWERS: usize = 200;
/// How many entities with the same label are tried in the place of one.
const NAMESAKES: Sample = Sample::new(16, 0);

/// What an augmenter works on and with.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// The graph.
    pub graph: &'a dyn Graph,
    /// Its summary.
    pub schema: &'a Schema,
    /// The training records. Those with a `source` that names an augmenter are not learned from:
    /// pass an earlier augmenter's records here too, and no new question will repeat or contradict them.
    pub records: &'a [Record],
    /// Words the questions.
    pub writer: &'a dyn Writer,
    /// Checks that a wording leads back to its form. With none, that gate is open.
    pub judge: Option<&'a dyn Judge>,
    /// Hears of the writer's progress.
    pub progress: Progress<'a>,
}

pub(crate) struct Context<'a> {
    pub(crate) inputs: Inputs<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) training: Vec<Known<'a>>,
    pub(crate) generated: Vec<Known<'a>>,
    pub(crate) phrasebook: Phrasebook,
    pub(crate) conventions: Conventions,
    pub(crate) style: Style,
}

impl<'a> Context<'a> {
    pub(crate) fn new(inputs: Inputs<'a>, settings: &'a Settings) -> Result<Self, Error> {
        let known = inputs.records.iter().filter_map(|record| Known::read(record, inputs.graph).transpose());
        let is_generated =
            |known: &Known<'_>| known.record.source.as_ref().is_some_and(|source| source.parse::<Augmenter>().is_ok());
        let (generated, training): (Vec<_>, Vec<_>) =
            known.collect::<Result<Vec<_>, _>>()?.into_iter().partition(is_generated);
        let questions: Vec<_> = training.iter().map(|known| known.record.question.as_str()).collect();
        let phrasebook = Phrasebook::new(inputs.schema, &questions);
        Ok(Self {
            conventions: Conventions::learn(training.iter().map(|known| &known.form), &phrasebook),
            style: Style::of(&questions),
            inputs,
            settings,
            training,
            generated,
            phrasebook,
        })
    }

    pub(crate) fn needing_training(self, augmenter: Augmenter) -> Result<Self, Error> {
        if self.training.is_empty() { Err(Error::NoTraining(augmenter)) } else { Ok(self) }
    }

    /// The IRIs of the relations that a setting names.
    pub(crate) fn relations(&self, names: &[String]) -> Result<Vec<String>, Error> {
        let name = |text: &String| text.parse().unwrap_or_else(|_| Name::from_id(text));
        Ok(names
            .iter()
            .map(|text| self.inputs.graph.resolve_name(Role::Relation, &name(text)))
            .collect::<Result<_, _>>()?)
    }

    pub(crate) fn sieve(&self) -> Sieve<'_> {
        Sieve::new(self)
    }

    pub(crate) fn record_cap(&self) -> usize {
        self.settings.record_cap(self.training.len())
    }

    /// There is no use in more requests than records.
    pub(crate) fn request_cap(&self, max_requests: Option<usize>) -> usize {
        self.record_cap().min(max_requests.unwrap_or(usize::MAX))
    }

    /// A form's answers; none if it is too costly to run.
    pub(crate) fn answers(&self, form: &Expr) -> Result<Vec<Term>, Error> {
        Ok(unless_form_fails(self.inputs.graph.evaluate(form))?.unwrap_or_default())
    }

    /// The record for a form with these answers.
    pub(crate) fn example(&self, form: &Expr, answers: &[Term]) -> Result<Example, Error> {
        let graph = self.inputs.graph;
        let short = graph.shorten(form)?;
        let nodes: Vec<_> = entities(form).iter().map(|entity| Term::iri(entity.as_str())).collect();
        let names = graph.labels(&nodes)?;
        let record = Record {
            sexpr: Some(short.to_string()),
            answers: Some(graph.ids(answers)?),
            entities: entities(&short).iter().map(|entity| entity.as_str().to_owned()).zip(names.clone()).collect(),
            ..Record::default()
        };
        Ok(Example { record, names, answer_labels: graph.labels(answers)? })
    }

    /// A class of a node: one that it is stated to have, or one that holds all of that.
    pub(crate) fn class_of(&self, node: &Term, rng: &mut impl Rng) -> Result<Option<Name>, Error> {
        let Inputs { graph, schema, .. } = self.inputs;
        let Some(kinds) = graph.classes(node)?.choose(rng).map(|stated| schema.kinds_of_class(stated)) else {
            return Ok(None);
        };
        let mut classes = schema.classes_of(kinds);
        classes.retain(|class| schema.within_class(kinds, &class.iri) == *kinds);
        Ok(classes.choose(rng).map(|class| Name::iri(&class.iri)))
    }

    /// The record for a new form, if the form makes a fair question: it has answers, they are not
    /// what it names, and its names mean one thing.
    pub(crate) fn verified(&self, form: &Expr) -> Result<Option<Example>, Error> {
        let answers = self.answers(form)?;
        let is_named = |answer: &Term| entities(form).iter().any(|entity| answer.as_iri() == Some(entity.as_str()));
        let is_unfit = |answer: &Term| matches!(answer, Term::Blank(_)) || is_named(answer);
        if !(1..=MAX_ANSWERS).contains(&answers.len()) || answers.iter().any(is_unfit) || self.fits_a_namesake(form)? {
            return Ok(None);
        }
        self.example(form, &answers).map(Some)
    }

    fn fits_a_namesake(&self, form: &Expr) -> Result<bool, Error> {
        let set = if let Expr::Count(set) = form { set } else { form };
        for entity in entities(set) {
            for namesake in self.namesakes(entity)? {
                let swapped = set.map_names(|_, name| if name == entity { namesake.clone() } else { name.clone() });
                if !self.answers(&swapped)?.is_empty() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub(crate) fn namesakes(&self, entity: &Name) -> Result<Vec<Name>, Error> {
        let (graph, node) = (self.inputs.graph, Term::iri(entity.as_str()));
        let mut namesakes = Vec::new();
        for relation in &graph.conventions().label_relations {
            let labels = graph.neighbours(&node, &Hop::forward(relation), NAMESAKES)?;
            let holders = graph.neighbours_of(&labels, &Hop::backward(relation), NAMESAKES)?;
            namesakes.extend(
                holders.iter().flatten().filter(|holder| **holder != node).filter_map(Term::as_iri).map(Name::iri),
            );
        }
        Ok(namesakes)
    }
}
