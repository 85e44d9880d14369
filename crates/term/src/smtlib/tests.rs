use super::*;
use crate::{Sort, Term, Terms};

fn read(terms: &mut Terms, names: &[(&str, Term)], text: &str) -> Result<Term, TextError> {
    let all = Expressions::parse(text)?;
    let (mut reader, mut last) = (Reader::default(), Term::FALSE);
    names.iter().for_each(|&(name, term)| reader.bind(name, term));
    for root in all.roots() {
        last = match root.head() {
            "define-fun" => reader.define_function(terms, root)?.1,
            _ => reader.term(terms, root)?,
        };
    }
    Ok(last)
}

#[test]
fn closed_formulas_have_their_standard_meaning() {
    for text in [
        "false ; a comment also ends at a bare carriage return\rtrue",
        "(= (- 10 1 2) 7 (abs (- 7)) (div (- 13) (- 2)))",
        "(let ((x 1) (y 2)) (let ((x y) (y x)) (and (= x 2) (= |y| 1))))",
        "(define-fun twice ((x Real)) Real (* 2 x)) (= (twice 0.25) (/ 1 2))",
        "(and (=> false true false) (xor true true true) (distinct 1 2 3) (not (distinct 1 2 1)) (> 3 2 1))",
        "(= ((_ rotate_left 1) #b1001) ((_ rotate_right 3) #x9) (_ bv3 4) (bvnand #xc #xd) (bvxnor #x0 #xc))",
        "(and (bvsle #xf #x0) (bvuge #xf #xf) (bvsgt #x1 #x8) (not (bvule #xf #x0)) (= (sbv_to_int #xf) -1))",
        "(= (fp.add RTP (fp #b0 #b01 #b00) ((_ to_fp 2 3) RNE 0.25)) ((_ to_fp 2 3) #b00101))",
        "(and (fp.gt (_ +oo 8 24) ((_ to_fp_unsigned 8 24) roundTowardZero #xf)) (fp.isNaN (_ NaN 5 11)))",
        "(= (select (store ((as const (Array Int Real)) 0) 1 2) 1) (! 2.0 :named two)) ; é\r\n",
    ] {
        assert_eq!(read(&mut Terms::new(), &[], text), Ok(Term::TRUE), "{text}");
    }
}

#[test]
fn faults_have_a_place_and_a_cause() {
    for (text, offset, cause) in [
        ("(+ 1 true)", 1, "`+` does not apply to (Int, Bool)"),
        ("(and (let ((x true)) x) x)", 24, "`x` is not declared"),
        ("(not (not true)", 0, "never closed"),
        ("(- true)", 1, "does not apply"),
        ("(fp.to_real (_ NaN 2 3))", 1, "not supported"),
        ("()", 0, "expected a term"),
        ("(_ bv1 0)", 7, "width"),
    ] {
        let error = read(&mut Terms::new(), &[], text).unwrap_err();
        assert!(error.offset == offset && error.message.contains(cause), "{text}: {error:?}");
    }
}

#[test]
fn deep_shared_terms_survive_printing_and_reading() {
    let mut terms = Terms::new();
    let names = [("x", terms.variable("x", Sort::Int))];
    let text = "(let ((x (+ x x (- 1)))) ".repeat(100_000) + "x" + &")".repeat(100_000);
    let term = read(&mut terms, &names, &text).unwrap();
    let printed = Printer::default().term(&terms, term);
    assert_eq!(read(&mut terms, &names, &printed), Ok(term));
}

#[test]
fn names_stay_names_and_division_stays_total() {
    let mut terms = Terms::new();
    let names =
        [("a", terms.variable("x) |y", Sort::Int)), ("b", terms.variable("div", Sort::Int))];
    let term = read(&mut terms, &names, "(mod a b)").unwrap();
    assert_eq!(
        Printer::default().term(&terms, term),
        "(ite (= v_div 0) |x) _y| (mod |x) _y| v_div))"
    );
}
