//! A form for a question whose answers are known, by search.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use pgda_data::{Record, score_answers};
use pgda_graph::{Direction, Graph, Hop, Schema, Term};
use pgda_sexpr::{Expr, Name, Role};

use crate::context::Context;
use crate::gates::marks::{counts, marks};
use crate::gates::meaning::content_stems;
use crate::phrase::draft;
use crate::training::entities;
use crate::wording::{fill, frame_of};
use crate::words::words;
use crate::{Deliver, Error, Inputs, Judge, Request, Settings, Writer, WriterError};

/// The most operators on the way from a start to the answers. A step through a mediator counts as one.
const MOST_STEPS: usize = 4;
/// The most forms that are run for one question, on a store and on an endpoint.
const BUDGET: [usize; 2] = [4000, 150];
/// A larger set is a dead end, unless it is ranked or counted.
const LARGEST_SET: usize = 500;

/// Finds forms for records that have answers. It tries hops, classes, conjunctions, superlatives and counts.
pub struct FormSearch<'a> {
    context: Context<'a>,
}

/// The search words nothing.
struct Unasked;

impl Writer for Unasked {
    fn write(&self, _: &[Request], _: f32, _: Deliver<'_>) -> Result<(), WriterError> {
        Ok(())
    }
}

/// A form and its members.
type Reached = (Expr, Vec<Term>);

impl<'a> FormSearch<'a> {
    /// A search on one graph. The `known` records, which have forms, show how its relations are said.
    pub fn new(
        graph: &'a dyn Graph,
        schema: &'a Schema,
        known: &'a [Record],
        judge: Option<&'a dyn Judge>,
    ) -> Result<Self, Error> {
        static SETTINGS: LazyLock<Settings> = LazyLock::new(Settings::default);
        let inputs = Inputs { graph, schema, records: known, writer: &Unasked, judge, progress: &|_, _| {} };
        Ok(Self { context: Context::new(inputs, &SETTINGS)? })
    }

    /// Of the shortest forms that give exactly the record's answers from the entities with these `iris`, or from a class
    /// that the question names, the one that reads most like the question.
    pub fn form_for(&self, record: &Record, iris: &[&str]) -> Result<Option<Expr>, Error> {
        let (graph, said) = (self.context.inputs.graph, words(&record.question));
        let (ranks, may_count) = (!marks(&said).is_empty(), counts(&said));
        let (mut budget, mut seen) = (BUDGET[usize::from(graph.is_remote())], HashSet::new());
        let (mut forms, mut found) = (self.starts(record, iris), Vec::new());
        let mut had_found = false;
        for step in 0..=MOST_STEPS {
            let mut level = Vec::new();
            for form in forms.into_iter().filter(|form| seen.insert(form.canonical())).take(budget).collect_vec() {
                budget -= 1;
                let members = self.context.answers(&form)?;
                let is_right = |answers: &[String]| !members.is_empty() && score_answers(record, answers).is_exact();
                if !matches!(form, Expr::Entity(_)) {
                    let is_long_enough = record
                        .answers
                        .iter()
                        .chain(&record.alternative_answers)
                        .any(|gold| gold.len() == members.len());
                    found.extend((is_long_enough && is_right(&graph.ids(&members)?)).then(|| form.clone()));
                    found.extend((may_count && is_right(&[members.len().to_string()])).then(|| form.clone().count()));
                }
                level.extend(
                    members.first().is_some_and(|member| member.as_literal().is_none()).then_some((form, members)),
                );
            }
            // A shorter form often has the same answers by chance, so those with one more step compete too.
            if had_found || step == MOST_STEPS {
                break;
            }
            had_found = !found.is_empty();
            forms = self.extensions(&level, ranks, budget)?;
        }
        self.likeliest(record, found)
    }

    fn starts(&self, record: &Record, iris: &[&str]) -> Vec<Expr> {
        let (said, classes) = (content_stems(&record.question), self.context.inputs.schema.classes());
        let is_said =
            |class: &Name| content_stems(&self.context.phrasebook.noun(class)).iter().all(|stem| said.contains(stem));
        let classes =
            classes.iter().filter(|class| !class.is_metadata).map(|class| Name::iri(&class.iri)).filter(is_said);
        iris.iter().map(|iri| Expr::entity(Name::iri(*iri))).chain(classes.map(Expr::class)).collect()
    }

    fn extensions(&self, level: &[Reached], ranks: bool, most: usize) -> Result<Vec<Expr>, Error> {
        let Inputs { graph, schema, .. } = self.context.inputs;
        let mut forms = Vec::new();
        for (form, members) in level.iter().sorted_by_key(|(_, members)| members.len()) {
            if forms.len() >= most {
                break;
            }
            let sample = members.iter().step_by(members.len().div_ceil(16)).cloned().collect_vec();
            let is_data = |hop: &Hop| schema.relation(&hop.relation).is_some_and(|relation| !relation.is_metadata);
            for hop in graph.hops_of(&sample)?.into_iter().flatten().map(|(hop, _)| hop).unique().filter(is_data) {
                let onward = schema
                    .hops(schema.after(&hop))
                    .into_iter()
                    .filter(|next| next.direction == Direction::Forward && **next != hop.reversed());
                let paths = if schema.leads_to_mediator(&hop) {
                    onward.map(|next| vec![&hop, next]).collect()
                } else {
                    vec![vec![&hop]]
                };
                for path in paths {
                    if ranks && members.len() > 1 && schema.value_type(path[path.len() - 1]).is_ordered() {
                        let key = pgda_sexpr::Path::new(path.iter().map(|hop| hop.to_step()).collect());
                        forms.extend(
                            key.into_iter()
                                .flat_map(|key| [form.clone().argmax(key.clone()), form.clone().argmin(key)]),
                        );
                    }
                    forms.extend(
                        (members.len() <= LARGEST_SET)
                            .then(|| path.iter().fold(form.clone(), |set, hop| hop.apply(set))),
                    );
                }
            }
            if matches!(form, Expr::Join(..)) && members.len() > 1 {
                let classes: Vec<_> = sample.iter().map(|member| graph.classes(member)).flatten_ok().try_collect()?;
                let narrowing =
                    classes.into_iter().counts().into_iter().filter(|(_, count)| *count < sample.len()).sorted();
                forms.extend(narrowing.map(|(class, _)| Expr::class(Name::iri(class)).and(form.clone())));
                let meets = |(other, theirs): &&Reached| {
                    form < other
                        && form.depth() <= 2
                        && matches!(other, Expr::Join(..))
                        && entities(form) != entities(other)
                        && theirs.iter().any(|member| members.binary_search(member).is_ok())
                };
                forms.extend(level.iter().filter(meets).map(|(other, _)| form.clone().and(other.clone())));
            }
        }
        Ok(forms)
    }

    /// Forms that say what the question does come first, then short ones; the judge settles the rest.
    fn likeliest(&self, record: &Record, found: Vec<Expr>) -> Result<Option<Expr>, Error> {
        let Context { inputs, phrasebook, .. } = &self.context;
        let said = content_stems(&record.question);
        let mut readings = Vec::new();
        for form in found {
            let named = entities(&form);
            let labels = inputs.graph.labels(&named.iter().map(|name| Term::iri(name.as_str())).collect_vec())?;
            let relations = form
                .names(Role::Relation)
                .into_iter()
                .filter_map(|name| Some(&phrasebook.sense(name)?.words))
                .join(" ");
            let text = draft(&frame_of(&form, &named), phrasebook)
                .map_or_else(|| format!("{} {relations}", labels.join(" ")), |draft| fill(&draft, &labels));
            let echoed = content_stems(&text).into_iter().unique().filter(|stem| said.contains(stem)).count()
                + marks(&words(&text)).len().min(marks(&words(&record.question)).len());
            readings.push((echoed as i64 - form.names(Role::Relation).len() as i64 * 2 / 3, text, form));
        }
        let mut best =
            readings.into_iter().max_set_by_key(|(score, _, form)| (*score, std::cmp::Reverse(form.depth())));
        best.truncate(16);
        let place = inputs.likeliest(&record.question, &best.iter().map(|(_, text, _)| text.as_str()).collect_vec())?;
        Ok(best.into_iter().nth(place).map(|(.., form)| form))
    }
}
