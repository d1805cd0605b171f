//! Growing a sketch outwards from one of the graph's facts, so that its form has answers.

use std::collections::HashMap;

use itertools::Itertools;
use pgda_graph::{Hop, Sample, Term, ValueType};
use pgda_sexpr::{Aggregation, Comparison, Extreme, Name};
use rand::Rng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::habits::Habits;
use super::routes::Routes;
use super::sayings::Sayings;
use super::sizes::Sizes;
use super::sketch::{Figure, Limit, Noun, Rank, Set, Sketch, Tie, Topic};
use crate::Error;
use crate::context::Context;
use crate::phrasebook::MANY;
use crate::values::{as_asked, round_bound};
use crate::ways::{Link, Ways};

/// The most sets that lie one inside another.
const DEEPEST: usize = 4;
const INSISTENCE: usize = 20;

type Grown<T> = Result<Option<T>, Error>;

pub(super) struct Grower<'a> {
    pub context: &'a Context<'a>,
    pub ways: &'a Ways,
    pub sayings: &'a Sayings,
    pub rng: ChaCha8Rng,
    habits: Habits,
    /// Whether this try is to have a negation, or one figure for a whole set.
    insists: bool,
    routes: Routes<'a>,
    sizes: Sizes,
    /// The links that start with each hop, against their own direction too.
    by_first_hop: HashMap<Hop, Vec<Link>>,
    askable: Vec<Link>,
    /// For a class, the others that lie several links away, each with its route.
    far: HashMap<Name, Vec<(Name, Vec<Link>)>>,
}

impl<'a> Grower<'a> {
    pub(super) fn new(context: &'a Context<'a>, ways: &'a Ways, sayings: &'a Sayings, rng: ChaCha8Rng) -> Self {
        let askable = ways.links().filter(|&link| sayings.can_say(link)).collect_vec();
        let both = askable.iter().flat_map(|&link| [link, link.flipped()]).unique();
        let by_first_hop = both.into_group_map_by(|&link| ways.hops(link).swap_remove(0));
        let (habits, routes) = (Habits::learn(context), Routes::new(ways, context.inputs.schema));
        let (sizes, far) = Default::default();
        Self { context, ways, sayings, rng, habits, insists: false, routes, sizes, by_first_hop, askable, far }
    }

    /// One try, which may come to nothing.
    pub(super) fn sketch(&mut self) -> Grown<Sketch> {
        // Few sets lend themselves to a negation or a sum, so chance alone would give too few to learn from.
        self.insists = self.chance(self.habits.rarity);
        let wants_figure = self.chance(0.5);
        for _ in 0..INSISTENCE {
            match self.grow()? {
                any if !self.insists => return Ok(any),
                Some(sketch @ Sketch::Figure(..)) if wants_figure => return Ok(Some(sketch)),
                Some(
                    sketch
                    @ (Sketch::Members(Set { except: Some(_), .. }) | Sketch::Count(Set { except: Some(_), .. })),
                ) if !wants_figure => return Ok(Some(sketch)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn grow(&mut self) -> Grown<Sketch> {
        let link = found!(self.choose(&self.askable.clone(), 1.0));
        let (subject, object) = found!(self.ways[link.way].pairs.choose(&mut self.rng));
        let (known, wanted) = if link.is_reversed { (object, subject) } else { (subject, object) };
        let (set, member) = if !self.sayings.terms.is_empty() && self.chance(0.08) {
            found!(self.by_term()?)
        } else if self.chance(self.habits.unnamed)
            && let Some(set) = self.by_class(subject, 0)?
        {
            (set, subject.clone())
        } else if self.chance(0.1)
            && let Some(far) = self.by_route(known)?
        {
            far
        } else {
            (found!(self.by_link(link, known, wanted, 0)?), wanted.clone())
        };
        self.ending(set, &member)
    }

    fn ending(&mut self, set: Set, member: &Term) -> Grown<Sketch> {
        let is_countable = set.rank.is_none() && member.as_literal().is_none();
        let is_many = is_countable
            && (set.noun.is_some() || set.ties.iter().all(|tie| self.ways.end(tie.link).fan > MANY))
            && self.size(&set)? > 1;
        let is_plain = is_countable
            && set.limit.is_none()
            && set.except.is_none()
            && set.ties.len() == 1
            && !set.ties[0].is_nested();
        Ok(Some(if is_many && self.chance(self.habits.count) {
            Sketch::Count(set)
        } else if is_many && self.insists {
            let figures = [
                Figure::Of(Aggregation::Sum),
                Figure::Of(Aggregation::Average),
                Figure::End(Extreme::Max),
                Figure::End(Extreme::Min),
            ];
            let link = found!(self.measure(member)?.filter(|link| self.ways[link.way].gives == ValueType::Number));
            Sketch::Figure(figures[self.rng.random_range(0..figures.len())], set, link)
        } else if is_plain && self.chance(self.habits.rarity) {
            Sketch::Whether(found!(self.mention(member, None)?), set)
        } else {
            Sketch::Members(set)
        }))
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability.clamp(0.0, 1.0))
    }

    fn size(&mut self, set: &Set) -> Result<usize, Error> {
        self.sizes.of(set.form(self.ways), self.context)
    }

    /// One of `links`, by weight. Few questions start from a number or a date.
    fn choose(&mut self, links: &[Link], backward: f64) -> Option<Link> {
        let odds = backward * 1.6 * self.habits.backward / (1.0 - self.habits.backward);
        let weight = |link: &Link| {
            let way = &self.ways[link.way];
            let is_shared = way.gives == ValueType::Entity || way.gives == ValueType::Text && way.subjects.fan > 1.5;
            way.weight
                * if !link.is_reversed {
                    1.0
                } else if !is_shared {
                    odds * 0.08
                } else if way.subjects.fan > MANY {
                    odds
                } else {
                    odds * 0.3
                }
        };
        links.choose_weighted(&mut self.rng, weight).ok().copied()
    }

    /// The links that leave a node.
    pub(super) fn links_of(&self, node: &Term) -> Result<Vec<Link>, Error> {
        let hops = self.context.inputs.graph.hops(node)?;
        Ok(hops.iter().filter_map(|(hop, _)| self.by_first_hop.get(hop)).flatten().copied().collect())
    }

    fn step(&mut self, node: &Term, link: Link) -> Grown<Term> {
        let mut here = node.clone();
        for hop in self.ways.hops(link) {
            let next = self.context.inputs.graph.neighbours(&here, &hop, Sample::new(2, self.rng.random()))?;
            here = found!(next.into_iter().filter(|next| next != node).collect_vec().choose(&mut self.rng).cloned());
        }
        Ok(Some(here))
    }

    /// A link that arrives at `node`, and where it comes from.
    fn arrival(&mut self, node: &Term, backward: f64, fits: impl Fn(Link) -> bool) -> Grown<(Link, Term)> {
        let links = self
            .links_of(node)?
            .into_iter()
            .map(Link::flipped)
            .filter(|&link| self.askable.contains(&link) && fits(link));
        let link = found!(self.choose(&links.collect_vec(), backward));
        Ok(self.step(node, link.flipped())?.map(|from| (link, from)))
    }

    /// A link to one of the node's numbers or dates.
    fn measure(&mut self, node: &Term) -> Grown<Link> {
        let links = self.links_of(node)?.into_iter().filter(|&link| self.sayings.is_measure(link)).collect_vec();
        Ok(self.choose(&links, 0.0))
    }

    fn constant(&mut self, node: &Term, onward: Link) -> Grown<Topic> {
        let way = &self.ways[onward.way];
        let is_scanned = matches!(way.gives, ValueType::Number | ValueType::Date);
        Ok(match node.as_literal() {
            Some(_) if is_scanned && !self.sizes.affords(way.triples as usize) => None,
            Some(value) => as_asked(value).map(Topic::Value),
            None => self.mention(node, self.ways.hops(onward).first())?.map(Topic::Named),
        })
    }

    /// A name for the node, or a description of some set that it might be in.
    fn topic(&mut self, node: &Term, onward: Link, depth: usize) -> Grown<Topic> {
        let further = self.habits.further * if depth < 2 { 1.0 } else { 0.4 };
        if node.as_literal().is_some()
            || depth + 1 >= DEEPEST
            || self.ways.start(onward).is_one
            || !self.chance(further)
        {
            return self.constant(node, onward);
        }
        let set = if self.chance(self.habits.superlative)
            && let Some(best) = self.by_class(node, depth + 1)?
        {
            best
        } else {
            let (link, from) = found!(self.arrival(node, 0.8, |link| link != onward.flipped())?);
            found!(self.by_link(link, &from, node, depth + 1)?)
        };
        Ok(Some(Topic::Set(Box::new(set))))
    }

    fn tie(&mut self, link: Link, known: &Term, noun: Option<&Noun>, wanted: &Term, depth: usize) -> Grown<Tie> {
        let class = match noun {
            Some(Noun::Class(class)) => Some(class.clone()),
            Some(_) => self.context.class_of(wanted, &mut self.rng)?,
            None => None,
        };
        let ends = self.context.class_of(known, &mut self.rng)?.zip(class);
        let is_obvious = match ends {
            Some((from, to)) => self.routes.plainest(&from, &to) == Some(vec![link]),
            None => noun.is_some() && Sayings::is_from_place(link, self.ways),
        };
        Ok(self.topic(known, link, depth)?.map(|from| Tie { from, silent: Vec::new(), link, is_obvious }))
    }

    /// The node's class, or a value of it that acts as one.
    fn noun(&mut self, node: &Term, other_than: Option<Link>) -> Grown<Noun> {
        let sayings = self.sayings;
        if self.chance(0.4)
            && let Some((link, value)) =
                self.arrival(node, 1.0, |link| sayings.is_sort(link) && Some(link) != other_than)?
        {
            return Ok(self.constant(&value, link)?.map(|value| Noun::Sort(link, value)));
        }
        Ok(self.context.class_of(node, &mut self.rng)?.map(Noun::Class))
    }

    fn by_link(&mut self, link: Link, known: &Term, wanted: &Term, depth: usize) -> Grown<Set> {
        let mut set = Set::default();
        if self.sayings.is_sort(link) && self.chance(0.65) {
            set.noun = Some(Noun::Sort(link, found!(self.constant(known, link)?)));
        } else {
            if wanted.as_literal().is_none() && self.chance(self.sayings.need_of_noun(link, depth > 0)) {
                set.noun = if link.is_reversed {
                    self.noun(wanted, Some(link))?
                } else {
                    self.context.class_of(wanted, &mut self.rng)?.map(Noun::Class)
                };
            }
            set.ties.push(found!(self.tie(link, known, set.noun.as_ref(), wanted, depth)?));
        }
        self.narrowed(set, wanted, depth).map(Some)
    }

    /// All of a class, or those that a value singles out.
    fn by_class(&mut self, member: &Term, depth: usize) -> Grown<Set> {
        let mut set = Set { noun: Some(found!(self.noun(member, None)?)), ..Set::default() };
        let size = self.size(&set)?;
        if size < 2 || !self.sizes.affords(size) {
            return Ok(None);
        } else if depth > 0 || self.chance(0.65) {
            set.rank = Some(found!(self.rank(member, depth)?));
        } else if self.chance(0.5) {
            set.limit = self.limit(member)?;
        }
        Ok(Some(set))
    }

    /// Members of another class, by hops that are left unspoken.
    fn by_route(&mut self, known: &Term) -> Grown<(Set, Term)> {
        let from = found!(self.context.class_of(known, &mut self.rng)?);
        let far = self.far.entry(from.clone()).or_insert_with(|| {
            let route =
                |to: &Name| Some((to.clone(), self.routes.plainest(&from, to).filter(|route| route.len() > 1)?));
            self.sayings.classes().filter_map(route).collect()
        });
        let (to, mut silent) = found!(far.choose(&mut self.rng).cloned());
        let mut member = known.clone();
        for &link in &silent {
            member = found!(self.step(&member, link)?);
        }
        let (from, link) = (found!(self.topic(known, silent[0], 2)?), found!(silent.pop()));
        let set = Set {
            noun: Some(Noun::Class(to)),
            ties: vec![Tie { from, silent, link, is_obvious: true }],
            ..Set::default()
        };
        Ok(Some((self.narrowed(set, &member, 0)?, member)))
    }

    fn by_term(&mut self) -> Grown<(Set, Term)> {
        let (term, form) = found!(self.sayings.terms.choose(&mut self.rng));
        let member = found!(self.context.answers(form)?.choose(&mut self.rng).cloned());
        let mut set = Set { noun: Some(Noun::Term(term.clone(), form.clone())), ..Set::default() };
        if self.chance(0.7)
            && let Some((link, from)) = self.arrival(&member, 3.0, |_| true)?
        {
            set.ties.extend(self.tie(link, &from, set.noun.as_ref(), &member, 1)?);
        }
        Ok(Some((self.narrowed(set, &member, 0)?, member)))
    }

    /// The set, perhaps with more conditions, each of which leaves some members out.
    fn narrowed(&mut self, mut set: Set, member: &Term, depth: usize) -> Result<Set, Error> {
        let has_noun = set.noun.is_some() || set.ties.iter().all(|tie| !self.sayings.nouns(tie.link).is_empty());
        let size = if member.as_literal().is_some() || !has_noun { 0 } else { self.size(&set)? };
        if size < 2 || !self.sizes.affords(size) {
            return Ok(set);
        }
        let (damping, used) = (if depth == 0 { 1.0 } else { 0.4 }, set.ties.first().map(|tie| tie.link));
        let is_sort = matches!(set.noun, Some(Noun::Sort(..))) && used.is_none();
        let conjunction = self.habits.conjunction * damping * if is_sort { 2.0 } else { 1.0 };
        if set.noun.is_some() && self.chance(conjunction) {
            let sayings = self.sayings;
            if let Some((link, from)) =
                self.arrival(member, 3.0, |link| Some(link) != used && !sayings.is_sort(link))?
            {
                let tie =
                    self.tie(link, &from, set.noun.as_ref(), member, if used.is_some() { DEEPEST } else { depth + 1 })?;
                let before = set.ties.len();
                set.ties.extend(tie);
                if self.size(&set)? == size {
                    set.ties.truncate(before);
                }
            }
        } else if depth == 0 && set.noun.is_some() && used.is_some() && self.insists && self.chance(0.5) {
            set.except = set.ties.pop();
            return Ok(set);
        }
        if self.chance(self.habits.superlative * if depth == 0 { 1.0 } else { 1.4 }) {
            set.rank = self.rank(member, depth)?;
        } else if self.chance(self.habits.comparison * damping) {
            set.limit = self.limit(member)?;
        }
        Ok(set)
    }

    fn rank(&mut self, member: &Term, depth: usize) -> Grown<Rank> {
        let extreme = if self.chance(0.58) { Extreme::Max } else { Extreme::Min };
        if self.chance(0.12) {
            let links = self
                .links_of(member)?
                .into_iter()
                .filter(|&link| self.askable.contains(&link) && self.sayings.is_countable(link, self.ways))
                .collect_vec();
            return Ok(self.choose(&links, 1.0).map(|link| Rank { link, extreme, by_count: true, top: 1 }));
        }
        let top = if depth == 0 && self.chance(0.06) { [2, 3, 3, 5, 5, 10][self.rng.random_range(0..6)] } else { 1 };
        Ok(self.measure(member)?.map(|link| Rank { link, extreme, by_count: false, top }))
    }

    fn limit(&mut self, member: &Term) -> Grown<Limit> {
        use Comparison::*;
        let link = found!(self.measure(member)?);
        let ops = if self.ways[link.way].gives == ValueType::Date {
            &[Greater, Less][..]
        } else {
            &[Greater, Less, Greater, Less, GreaterOrEqual, LessOrEqual]
        };
        let op = ops[self.rng.random_range(0..ops.len())];
        let bound = if matches!(op, Greater | Less) && self.chance(0.2) {
            let (other, _) = found!(self.ways[link.way].pairs.choose(&mut self.rng));
            Topic::Named(found!(self.mention(other, self.ways.hops(link).first())?))
        } else {
            Topic::Value(found!(round_bound(op, &found!(self.step(member, link)?))))
        };
        Ok(Some(Limit { link, op, bound }))
    }
}
