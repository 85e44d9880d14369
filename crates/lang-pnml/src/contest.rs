//! The property files of the Model Checking Contest.

use crate::logic::{Asked, Fact, Linear, Logic};
use crate::{Document, Property, tokens};
use quod_base::{Diagnostic, Element, Source, Xml};

/// Reads a `<property-set>` about `document`.
pub fn read_property_set(
    source: &Source,
    document: &Document,
) -> Result<Vec<Property>, Diagnostic> {
    let xml = Xml::parse(source)?;
    if xml.root().name() != "property-set" {
        return Err(xml.root().error("expected <property-set>"));
    }
    xml.root().expect_child("property")?;
    let read = |property: Element<'_>| {
        if property.name() != "property" {
            return Err(property.unsupported());
        }
        let name = property.expect_child("id")?.text();
        let [formula] = property.expect_child("formula")?.operands()?;
        let asked = match formula.name() {
            "place-bound" => Asked::Bound(document.total(formula)?.places),
            // The contest marks LTL only by the examination's name in the id.
            _ => (document.formula(formula)?.classify(name.contains("-LTL")))
                .map(Asked::Formula)
                .map_err(|why| formula.error(why))?,
        };
        Ok(Property { name, asked })
    };
    xml.root().children().map(read).collect()
}

/// The children of `list`, which must be called `kind`, as `find` resolves them.
fn named(
    list: Element<'_>,
    kind: &str,
    find: impl Fn(&str) -> Result<usize, String>,
) -> Result<Vec<usize>, Diagnostic> {
    let resolve = |child: Element<'_>| match child.name() == kind {
        true => find(&child.text()).map_err(|why| child.error(why)),
        false => Err(child.unsupported()),
    };
    list.children().map(resolve).collect()
}

impl Document {
    fn formula(&self, element: Element<'_>) -> Result<Logic, Diagnostic> {
        let only = |element: Element<'_>| self.formula(element.operands::<1>()?[0]);
        let all = || element.children().map(|child| self.formula(child)).collect::<Result<_, _>>();
        Ok(match element.name() {
            "true" => Logic::And(Vec::new()),
            "false" => Logic::Or(Vec::new()),
            "deadlock" => Logic::Atom(Fact::Deadlock),
            "is-fireable" => {
                Logic::Atom(Fact::Fireable(named(element, "transition", |id| self.transition(id))?))
            }
            "negation" => only(element)?.negated(),
            "conjunction" => Logic::And(all()?),
            "disjunction" => Logic::Or(all()?),
            "exists-path" => only(element)?.under("E"),
            "all-paths" => only(element)?.under("A"),
            "next" => only(element)?.under("X"),
            "finally" => only(element)?.under("F"),
            "globally" => only(element)?.under("G"),
            "until" => {
                element.operands::<2>()?;
                let side = |name| only(element.expect_child(name)?);
                Logic::Until(Box::new([side("before")?, side("reach")?]))
            }
            name => {
                let relation = match name {
                    "integer-le" => "<=",
                    "integer-lt" => "<",
                    "integer-ge" => ">=",
                    "integer-gt" => ">",
                    "integer-eq" => "=",
                    "integer-ne" => "!=",
                    _ => return Err(element.unsupported()),
                };
                let [left, right] = element.operands()?;
                let compared = self.number(left)?.compare(relation, self.number(right)?);
                compared.map_err(|why| element.error(why))?
            }
        })
    }

    fn number(&self, element: Element<'_>) -> Result<Linear, Diagnostic> {
        let sign = match element.name() {
            "integer-constant" => {
                return tokens(&element.text())
                    .map(Linear::number)
                    .map_err(|why| element.error(why));
            }
            "tokens-count" => return self.total(element),
            "integer-sum" => 1,
            "integer-difference" => -1,
            _ => return Err(element.unsupported()),
        };
        element.children().enumerate().try_fold(Linear::number(0), |sum, (position, child)| {
            let sum = sum.plus(if position == 0 { 1 } else { sign }, self.number(child)?);
            sum.map_err(|why| child.error(why))
        })
    }

    fn total(&self, element: Element<'_>) -> Result<Linear, Diagnostic> {
        let places = named(element, "place", |id| self.place(id))?;
        let summands =
            Linear { places: places.into_iter().map(|one| (one, 1)).collect(), constant: 0 };
        Linear::number(0).plus(1, summands).map_err(|why| element.error(why))
    }
}
